"""Tells a client's bare yes, no or "I don't know" from a real contribution, with a small ONNX model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mistream import AnalyzerSpec, Context, Result, Row, hookimpl
from mistream_replies.features import KINDS, LONGEST, hashed, words_of

MODEL = Path(__file__).with_name("replies.onnx")


class Replies:
    def __init__(self, context: Context) -> None:
        # The graph is all floats, so one file serves both devices. The runtime follows --device.
        self._graph = context.runtime.load(cpu=MODEL, cuda=MODEL)

    def initial_state(self) -> dict[str, int]:
        return dict.fromkeys(KINDS, 0)

    def step(self, rows: Sequence[Row]) -> list[Result]:
        spoken = [words_of(row.turn.text) if row.turn.role == "client" else [] for row in rows]
        values = {place: ("contribution", 1.0) for place, words in enumerate(spoken) if len(words) > LONGEST}
        if short := [place for place, words in enumerate(spoken) if 0 < len(words) <= LONGEST]:
            (chances,) = self._graph.run({"features": hashed([spoken[place] for place in short])})
            for place, by_kind in zip(short, chances, strict=True):
                values[place] = KINDS[by_kind.argmax()], by_kind.max().item()
        return [_result(row, *values[place]) if place in values else Result() for place, row in enumerate(rows)]

    def summarize(self, state: dict[str, int]) -> dict[str, Any]:
        turns = sum(state.values())
        minimal = round(100 * (turns - state["contribution"]) / turns, 5) if turns else None
        return {"counts": state, "percent_minimal": minimal}


def _result(row: Row, kind: str, score: float) -> Result:
    return Result({"kind": kind, "score": round(score, 5)}, state=row.state | {kind: row.state[kind] + 1})


SPEC = AnalyzerSpec("replies", Replies)


@hookimpl
def mistream_analyzers() -> list[AnalyzerSpec]:
    return [SPEC]
