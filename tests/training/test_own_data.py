import json
import re
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner

from mistream.cli import main
from mistream.codes import MISC28
from mistream_export.networks.coder import Coder
from mistream_export.own.plan import make_plan
from mistream_export.own.sessions import CodedTurn, read_data
from mistream_export.own.targets import Scheme
from mistream_export.paper.recipe import PaperRecipe
from mistream_export.recipe import EncoderRecipe, load_recipe
from mistream_export.training.examples import Tokenized
from mistream_export.training.losses import Objective

ADAPT = load_recipe("adapt")


def sessions(path, ratings=None, **flags):
    return read_data([path], ratings, flags, print).sessions


def without(rows, *keys):
    return [{key: value for key, value in row.items() if key not in keys} for row in rows]


def test_tables_records_and_a_ratings_file_give_the_same_sessions(tmp_path, lab_rows, write_table):
    rows = [row | {"empathy": 3.5, "therapist": "Lee, A."} for row in lab_rows(2)]
    expected = sessions(write_table(tmp_path / "plain.csv", rows))
    assert [(one.session, one.empathy, one.counselor) for one in expected] == [
        ("s0", 3.5, "lee, a"),
        ("s1", 3.5, "lee, a"),
    ]
    assert [place for place, turn in enumerate(expected[0].turns) if turn.humorous] == [4, 5, 20, 21]

    once = [row | {"empathy": "" if place % 32 else "3,5"} for place, row in enumerate(rows)]
    assert sessions(write_table(tmp_path / "excel.csv", once, delimiter=";", encoding="utf-16")) == expected
    records = [row | {"codes": [row["codes"]]} for row in rows]
    ends = [{"type": "end", "session": name, "empathy": 3.5} for name in ("s0", "s1")]
    (tmp_path / "lines.jsonl").write_text("\n".join(map(json.dumps, without(records, "empathy") + ends)))
    (tmp_path / "list.json").write_text(json.dumps(records, indent=1))
    assert sessions(tmp_path / "lines.jsonl") == sessions(tmp_path / "list.json") == expected
    ratings = write_table(tmp_path / "ratings.csv", without(rows[::32], "role", "text", "codes"))
    assert sessions(write_table(tmp_path / "bare.csv", without(rows, "empathy", "therapist")), ratings) == expected


@pytest.mark.parametrize("name", ["turn.csv", "turn.xlsx", "utterance.xlsx"])
def test_the_models_estimate_in_an_exported_sheet_is_no_rating(tmp_path, lab_rows, write_table, name):
    original = write_table(tmp_path / "coded.csv", lab_rows(2))
    CliRunner().invoke(main, ["analyze", str(original), "--by", name.split(".")[0], "-o", str(tmp_path / name)])
    data = read_data([tmp_path / name], None, {}, print)
    assert data.exported
    assert [one.empathy for one in data.sessions] == [None, None]
    assert [one.turns for one in data.sessions] == [one.turns for one in sessions(original)]


@pytest.mark.parametrize("column", ["session", "case_id"])
@pytest.mark.parametrize("order", ["AaBb", "aAbB", "abAB"])
def test_a_rating_on_a_row_with_no_text_goes_to_the_session_that_the_row_names(tmp_path, column, order):
    rows = {"A": "a,,,2", "B": "b,,,5"} | {name: f"{name},T,Why?,\n{name},C,So.,\n" * 3 for name in "ab"}
    (tmp_path / "rows.csv").write_text("\n".join([f"{column},role,text,empathy", *map(rows.get, order)]))
    assert [(one.session, one.empathy) for one in sessions(tmp_path / "rows.csv")] == [("a", 2), ("b", 5)]


def test_a_session_in_which_the_counselor_says_nothing_does_not_count_as_rated(tmp_path, capsys):
    (tmp_path / "rows.csv").write_text("session,role,text,empathy\na,counselor,Why?,2\nb,client,So.,5")
    assert [one.empathy for one in sessions(tmp_path / "rows.csv")] == [2, None]
    assert "the counselor says nothing: b" in capsys.readouterr().out


def test_a_rating_added_to_an_exported_sheet_is_read_whichever_estimates_remain(tmp_path):
    (tmp_path / "rows.csv").write_text("role,text,codes,model_codes,empathy,rating\ncounselor,Why?,QUO,QUO,3.1,5")
    assert [one.empathy for one in sessions(tmp_path / "rows.csv")] == [5]


def test_rows_of_one_turn_keep_their_own_codes(tmp_path):
    (tmp_path / "rows.csv").write_text("who,text,mine\nT,you tried,RES\nT,right,\nT,what now,OQ\nC,no idea,N\n")
    (session,) = sessions(tmp_path / "rows.csv", codes_column="mine")
    assert [turn.parts for turn in session.turns] == [((0, ("RES",)), (10, ()), (16, ("QUO",))), ((0, ("FN",)),)]


def test_no_counselor_and_no_copy_of_a_session_is_on_both_sides(tmp_path, lab_rows, write_table):
    rows = [
        row | {"speaker": "ABCDE"[int(row["session"][1:]) % 5] * 3 if row["role"] == "counselor" else "Sam"}
        for row in lab_rows(15)
    ]
    plan = make_plan(sessions(write_table(tmp_path / "named.csv", rows)), ADAPT)
    assert (plan.unit, len(plan.of("test"))) == ("counselor", 3)
    assert not {one.counselor for one in plan.of("test")} & {one.counselor for one in plan.of("train", "valid")}

    twice = [*lab_rows(5), *(row | {"session": row["session"] + "copy"} for row in lab_rows(5))]
    plan = make_plan(sessions(write_table(tmp_path / "twice.csv", twice)), ADAPT)
    assert [len(plan.of(split)) for split in ("train", "valid", "test")] == [6, 2, 2]
    assert len({(one.session.removesuffix("copy"), one.split) for one in plan.sessions}) == 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:64], "too few coded sessions: the data has 2"),
        (lambda rows: rows[::33], "too few coded counselor turns: the data has 7"),
        (lambda rows: without(rows, "codes"), "the data has no codes"),
        (lambda rows: [*rows[:3], rows[3] | {"codes": "XYZ"}, *rows[4:]], "coded.csv, line 5: 'XYZ' is not a MISC"),
        (lambda rows: [row | {"codes": "GI"} for row in rows], "counselor's codes have one class"),
        (
            lambda rows: [row | {"codes": "FN"} if row["role"] == "client" else row for row in rows],
            "client's codes have one",
        ),
        (lambda rows: [row | {"empathy": 4} for row in rows], "empathy ratings have one class: all 14 are 4"),
        (lambda rows: [row | {"text": row["text"] + " (laughs)"} for row in rows], "laughter marks have one class"),
        (lambda rows: [rows[0] | {"empathy": 7}, *rows[1:]], "line 2: an empathy rating must be a number from 1 to 5"),
        (lambda rows: [rows[0] | {"empathy": 2}, *rows[1:]], "line 3: session s0 already has another rating"),
        (lambda rows: [row | {"counselor": row["session"].strip("s0")} for row in rows], "name no counselor.*: s0;"),
    ],
)
def test_data_that_cannot_train_is_named_before_any_training(tmp_path, lab_rows, write_table, change, message):
    data = write_table(tmp_path / "coded.csv", change(lab_rows()))
    result = CliRunner().invoke(main, ["train", "adapt", str(data), "--work", str(tmp_path / "work")])
    assert result.exit_code == 1
    assert re.search(message, result.stderr), result.stderr
    assert not (tmp_path / "work").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["coded.csv"], "is not a recipe"),
        (["adapt"], "give your coded files"),
        (["tiny", "coded.csv"], "use the recipe adapt or fresh"),
        (["tiny"], "mistream fetch"),
    ],
)
def test_wrong_usage_names_the_cure(words, message, tmp_path):
    result = CliRunner().invoke(main, ["train", *words, "--work", str(tmp_path)], env={"MISTREAM_CORPORA": None})
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_recipe_of_kind_paper_goes_to_the_papers_trainer(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr("mistream_export.paper.bundle.train", lambda *given: calls.append(given))
    (tmp_path / "mine.yaml").write_text("kind: paper\nname: mine")
    CliRunner().invoke(main, ["train", str(tmp_path / "mine.yaml"), "--corpora", str(tmp_path), "--work", "w"])
    assert calls == [(PaperRecipe("paper", "mine"), tmp_path, Path("w"), Path("w/mine"))]
    (tmp_path / "mine.yaml").write_text("kind: paper\nname: mine\nseed: -1")
    assert "mine.yaml: Expected `int` >= 0" in CliRunner().invoke(main, ["train", str(tmp_path / "mine.yaml")]).stderr


def example(text, codes, by_volley):
    turn = CodedTurn("counselor", text, codes=frozenset(codes), parts=((0, codes),))
    return Scheme(MISC28, seeking=True).example(turn, by_volley)


def names(rows):
    return [{code for code, value in zip(MISC28, row, strict=True) if value} for row in rows]


def test_misc_codes_go_to_the_sentences_in_order():
    found = example("That took work. What now?", ("AF", "QUO"), by_volley=False)
    assert (names(found.codes), found.among, found.present) == ([{"AF"}, {"QUO"}], None, [])


@pytest.mark.parametrize(
    ("code", "meanings"),
    [
        ("Q", {"QUO", "QUC"}),
        ("PERSUADE", {"ADW", "RCW", "DI"}),
        ("REC", {"REC", "RF"}),
        ("NC", {"FA", "FI", "ST", "SU"}),
    ],
)
def test_a_miti_code_allows_each_misc_code_that_earns_it(code, meanings):
    found = example("One sentence.", (code,), by_volley=True)
    assert not found.codes.any()
    assert names(found.among) == [meanings]


def test_a_volleys_codes_are_somewhere_in_it_and_the_rest_may_be_uncoded():
    found = example("Okay. What now?", ("Q",), by_volley=True)
    assert names(found.among) == 2 * [{"QUO", "QUC", "FA", "FI", "ST", "SU"}]
    assert names(found.present) == [{"QUO", "QUC"}]


def test_the_loss_for_a_question_does_not_mind_which_kind_it_is():
    objective = Objective(Coder(EncoderRecipe(layers=())), [])
    turn = Tokenized(example("Well?", ("Q",), by_volley=True), [1, 2], [0, 0], [0], [])

    def loss(**chances):
        return objective.partial(
            torch.tensor([[chances.get(code, 0.0) for code in MISC28]]), [turn], [0, 0], [1]
        ).item()

    assert loss(QUO=1.0) == loss(QUC=1.0) == loss(QUO=0.5, QUC=0.5) == pytest.approx(0, abs=1e-5)
    assert loss(QUO=0.5, GI=0.5) == pytest.approx(0.6931, abs=1e-4)
