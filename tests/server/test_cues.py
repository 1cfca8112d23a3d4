import pytest

from mistream import Engine, UsageError


def turn(codes, words=5):
    role = "client" if codes in ("FN", "R+", "R-") else "counselor"
    return {"role": role, "text": "that " * words, "codes": codes.split()}


def cued(engine, rule, turns):
    events = list(engine.run(turns))
    indexes = [event["index"] for event in events[:-1] for cue in event["results"]["cues"] if cue["rule"] == rule]
    assert events[-1]["results"]["cues"]["counts"].get(rule, 0) == len(indexes)
    return indexes


@pytest.mark.parametrize(
    ("rule", "codes", "indexes"),
    [
        ("closed_questions", "QUC,FN,QUC,FN,QUC,FN,QUC", [4]),
        ("closed_questions", "QUC QUC,FN,FA,FN,QUC", [4]),
        ("closed_questions", "QUC,FN,QUC,FN,QUO,FN,QUC", []),
        ("closed_questions", "QUC,FN,QUC,FN,RES QUC", []),
        ("unreflected_change_talk", "R+,GI,FN,GI", [1]),
        ("unreflected_change_talk", "R+,FA,FN,QUC", [3]),
        ("unreflected_change_talk", "R+,REC,QUO", []),
        ("unreflected_change_talk", "R+,REC QUO", []),
        ("unreflected_change_talk", "R-,GI", []),
        ("unreflected_change_talk", "R+,GI,R+,GI,R+,GI,R+,GI,R+,GI", [1, 9]),
        ("confrontation", "CO,FN,GI,FN,CO", [0, 4]),
    ],
)
def test_rules_on_codes(cue_engine, rule, codes, indexes):
    assert cued(cue_engine, rule, map(turn, codes.split(","))) == indexes


def test_talk_share_needs_enough_words_and_then_rests(cue_engine):
    assert cued(cue_engine, "counselor_talking", [turn("GI", 40), turn("FN", 5)] * 14) == [4, 26]
    assert cued(cue_engine, "counselor_talking", [turn("GI", 40), turn("FN", 30)] * 14) == []


def test_rules_are_changed_added_and_turned_off_in_yaml(tmp_path):
    (tmp_path / "c.yaml").write_text("""
        enable: cues
        options:
          cues:
            rules:
              closed_questions: {count: 2}
              confrontation: null
              advice: {kind: codes, codes: [ADW], message: Ask first.}
    """)
    engine = Engine(tmp_path / "c.yaml", device="cpu")
    turns = list(map(turn, ["QUC", "QUC", "CO", "ADW"]))
    assert [cued(engine, rule, turns) for rule in ("closed_questions", "confrontation", "advice")] == [[1], [], [3]]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"confrontation": {"codes": ["XX"]}}, "XX is not a code"),
        ({"confrontation": {"cout": 2}}, "cout"),
        ({"confront": None}, "no cue confront"),
    ],
)
def test_a_wrong_rule_is_named(rules, message):
    with pytest.raises(UsageError, match=message):
        Engine(device="cpu", enable=["cues"], options={"cues": {"rules": rules}})


def test_cues_run_only_when_enabled(engine):
    assert "cues" not in engine.analyzers
