"""Runs the rules over a session's turns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mistream import Context, Result, Row
from mistream.coding import CODE_ROLES, model_codes
from mistream_plugins.cues.rules import load_rules
from mistream_plugins.marks import blank_marks


@dataclass(frozen=True)
class Options:
    rules: dict[str, dict[str, Any] | None] = field(default_factory=dict)  # changes to rules.yaml


class Cues:
    def __init__(self, context: Context) -> None:
        self._rules = load_rules(context.options.rules)

    def initial_state(self) -> dict[str, Any]:
        return {"rules": {}, "fired_at": {}, "counts": {}, "latest": None}

    def step(self, rows: Sequence[Row]) -> list[Result]:
        return [self._result(row) for row in rows]

    def _result(self, row: Row) -> Result:
        turn, before = row.turn, row.state
        given = model_codes(row.results["misc"]) if turn.codes is None else turn.codes
        codes = [code for code in given if CODE_ROLES.get(code) == turn.role]
        words = len(blank_marks(turn.text).split())
        state = before | {"rules": {}}
        cues = []
        for name, rule in self._rules.items():
            state["rules"][name], fires = rule.step(before["rules"].get(name), turn.role, codes, words)
            if fires and (name not in before["fired_at"] or row.index - before["fired_at"][name] > rule.rest):
                cues.append({"rule": name, "message": rule.message})
                state["fired_at"] = state["fired_at"] | {name: row.index}
                state["counts"] = state["counts"] | {name: before["counts"].get(name, 0) + 1}
                state["latest"] = cues[-1] | {"index": row.index}
        return Result(cues, state)

    def summarize(self, state: dict[str, Any]) -> dict[str, Any]:
        return {"counts": {name: state["counts"].get(name, 0) for name in self._rules}, "latest": state["latest"]}
