"""Sheets as a user exports, corrects and feeds them back, and the files that commands write."""

import csv
import io
import json
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mistream.cli.output import open_output
from mistream.examples import example_turns
from mistream.tables.columns import escape, unescape

FORMULAS = ["=1+1", "+44 is my code", "-so, anyway", "@sum(A1)", "'=quoted", '=HYPERLINK("x","café")']
RECORDS = [
    *({"speaker": t.speaker, "text": t.text, "start": t.start, "end": t.end} for t in example_turns("listening")),
    *({"speaker": "=Dana", "role": "counselor", "text": text} for text in FORMULAS),
    {"speaker": "Sam", "role": "client", "text": 'Two lines,\nand "quotes"; too.'},
    {"speaker": "=Dana", "role": "counselor", "text": "Can I share an idea?", "codes": ["QUC", "SEEK"]},
    {"speaker": "Sam", "role": "client", "text": "<r>a & <b; =1 _x0041_</r>"},
    {"speaker": "Lee", "role": "other", "text": "Five minutes left."},
    {"speaker": "Sam", "role": "client", "text": "[laughs]"},
]


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def events(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def fidelity(result):
    found = events(result)[-1]["results"]["fidelity"]
    return {name: found[name] for name in ("miti4", "misc", "talk")}


@pytest.mark.parametrize("by", ["turn", "utterance"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_sheet_fed_back_unchanged_gives_the_same_words_and_scores(cli, saved, tmp_path, by, suffix):
    path, sheet = saved(RECORDS), tmp_path / f"sheet.{suffix}"
    cli("analyze", path, "--by", by, "-o", sheet)
    first, again = cli("analyze", path), cli("analyze", sheet)
    assert fidelity(again) == fidelity(first)
    assert fidelity(again)["miti4"]["counts"]["SEEK"] >= 1
    said = [[(e["session"], e["speaker"], e["text"].split()) for e in events(run)[:-1]] for run in (first, again)]
    assert said[0] == said[1]


def test_corrected_codes_are_counted(cli, saved, tmp_path):
    rows = table(cli("analyze", saved(RECORDS[:4]), "--format", "csv").stdout_bytes)
    rows[0]["codes"], rows[2]["codes"] = "confront, cr", ""
    with (tmp_path / "fixed.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    counts = fidelity(cli("analyze", file.name))["miti4"]["counts"]
    assert {code: count for code, count in counts.items() if count} == {"CONFRONT": 1, "CR": 1}


def test_csv_tells_excel_its_encoding_and_holds_no_formula(cli, saved, engine):
    data = cli("analyze", saved(RECORDS, "=name.jsonl"), "--format", "csv").stdout_bytes
    assert data.startswith(b"\xef\xbb\xbfsession,")
    rows = table(data)
    assert [row["text"] for row in rows[24:30]] == [f"'{text}" for text in FORMULAS]
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    assert {row["model"] for row in rows} == {engine.model}


def test_a_workbook_holds_no_formula_or_link(cli, saved):
    book = zipfile.ZipFile(io.BytesIO(cli("analyze", saved(RECORDS), "--format", "xlsx").stdout_bytes))
    sheet = book.read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"hyperlink" not in sheet
    assert b"<t>=1+1</t>" in book.read("xl/sharedStrings.xml")


def test_a_workbook_holds_no_time_of_writing(cli, saved):
    book = zipfile.ZipFile(io.BytesIO(cli("analyze", saved(RECORDS[:2]), "--format", "xlsx").stdout_bytes))
    assert {*re.findall(rb">(\d{4})-", book.read("docProps/core.xml"))} == {b"1980"}
    assert {member.date_time[0] for member in book.infolist()} == {1980}


@given(st.text("'=-;\n \ta"))
def test_escaping_holds_where_excel_expects_semicolons_and_can_be_undone(text):
    assert not [cell for cell in re.split("[;\n]", escape(text)) if cell.lstrip().startswith(("=", "-"))]
    assert unescape(escape(text)) == text


def test_a_row_for_each_session_with_null_left_empty(cli, saved):
    records = [{"session": s, "role": "counselor", "text": "Hm.", "codes": [c]} for s, c in [("a", "Q"), ("b", "CR")]]
    rows = table(cli("analyze", saved(records), "--by", "session").stdout_bytes)
    names = ["session", "miti4_Q", "miti4_reflection_to_question", "miti4_percent_complex"]
    assert [[row[name] for name in names] for row in rows] == [["a", "1", "0.0", ""], ["b", "0", "", "100.0"]]
    assert all(name.isidentifier() for name in rows[0])


def test_a_turn_too_long_for_a_workbook_is_refused_not_cut(cli, saved, tmp_path):
    path = saved([{"role": "client", "text": "yes" + " " * 40_000 + "no"}])
    assert "--format csv" in cli("analyze", path, "-o", tmp_path / "out.xlsx", status=1).stderr
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["analyze", "report"])
def test_an_input_is_never_overwritten(cli, saved, tmp_path, name):
    path = saved(RECORDS[:2])
    before = path.read_bytes()
    for source in (path, tmp_path):
        assert "overwritten" in cli(name, source, "-o", tmp_path / "." / path.name, status=2).stderr
    (tmp_path / "link.html").symlink_to(path)
    cli(name, path, "-o", tmp_path / "link.html", status=2)
    assert path.read_bytes() == before


def test_a_failure_leaves_the_old_output_whole(cli, tmp_path):
    old = tmp_path / "old.csv"
    old.write_text("kept")
    with pytest.raises(KeyboardInterrupt), open_output(old, []) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    cli("analyze", tmp_path / "missing.vtt", "-o", old, status=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


def test_a_bad_record_costs_only_its_row(cli, saved, tmp_path):
    path = saved([RECORDS[0], RECORDS[0] | {"codes": ["QUX"]}, RECORDS[1]])
    assert "line 2" in cli("analyze", path, "-o", tmp_path / "out.csv", status=1).stderr
    assert len(table((tmp_path / "out.csv").read_bytes())) == 2
