"""Keeps a session's counts, and gives the scores so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mistream import Context, Result, Row
from mistream.coding import CODE_ROLES, NOT_CODED, model_codes
from mistream_plugins.fidelity import schemes
from mistream_plugins.fidelity.talk import after_turn, no_talk, talk_scores
from mistream_plugins.fidelity.volleys import after_counselor, after_listener, closed, no_volleys
from mistream_plugins.marks import blank_marks

_REFLECTION_TO_QUESTION = schemes.MITI.ratios["reflection_to_question"]
_PERCENT_COMPLEX = schemes.MITI.ratios["percent_complex"]


@dataclass(frozen=True)
class Options:
    rows_are_volleys: bool = False  # for transcripts that are already cut into volleys


class Fidelity:
    def __init__(self, context: Context) -> None:
        self._rows_are_volleys: bool = context.options.rows_are_volleys

    def initial_state(self) -> dict[str, Any]:
        return {"volleys": no_volleys(), "talk": no_talk(), "utterances": {}, "by_people": 0}

    def step(self, rows: Sequence[Row]) -> list[Result]:
        return [self._result(row) for row in rows]

    def _result(self, row: Row) -> Result:
        turn, state = row.turn, row.state
        by_people = turn.codes is not None
        codes = model_codes(row.results["misc"]) if turn.codes is None else turn.codes
        words = blank_marks(turn.text).split()
        utterances = state["utterances"].copy()
        for code in codes:
            if CODE_ROLES.get(code) == turn.role:
                utterances[code] = utterances.get(code, 0) + 1
        volleys, counselor = state["volleys"], turn.role == "counselor"
        if counselor:
            volleys = after_counselor(closed(volleys) if self._rows_are_volleys else volleys, codes, by_people)
        else:
            volleys = after_listener(volleys, words)
        value = {
            "volley": volleys["count"] if counselor else None,
            "reflection_to_question": _REFLECTION_TO_QUESTION.value(volleys["counts"]),
            "percent_complex": _PERCENT_COMPLEX.value(volleys["counts"]),
        }
        state = {
            "volleys": volleys,
            "talk": after_turn(state["talk"], turn, len(words)),
            "utterances": utterances,
            "by_people": state["by_people"] + by_people,
        }
        return Result(value, state)

    def summarize(self, state: dict[str, Any]) -> dict[str, Any]:
        volleys, utterances = state["volleys"], state["utterances"]
        return {
            "miti4": {
                "version": schemes.MITI_VERSION,
                "volleys": volleys["count"],
                "counts": dict(volleys["counts"]),
                **schemes.MITI.scores(volleys["counts"]),
                "thresholds": {name: dict(levels) for name, levels in schemes.MITI_THRESHOLDS.items()},
                "not_measured": list(schemes.MITI_NOT_MEASURED),
            },
            "misc": {
                "counts": {code: utterances[code] for code in sorted(utterances) if code != NOT_CODED},
                **schemes.MISC.scores(utterances),
                "mi_consistent_codes": list(schemes.MI_CONSISTENT),
                "mi_inconsistent_codes": list(schemes.MI_INCONSISTENT),
            },
            "talk": talk_scores(state["talk"]),
            "turns_coded_by_people": state["by_people"],
        }
