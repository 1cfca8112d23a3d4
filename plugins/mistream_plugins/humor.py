"""The humor detector: a model's score from a window of five records, and shared laughter from the marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mistream import AnalyzerSpec, Context, Result, Row, hookimpl
from mistream.roles import label_key
from mistream_plugins.marks import has_laughter

_REACH = 4  # records within which a laugh is shared


@dataclass(frozen=True)
class Settings:
    graph: str
    threshold: float


class Humor:
    def __init__(self, context: Context) -> None:
        settings = context.bundle.settings("humor", Settings)
        self._threshold = settings.threshold
        self._graph = context.bundle.graph(settings.graph, context.runtime)

    def initial_state(self) -> dict[str, Any]:
        return {"window": self._graph.zeros("window")[0], "laughers": [None] * _REACH, "humorous": 0, "shared": 0}

    def carry_over(self, state: dict[str, Any]) -> dict[str, Any]:
        return state | {"window": self.initial_state()["window"]}

    def step(self, rows: Sequence[Row]) -> list[Result]:
        scores, windows = self._graph.run(
            {
                "sums": np.array([np.add.reduce(row.shared["encoder"].sums) for row in rows]),
                "client": np.array([row.turn.role != "counselor" for row in rows], np.float32),
                "window": np.array([row.state["window"] for row in rows]),
            }
        )
        results = []
        for row, score, window in zip(rows, scores.tolist(), windows, strict=True):
            state, turn = row.state, row.turn
            laugher = f"{turn.role} {label_key(turn.speaker or '')}" if has_laughter(turn.text) else None
            shared = laugher is not None and any(other not in (None, laugher) for other in state["laughers"])
            humorous = shared or score > self._threshold
            state = {
                "window": window.copy(),
                "laughers": [*state["laughers"][1:], laugher],
                "humorous": state["humorous"] + humorous,
                "shared": state["shared"] + shared,
            }
            results.append(Result({"score": round(score, 5), "humorous": humorous, "shared_laughter": shared}, state))
        return results

    def summarize(self, state: dict[str, Any]) -> dict[str, Any]:
        return {"humorous_turns": state["humorous"], "shared_laughter_turns": state["shared"]}


@hookimpl
def mistream_analyzers() -> list[AnalyzerSpec]:
    return [AnalyzerSpec("humor", Humor, requires=["encoder"])]
