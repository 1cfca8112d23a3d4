"""Wraps a third party's analyzer so that its mistakes stay its own."""

import copy
import itertools
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mistream.blame import ContractError
from mistream.contract import Analyzer, Result, Row, State
from mistream.printing import prints_to_stderr
from mistream.state import restored

_MAX_RESULT_BYTES = 1 << 20
_MAX_RESULT_DEPTH = 32


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(_MAX_RESULT_DEPTH + 1):
        holders = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)]
        if not holders:
            return False
        level = [*itertools.chain.from_iterable(holders)]
    return True


def as_json(value: object) -> Any:
    """A result as an event holds it."""
    try:
        data = json.dumps(value, default=_plain, allow_nan=False, ensure_ascii=False).encode()
    except TypeError, ValueError, RecursionError:
        raise ContractError("its result is not JSON, or holds NaN") from None
    if len(data) > _MAX_RESULT_BYTES or _too_deep(value := json.loads(data)):
        raise ContractError(
            f"its result is beyond the limit of {_MAX_RESULT_BYTES >> 20} MB and {_MAX_RESULT_DEPTH} levels of nesting"
        )
    return value


def _kept(state: State) -> State:
    """A session always has its state as a snapshot would give it, so a restored one cannot differ from the rest."""
    try:
        return restored(state)
    except TypeError, ValueError, RecursionError:
        raise ContractError("its state is not JSON scalars, lists, dicts and numeric arrays, or holds NaN") from None


class Guarded:
    def __init__(self, analyzer: Analyzer, requires: Sequence[str]) -> None:
        self._analyzer = analyzer
        self._requires = requires

    def initial_state(self) -> State:
        with prints_to_stderr:
            return _kept(self._analyzer.initial_state())

    def _own_copy(self, row: Row) -> Row:
        results = {name: row.results[name] for name in self._requires if name in row.results}
        state, results, shared = copy.deepcopy(
            (row.state, results, {name: row.shared[name] for name in self._requires})
        )
        return Row(row.turn, state, row.index, results, shared)

    def step(self, rows: Sequence[Row]) -> list[Result]:
        with prints_to_stderr:
            given = self._analyzer.step([self._own_copy(row) for row in rows])
            results = [*itertools.islice(given, len(rows) + 1)] if isinstance(given, Iterable) else []
            if not all(isinstance(result, Result) for result in results):
                raise ContractError("it must give a mistream.Result for each row")
            return [Result(as_json(result.value), _kept(result.state), result.shared) for result in results]

    def summarize(self, state: State) -> Any:
        with prints_to_stderr:
            summarize = getattr(self._analyzer, "summarize", None)
            return as_json(summarize(copy.deepcopy(state))) if summarize else None
