"""κ and the ICC against published worked examples, and the command against cases worked by hand."""

import json

import pytest

from mistream import Engine, Turn
from mistream.agreement.comparison import compare
from mistream.agreement.pairing import Paired
from mistream.agreement.statistics import icc
from mistream.coding import counted_codes
from mistream.examples import example_turns


def coded(codes, session="s"):
    return [
        record | {"session": session}
        for code in codes
        for record in (
            {"role": "counselor", "text": "Some words."} | ({} if code is None else {"codes": code.split()}),
            {"role": "client", "text": "A longer reply."},
        )
    ]


def test_the_icc_of_shrout_and_fleiss():
    # Shrout and Fleiss (1979), Table 2. The interval is as R's psych package prints it for these data.
    found = icc([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
    assert found.icc == pytest.approx(0.29, abs=0.001)
    assert found.interval == pytest.approx((0.019, 0.761), abs=0.001)
    assert found.n == 6


def test_the_icc_at_its_edges():
    assert icc([[1, 1], [5, 5]]).icc == 1
    assert icc([[1, 2], [2, 3], [3, 4]]).icc == pytest.approx(2 / 3, abs=1e-5)  # 2 / (2 + 2 × 1.5 / 3)
    assert icc([[70, 80], [81, 69]]).interval is None
    assert [icc(table).icc for table in ([], [[1, 2]], [[0, 0], [0, 0]])] == [None] * 3


def test_the_kappa_of_the_fifty_grant_proposals(cli, saved):
    # Wikipedia's example for Cohen's κ: 20 and 15 agreements, 5 and 10 disagreements, κ = 0.4.
    first = saved(coded(["Q"] * 25 + ["GI"] * 25), "a.jsonl")
    second = saved(coded(["Q"] * 20 + ["GI"] * 5 + ["Q"] * 10 + ["GI"] * 15), "b.jsonl")
    (found,) = json.loads(cli("agreement", first, "--against", second).stdout)["by_turn"]
    assert found["kappa"] == 0.4
    assert found["codes"]["Q"] == {"first": 25, "second": 30, "kappa": 0.4, "f1": round(40 / 55, 5)}
    assert found["confusion"] == {"labels": ["Q", "GI"], "matrix": [[20, 5], [10, 15]]}
    assert "κ 0.40 over 50 turns" in cli("agreement", first, "--against", second, "--format", "text").stdout


def test_two_columns_of_one_sheet_with_several_codes_to_a_turn(cli, tmp_path):
    rows = [f"{n},T,Words.,{'Q' if t < n else 'SR AF'},{'Q' if t <= n else 'CR'}" for n in (1, 2, 3) for t in range(5)]
    sheet = tmp_path / "both.csv"
    sheet.write_text("session,speaker,text,ann,bo\n" + "".join(f"{r}\n{r[0]},Client,A reply.,,\n" for r in rows))
    found = json.loads(cli("agreement", sheet, "--codes-column", "ann", "--against-column", "bo").stdout)
    assert found["by_session"]["miti4.questions"]["means"] == [2, 3]
    assert found["by_session"]["miti4.questions"]["icc"] == 0.66667
    assert found["by_session"]["miti4.questions"]["n"] == 3
    assert sum(map(sum, found["by_turn"][0]["confusion"]["matrix"])) == 6 + 2 * 9


def test_turns_that_people_left_uncoded_count_for_neither_side(cli, saved):
    first, second = saved(coded(["Q", None, "Q"]), "a.jsonl"), saved(coded(["Q", "Q", "GI"]), "b.jsonl")
    found = json.loads(cli("agreement", first, "--against", second).stdout)
    assert found["by_turn"][0]["turns"] == 2
    assert found["by_session"]["miti4.questions"]["means"] == [2, 1]


def test_the_model_is_scored_on_its_own_codes_not_on_peoples(cli, saved, engine):
    turns = engine.feed(example_turns("listening"))
    records = [{"role": turn["role"], "text": turn["text"], "codes": counted_codes(turn)} for turn in turns]
    same = json.loads(cli("agreement", saved(records)).stdout)
    assert (same["model"], {scheme["kappa"] for scheme in same["by_turn"]}) == (engine.model, {1})
    other = json.loads(cli("agreement", saved([record | {"codes": ["Confront"]} for record in records])).stdout)
    simple = engine.summary("listening")["results"]["fidelity"]["miti4"]["counts"]["SR"]
    assert other["by_session"]["miti4.counts.SR"]["means"] == [0, simple]


def test_sessions_that_do_not_line_up_are_named_and_the_rest_compared(cli, saved):
    first = saved([*coded(["Q"], "a"), *coded(["Q"], "b"), *coded(["Q"], "c")], "one.jsonl")
    second = saved([*coded(["Q"], "a"), *coded(["Q", "Q"], "b")], "two.jsonl")
    result = cli("agreement", first, "--against", second, status=1)
    assert "session b is left out: one coder has 2 turns and the other 4" in result.stderr
    assert "session c is left out" in result.stderr
    assert json.loads(result.stdout)["sessions"] == 1


def test_a_turn_past_the_size_limit_is_named_and_the_rest_compared(cli, tmp_path):
    sheet = tmp_path / "long.csv"
    sheet.write_text(f"speaker,text,codes\nT,How are you?,Q\nClient,{'and so ' * 150_000},\nT,Why?,Q\n")
    result = cli("agreement", sheet, status=1)
    assert "line 3: the record is larger than the limit" in result.stderr
    assert json.loads(result.stdout)["by_turn"][0]["turns"] == 2


@pytest.mark.parametrize(("coders", "encoded"), [(1, 280), (2, 0)])
def test_the_model_reads_each_turn_once_and_none_for_two_coders(coders, encoded):
    sessions = [[Turn(**record) for record in coded(["Q"] * (1 + 2 * (number % 2)))] for number in range(70)]
    engine = Engine(device="cpu", max_sessions=50)
    found = compare(engine, [Paired(*[turns] * coders) for turns in sessions])
    assert (found["sessions"], found["by_session"]["miti4.questions"]["means"][0]) == (70, 2)
    assert engine.timings["encoder"].turns == encoded


def test_a_file_without_codes_says_so(cli, saved):
    assert "--codes-column" in cli("agreement", saved(coded([None])), status=1).stderr
