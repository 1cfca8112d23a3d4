"""A plugin's results in every form of output."""

import csv
import io
import json

import pytest
from python_calamine import CalamineWorkbook

from browser import chromium, page  # noqa: F401
from mistream.extras import in_a_line
from plugged import FAILING, MARKUP, WORDS, written

# ruff: noqa: F811
TURN, SUMMARY = {"count": 4, "note": MARKUP}, {"in_all": 24, "note": MARKUP}


@pytest.fixture
def run(cli, saved, tmp_path):
    talk = saved([{"role": role, "text": "What brings you in?"} for role in ("counselor", "client") * 3])

    def run(command, *flags, words=WORDS):
        files = written(tmp_path, "words.py", words), written(tmp_path, "failing.py", FAILING)
        return cli(command, talk, "--plugin", files[0], "--plugin", files[1], *flags, status=1)

    return run


def sheet(path):
    if path.suffix == ".csv":
        return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
    header, *rows = CalamineWorkbook.from_path(path).get_sheet_by_name("mistream", load_merged_cells=False).to_python()
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_jsonl(run):
    events = [json.loads(line) for line in run("analyze").stdout.splitlines()]
    assert (events[0]["results"]["words"], events[-1]["results"]["words"]) == (TURN, SUMMARY)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(("by", "expected"), [("turn", TURN), ("utterance", TURN), ("session", SUMMARY)])
def test_tables(run, tmp_path, suffix, by, expected):
    run("analyze", "--by", by, "-o", path := tmp_path / f"out.{suffix}")
    row = sheet(path)[0]
    assert (json.loads(row["words_json"]), row["failing_json"]) == (expected, "")
    assert row.get("switched_off") == ("failing" if by == "session" else None)


def test_a_result_too_long_for_a_cell_does_not_cost_the_workbook(run, tmp_path):
    run("analyze", "-o", path := tmp_path / "out.xlsx", words=WORDS.replace(MARKUP, "x" * 40_000))
    assert [row["words_json"][:8] for row in sheet(path)] == ["too long"] * 6


def test_the_terminal(run):
    shown = " ".join(run("analyze", "--format", "text").stdout.split())
    assert shown.count(f"words: count 4, note {MARKUP}") == 6
    assert f"words in_all 24, note {MARKUP}" in shown
    assert "failing switched off: it failed on 5 turns in a row" in shown


def test_the_report(run, page, tmp_path):
    run("report", "-o", path := tmp_path / "out.html")
    page.goto(path.as_uri())
    assert page.locator(".turn .extra").all_inner_texts() == [f"words count 4, note {MARKUP}"] * 6
    words, failing = (" ".join(text.split()) for text in page.locator(".plugins .card").all_inner_texts())
    assert words == f"words plugin in_all 24 note {MARKUP}"
    assert failing.startswith("failing plugin Switched off for this session: it failed on 5 turns")
    assert (page.locator("img").count(), page.faults) == (0, [])


@pytest.mark.parametrize(
    ("value", "line"),
    [
        (0, "0"),
        (1 / 3, "0.33333"),
        (2e-9, "2e-09"),
        ({"a": {"b": True, "c": None}, "d": {}}, "a b yes, a c –, d none"),
        (["so", {"at": [1, 2]}], "[so, [at [1, 2]]]"),
        ("x" * 301, "x" * 300 + "…"),
        (dict.fromkeys(range(99), 0), ", ".join([*(f"{n} 0" for n in range(40)), "…"])),
    ],
)
def test_any_shape_of_result_is_worded(value, line):
    assert in_a_line(value) == line
