"""The scores against cases worked by hand from the manuals' rules, and against CASAA's own sums."""

import csv
import json
import subprocess
from collections import Counter

import pytest

from mistream import Engine, InputError, Turn
from mistream.coding import normalize
from mistream.examples import example_turns


def counselor(codes, text="Some words here.", **fields):
    return Turn(text, role="counselor", codes=tuple(codes.split()), **fields)


def client(text="I have a lot to say about that.", codes="FN", **fields):
    return Turn(text, role="client", codes=tuple(codes.split()), **fields)


def scores(engine, *turns):
    return list(engine.run(turns))[-1]["results"]["fidelity"]


def counts(engine, *turns):
    return {code: count for code, count in scores(engine, *turns)["miti4"]["counts"].items() if count}


def test_a_session_worked_by_hand(engine):
    found = scores(
        engine,
        *(counselor("QUO QUC QUC"), client(codes="R+ R+ C+")),  # Q
        *(counselor("RES REC RES"), client(codes="R-")),  # CR
        *(counselor("RES AF"), client()),  # SR, AF
        *(counselor("RF QUO"), client()),  # CR, Q
        *(counselor("ADW DI WA"), client()),  # Persuade, Confront
        *(counselor("EC SU ADP GI"), client()),  # Emphasize, Persuade with Permission, GI
    )
    miti, misc = found["miti4"], found["misc"]
    assert miti["counts"] == {"Q": 2, "SR": 1, "CR": 2, "SEEK": 0} | dict.fromkeys(
        ["GI", "PWP", "AF", "EMPHASIZE", "PERSUADE", "CONFRONT"], 1
    )
    assert (miti["reflection_to_question"], miti["percent_complex"]) == (1.5, 66.66667)
    assert (miti["adherent"], miti["non_adherent"], miti["volleys"]) == (2, 2, 6)
    assert misc["fractions"] == {
        "percent_open": [2, 4],
        "percent_complex": [2, 5],
        "reflection_to_question": [5, 4],
        "percent_mi_consistent": [11, 14],
        "percent_change_talk": [3, 4],
    }
    assert [misc[name] for name in misc["fractions"]] == [50, 40, 1.25, 78.57143, 75]


@pytest.mark.parametrize("assent", ["Yeah.", "mm-hmm", "Uh huh, okay", "Right…", "[laughs]", "Oh, I see.", "Good."])
def test_a_mere_assent_does_not_end_a_volley(engine, assent):
    assert counts(engine, counselor("GI"), client(assent), counselor("GI")) == {"GI": 1}


@pytest.mark.parametrize("reply", ["No.", "Yeah, but I can't.", "Yesterday.", "Me?", "3"])
def test_any_other_reply_ends_it(engine, reply):
    assert counts(engine, counselor("GI"), client(reply), counselor("GI")) == {"GI": 2}


@pytest.mark.parametrize(("code", "miti"), [("QUC", "Q"), ("RES", "SR"), ("REC", "CR"), ("SEEK", "SEEK")])
def test_an_assent_that_answers_ends_it(engine, code, miti):
    assert counts(engine, counselor(code), client("Yeah."), counselor(code)) == {miti: 2}


def test_a_complex_reflection_later_in_the_volley_replaces_the_simple_one(engine):
    assert counts(engine, counselor("RES"), counselor("REC"), counselor("RES QUO")) == {"CR": 1, "Q": 1}


def test_a_question_that_seeks_collaboration_is_not_also_a_miti_question(engine):
    assert counts(engine, counselor("QUC SEEK")) == {"SEEK": 1}
    assert counts(engine, counselor("QUO QUC SEEK")) == counts(engine, counselor("Q SEEK")) == {"SEEK": 1, "Q": 1}


def test_rows_that_a_miti_coder_parsed_stay_volleys(engine):
    rest = [client(), counselor("GI"), client("Okay."), counselor("GI")]
    assert counts(engine, counselor("Q"), *rest) == {"Q": 1, "GI": 2}
    assert counts(engine, counselor("Q"), counselor("ST"), *rest) == {"Q": 1, "GI": 1}
    told = Engine(options={"fidelity": {"rows_are_volleys": True}})
    assert counts(told, counselor("SR"), counselor("CR")) == {"SR": 1, "CR": 1}


def test_an_empty_denominator_gives_null_and_an_empty_numerator_zero(engine):
    found = scores(engine, counselor("GI"))
    for scheme in ("miti4", "misc"):
        assert {found[scheme][name] for name in found[scheme]["fractions"]} == {None}
    assert (found["talk"]["seconds"], found["talk"]["percent_counselor_time"]) == (None, None)
    assert scores(engine, counselor("QUO"))["miti4"]["reflection_to_question"] == 0


def test_talk_share_leaves_out_marks_and_observers(engine):
    talk = scores(
        engine,
        counselor("GI", "one two three [laughs]", start=0, end=4),
        counselor("GI", "four", start=3, end=6),
        client("five six seven eight nine ten a b c d e f", start=10, end=28),
        Turn("an aside", role="other", start=30, end=40),
    )["talk"]
    assert talk["fractions"] == {"percent_counselor_words": [4, 16], "percent_counselor_time": [6, 24]}
    assert talk["percent_counselor_words"] == talk["percent_counselor_time"] == 25


def test_a_turn_with_no_end_lasts_until_the_next(engine):
    talk = scores(engine, counselor("GI", start=0), client(start=10), counselor("GI", start=40))["talk"]
    assert talk["seconds"] == {"counselor": 10, "client": 30, "other": 0}


def test_humor_enters_no_score(engine):
    turns = example_turns("listening")
    assert scores(engine, *turns) == scores(Engine(disable=["humor"]), *turns)


def test_live_totals_equal_the_files(engine, command):
    lines = "".join(json.dumps({"role": t.speaker, "text": t.text}) + "\n" for t in example_turns("listening"))
    live = [engine.feed(json.loads(line))[0] for line in lines.splitlines()][-1]["results"]["fidelity"]
    totals = engine.end()[0]["results"]["fidelity"]
    piped = subprocess.run([*command, "stream"], input=lines, text=True, capture_output=True, check=True)
    assert totals == json.loads(piped.stdout.splitlines()[-1])["results"]["fidelity"]
    assert live["percent_complex"] == totals["miti4"]["percent_complex"]


def test_counts_equal_the_sums_of_casaas_codes(engine, corpora):
    spelled = {"P": "PERSUADE", "PW": "PWP", "AFFIRM": "AF", "EMPATHIZE": "EMPHASIZE"}
    with (corpora / "casaa/turns.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for session in {row["session"] for row in rows}:
        own = [row for row in rows if row["session"] == session]
        expected = Counter(spelled.get(code, code) for row in own for code in row["code"].upper().split())
        del expected["NC"]
        turns = [
            Turn(r["text"], role="client" if r["speaker"] == "C" else "counselor", codes=(r["code"],)) for r in own
        ]
        assert counts(engine, *turns) == expected


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        (["oq", "CQ", "OQ"], "QUO QUC QUO"),
        (["GI\nP\nQ", "PW  Seek"], "GI PERSUADE Q PWP SEEK"),
        (["Persuade with Permission, Complex reflection; Confront"], "PWP REC CO"),
        (["N", "N+", "AB−", "AC+", "Follow/neutral"], "FN R+ R- O+ FN"),
        (["", " "], ""),
    ],
)
def test_spellings(written, canonical):
    assert normalize(written) == normalize(canonical.split()) == tuple(canonical.split())


def test_an_unknown_code_is_named_but_speech_is_not():
    with pytest.raises(InputError, match="'QUX' is not"):
        normalize(["AF QUX"])
    with pytest.raises(InputError, match=r"^an entry"):
        normalize(["Heroin mostly at weekends"])
