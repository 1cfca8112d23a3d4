"""The empathy estimator: a running average of the tagger's evidence on the counselor, into a trained head."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mistream import AnalyzerSpec, Context, Result, Row, hookimpl
from mistream_plugins.misc import Tagged

_MOVERS = 3  # turns named in each direction


@dataclass(frozen=True)
class Settings:
    graph: str
    prior_weight: float  # the head starts from an average session, which counts as this much evidence
    settled_weight: float  # with less evidence than this, the estimate is provisional


class Empathy:
    def __init__(self, context: Context) -> None:
        self._settings = context.bundle.settings("empathy", Settings)
        self._graph = context.bundle.graph(self._settings.graph, context.runtime)

    def initial_state(self) -> dict[str, Any]:
        # The sums are kept in double precision, so that the millionth turn still counts.
        return {"sums": self._graph.zeros("sums")[0].astype(np.float64), "estimate": None, "pull": 0.0, "movers": []}

    def carry_over(self, state: dict[str, Any]) -> dict[str, Any]:
        """Moves an earlier model's evidence just enough to pull this head as far as it pulled that model's."""
        sums = state["sums"]
        slopes = self._graph.run({"sums": np.eye(len(sums), dtype=np.float32)})[0][:, -1]
        way = np.append(np.float64(0), slopes[1:])  # The evidence's weight stays.
        return state | {"sums": sums + way * (state["pull"] - sums @ slopes) / (way @ way)}

    def _value(self, state: dict[str, Any]) -> dict[str, Any]:
        if state["estimate"] is None:
            return {"score": None, "interval": None, "p_high": None, "provisional": True}
        score, low, high, p_high = state["estimate"]
        provisional = state["sums"].item(0) < self._settings.settled_weight
        return {"score": score, "interval": [low, high], "p_high": p_high, "provisional": provisional}

    def step(self, rows: Sequence[Row]) -> list[Result]:
        states = [row.state for row in rows]
        spoken = [
            place
            for place, row in enumerate(rows)
            if row.turn.role == "counselor" and isinstance(row.shared["misc"], Tagged)
        ]
        if spoken:
            sums = [states[place]["sums"] + rows[place].shared["misc"].evidence for place in spoken]
            (outputs,) = self._graph.run({"sums": np.array(sums, np.float32)})
            for place, total, (*estimate, pull) in zip(spoken, sums, outputs.tolist(), strict=True):
                # `pull` is all the evidence so far, in points above an average session; its change is this turn's part.
                movers = sorted([*states[place]["movers"], [pull - states[place]["pull"], rows[place].index]])
                del movers[_MOVERS:-_MOVERS]
                estimate = [round(value, 5) for value in estimate]
                states[place] = {"sums": total, "estimate": estimate, "pull": pull, "movers": movers}
        return [Result(self._value(state), state) for state in states]

    def summarize(self, state: dict[str, Any]) -> dict[str, Any]:
        """The estimate, and the turns that moved it most, each with its effect in points."""
        weight = state["sums"].item(0) + self._settings.prior_weight
        movers = [{"index": index, "effect": round(pull / weight, 5)} for pull, index in state["movers"]]
        return self._value(state) | {
            "raised_by": [mover for mover in reversed(movers) if mover["effect"] > 0][:_MOVERS],
            "lowered_by": [mover for mover in movers if mover["effect"] < 0][:_MOVERS],
        }


@hookimpl
def mistream_analyzers() -> list[AnalyzerSpec]:
    return [AnalyzerSpec("empathy", Empathy, requires=["misc"])]
