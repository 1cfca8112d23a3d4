"""The MISC tagger: codes each utterance, with an LSTM whose state goes from turn to turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistream import AnalyzerSpec, Context, Result, Row, hookimpl
from mistream.codes import MISC28, ROLE_OF, misc8
from mistream_plugins.batching import same_size
from mistream_plugins.decoding import Decoder

_BATCH_UTTERANCES = 512


@dataclass(frozen=True)
class Settings:
    graph: str
    codes: list[str]  # the graph's columns
    categories: list[str]
    weights: dict[str, float]  # of codes and categories: above 1 favours a rare one, and 0 bars an untaught one
    seeking_threshold: float
    facilitates_alone: bool = False


@dataclass(slots=True)
class Tagged:
    """What the tagger shares of a turn that it coded."""

    chances: NDArray[np.float32]  # utterances × codes, before neighbours with one code are joined
    evidence: NDArray[np.float32]  # the turn's weight, then its pre-sigmoid outputs and other features, times that


def _value(category: str | None, utterances: list[dict[str, Any]], seeking: bool) -> dict[str, Any]:
    codes = sorted({utterance["code"] for utterance in utterances})
    return {
        "category": category,
        "codes": codes,
        "misc8": misc8(codes),
        "utterances": utterances,
        "seeking_collaboration": seeking,
    }


def _counted(counts: dict[str, int], names: Sequence[str]) -> dict[str, int]:
    return counts | {name: counts.get(name, 0) + 1 for name in names}


class Misc:
    def __init__(self, context: Context) -> None:
        self._settings = settings = context.bundle.settings("misc", Settings)
        self._graph = context.bundle.graph(settings.graph, context.runtime)
        self._decoders = {
            role: Decoder(role, settings.codes, settings.categories, settings.weights, settings.facilitates_alone)
            for role in {ROLE_OF[code] for code in settings.codes if settings.weights.get(code, 1)}
        }

    def initial_state(self) -> dict[str, Any]:
        return {"memory": self._graph.zeros("state")[0], "counts": {}}

    def carry_over(self, state: dict[str, Any]) -> dict[str, Any]:
        """Another model's memory means nothing to this one."""
        return state | {"memory": self.initial_state()["memory"]}

    def _utterances(self, row: Row, choices: list[int], chances: list[float]) -> list[dict[str, Any]]:
        """Neighbours with one code become one utterance, with the mean of their scores."""
        utterances: list[dict[str, Any]] = []
        scores: list[float] = []
        for number, (choice, (start, stop)) in enumerate(zip(choices, row.shared["encoder"].spans, strict=True)):
            if not number or choice != choices[number - 1]:
                utterances.append({"span": [start, stop], "code": self._settings.codes[choice]})
                scores = []
            scores.append(chances[number])
            utterances[-1]["span"][1] = stop
            if number + 1 == len(choices) or choice != choices[number + 1]:
                utterances[-1]["score"] = round(sum(scores) / len(scores), 5)
        return utterances

    def _result(self, row: Row, value: dict[str, Any], memory: NDArray[np.float32], shared: Tagged | None) -> Result:
        return Result(
            value, {"memory": memory, "counts": _counted(row.state["counts"], _countable(row, value))}, shared
        )

    def step(self, rows: Sequence[Row]) -> list[Result]:
        sizes = [len(row.shared["encoder"].spans) * (row.turn.role in self._decoders) for row in rows]
        results: dict[int, Result] = {}
        for batch in same_size(sizes, _BATCH_UTTERANCES):
            chances, categories, seeking, evidence, memory = self._graph.run(
                {
                    "sums": np.array([rows[place].shared["encoder"].sums for place in batch]),
                    "client": np.array([rows[place].turn.role == "client" for place in batch], np.int64),
                    "state": np.array([rows[place].state["memory"] for place in batch]),
                }
            )
            for number, place in enumerate(batch):
                row = rows[place]
                category, choices, scores = self._decoders[row.turn.role or ""].decode(
                    chances[number], categories[number].tolist()
                )
                seeks = row.turn.role == "counselor" and seeking.item(number) > self._settings.seeking_threshold
                value = _value(category, self._utterances(row, choices, scores), seeks)
                results[place] = self._result(
                    row, value, memory[number].copy(), Tagged(chances[number], evidence[number])
                )
        return [results.get(place) or self._uncoded(row) for place, row in enumerate(rows)]

    def _uncoded(self, row: Row) -> Result:
        """A turn without words, or in a role that the model does not code."""
        decoder = self._decoders.get(row.turn.role or "")
        return self._result(row, _value(decoder.plain if decoder else None, [], False), row.state["memory"], None)

    def summarize(self, state: dict[str, Any]) -> dict[str, Any]:
        """In how many turns each code occurs."""
        return {"codes": dict(sorted(state["counts"].items()))}


def _countable(row: Row, value: dict[str, Any]) -> Sequence[str]:
    return value["codes"] if row.turn.codes is None else [code for code in MISC28 if code in row.turn.codes]


@hookimpl
def mistream_analyzers() -> list[AnalyzerSpec]:
    return [AnalyzerSpec("misc", Misc, requires=["encoder"])]
