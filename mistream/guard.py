"""Wraps a third party's analyzer so that its mistakes stay its own."""

import contextlib
import copy
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mistream.contract import Analyzer, AnalyzerSpec, Context, Result, Row, State
from mistream.state import dump_state, load_state


class ContractError(Exception):
    """An analyzer gave something that the contract does not allow. The message holds no speech."""


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError


def _json(value: object) -> Any:
    try:
        return json.loads(json.dumps(value, default=_plain, allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError):
        raise ContractError("its result is not JSON, or holds NaN") from None


def _kept(state: State) -> State:
    """The state as a snapshot would give it back, so that a restored session cannot differ from an unbroken one."""
    try:
        return load_state(dump_state(state))
    except (TypeError, ValueError, RecursionError):
        raise ContractError("its state is not JSON scalars, lists, dicts and numeric arrays, or holds NaN") from None


class _Guarded:
    def __init__(self, analyzer: Analyzer, requires: Sequence[str]) -> None:
        self._analyzer = analyzer
        self._requires = requires

    def initial_state(self) -> State:
        with contextlib.redirect_stdout(sys.stderr):
            return _kept(self._analyzer.initial_state())

    def _own_copy(self, row: Row) -> Row:
        results = {name: row.results[name] for name in self._requires if name in row.results}
        state, results, shared = copy.deepcopy(
            (row.state, results, {name: row.shared[name] for name in self._requires})
        )
        return Row(row.turn, state, row.index, results, shared)

    def step(self, rows: Sequence[Row]) -> list[Result]:
        with contextlib.redirect_stdout(sys.stderr):
            results = list(self._analyzer.step([self._own_copy(row) for row in rows]))
        if not all(isinstance(result, Result) for result in results):
            raise ContractError("it must give a mistream.Result for each row")
        return [Result(_json(result.value), _kept(result.state), result.shared) for result in results]

    def summarize(self, state: State) -> Any:
        summarize = getattr(self._analyzer, "summarize", None)
        with contextlib.redirect_stdout(sys.stderr):
            return _json(summarize(copy.deepcopy(state))) if summarize else None


def guarded(spec: AnalyzerSpec) -> AnalyzerSpec:
    def build(context: Context) -> Analyzer:
        with contextlib.redirect_stdout(sys.stderr):
            return _Guarded(spec.build(context), spec.requires)

    return replace(spec, build=build, concurrent=False)  # Redirecting stdout is not safe on several threads.
