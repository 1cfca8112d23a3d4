"""A made-up lab. Its sessions are fiction, drawn from a few sentences for each code."""

import csv
import random

import pytest

_COUNSELOR = {
    "QUO": ["What would you like to change?", "How do you see it?"],
    "QUC": ["Did you go last week?", "Is that every day?"],
    "RES": ["You went on Monday.", "So you tried twice."],
    "GI": ["The clinic opens at nine.", "Patches last a day."],
}
_CLIENT = {"FN": ["It was a Monday.", "I live near here."], "R+": ["I want my breath back."], "R-": ["It calms me."]}


def _rows(sessions=14, turns=16):
    dice, rows = random.Random(0), []
    for number in range(sessions):
        for turn in range(2 * turns):
            role, table = ("client", _CLIENT) if turn % 2 else ("counselor", _COUNSELOR)
            code = dice.choice(sorted(table))
            rows.append(
                {
                    "session": f"s{number}",
                    "role": role,
                    "text": dice.choice(table[code]) + " [laughs]" * (turn % 16 in (4, 5)),
                    "codes": code,
                    "empathy": 1 + number % 5,
                }
            )
    return rows


def _write(path, rows, **style):
    with path.open("w", newline="", encoding=style.pop("encoding", "utf-8")) as file:
        writer = csv.DictWriter(file, list(rows[0]), **style)
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture(scope="session")
def lab_rows():
    return _rows


@pytest.fixture(scope="session")
def write_table():
    return _write
