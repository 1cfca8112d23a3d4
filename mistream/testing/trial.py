"""Calls the analyzer under check, and holds each of its answers to the contract."""

import contextlib
import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mistream.blame import ContractError, place_of
from mistream.contract import Analyzer, AnalyzerSpec, Context, Result, Row, State
from mistream.guard import as_json
from mistream.testing.comparison import difference, walk

_TOLERANCE = {"cpu": 1e-4, "cuda": 1e-2}
_DEEPEST = 100  # levels of nesting
_SCALARS = (str, int, float, np.bool_, np.integer, np.floating, type(None))
_USE_JSON = "Use numbers, strings, lists, dicts with string keys and numeric arrays; a sorted list can stand for a set."


class AnalyzerFault(AssertionError):
    """A mistake in an analyzer. `check` names its kind."""

    def __init__(self, check: str, message: str) -> None:
        super().__init__(message)
        self.check = check


@dataclass(frozen=True)
class Step:
    """A row, and what the analyzer made of it when it first met it."""

    row: Row
    about: str
    outcome: dict[str, Any]


class Trial:
    def __init__(self, spec: AnalyzerSpec, context: Context) -> None:
        self._spec, self._context = spec, context
        self.analyzer = self.build()
        with self.running("in initial_state()"):
            self.initial_state = copy.deepcopy(self.analyzer.initial_state())
        self.check_state(self.initial_state, "at the start")
        self.tolerance = _TOLERANCE["cuda" if "cuda" in context.runtime.placements.values() else "cpu"]

    def fault(self, check: str, message: str) -> AnalyzerFault:
        return AnalyzerFault(check, f"{self._spec.name} {message}")

    @contextlib.contextmanager
    def running(self, when: str, cure: str = "Its traceback shows where.") -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise self.fault("crash", f"crashed {when}: {type(error).__name__}{place_of(error)}. {cure}") from error

    def build(self) -> Analyzer:
        with self.running("while it was built"):
            return self._spec.build(self._context)

    def _check_json(self, value: object, name: str, check: str, problem: str, when: str) -> None:
        for path, part in walk(value, name):
            if path.count("][") > _DEEPEST:
                cure = "Nest no earlier state in the new one."
                raise self.fault(check, f"{problem} {when}: {name} holds itself, or grows ever deeper. {cure}")
            numeric = isinstance(part, np.ndarray) and part.dtype.kind in "biuf"
            if (numeric or isinstance(part, float | np.floating)) and not np.isfinite(part).all():
                cure = "Give None for a number that does not exist, such as a mean of nothing."
                raise self.fault("nan", f"gives NaN or infinity in {path} {when}. {cure}")
            if not (numeric or isinstance(part, (*_SCALARS, dict, list, tuple))):
                raise self.fault(check, f"{problem} {when}: {path} is of type {type(part).__name__}. {_USE_JSON}")
            # A result's number keys are harmless, but a state's would come back as strings and be missed.
            keys = str if check == "snapshot" else (str, int, float, type(None))
            if isinstance(part, Mapping) and not all(isinstance(key, keys) for key in part):
                raise self.fault(check, f"{problem} {when}: {path} has a key that is not a string. Use str(key).")

    def check_state(self, state: State, when: str) -> None:
        self._check_json(state, "state", "snapshot", "has state that does not snapshot", when)

    def _as_json(self, value: object, name: str, when: str) -> Any:
        self._check_json(value, name, "result", "gives what is not JSON", when)
        try:
            return as_json(value)
        except ContractError as error:
            cure = "Give a few figures, and pass bulky data to other analyzers in Result(shared=...)."
            raise self.fault("result", f"gives a {name} that the engine would refuse {when}: {error}. {cure}") from None

    def step(self, rows: Sequence[Row], when: str, analyzer: Analyzer | None = None) -> list[Result]:
        cure = "A turn may have empty text, no words, no times or the role other, and totals may still be zero."
        with self.running(when, cure):
            results = (analyzer or self.analyzer).step(rows)
            results = list(results) if isinstance(results, Iterator) else results
        if not isinstance(results, Sequence) or [isinstance(one, Result) for one in results] != [True] * len(rows):
            raise self.fault("result", f"does not give one mistream.Result for each row {when}. Wrap values in Result.")
        if self.initial_state is None and any(result.state is not None for result in results):
            cure = "Give per_turn a `state`, or have initial_state() give one."
            raise self.fault("result", f"gives state but starts with none, so the engine would drop it. {cure}")
        return [replace(result, value=self._as_json(result.value, "value", when)) for result in results]

    def summary(self, state: State, when: str, analyzer: Analyzer | None = None) -> Any:
        summarize, given = getattr(analyzer or self.analyzer, "summarize", None), copy.deepcopy(state)
        with self.running(f"in summarize() {when}", "A summary can be asked for after any turn; totals may be zero."):
            summary = summarize(given) if summarize else None
        if changed := difference(state, given, "state"):
            raise self.fault("mutation", f"changes the state in summarize(): {changed}. Work on a copy.")
        return self._as_json(summary, "summary", when)

    def outcomes(self, rows: Sequence[Row], when: str, analyzer: Analyzer | None = None) -> list[dict[str, Any]]:
        """For each row: the value, the state that follows, what is shared, and the summary at that point."""
        given = [copy.deepcopy(row) for row in rows]
        outcomes = []
        for row, met, result in zip(rows, given, self.step(list(given), when, analyzer), strict=True):
            for name in ("state", "results", "shared"):
                if changed := difference(getattr(row, name), getattr(met, name), f"row.{name}"):
                    cure = "Leave the row as it is, and give a new state: Result(value, state={**row.state, ...})."
                    raise self.fault("mutation", f"changes row.{name} in place {when}: {changed}. {cure}")
            self.check_state(result.state, when)
            state = copy.deepcopy(row.state if result.state is None or row.turn.partial else result.state)
            with self.running(f"when what it shares was copied {when}", "Share data, not files, locks or models."):
                shared = copy.deepcopy(result.shared)
            summary = self.summary(state, when, analyzer)
            outcomes.append({"value": result.value, "state": state, "shared": shared, "summary": summary})
        return outcomes

    def follow(self, rows: Sequence[Row], about: Sequence[str]) -> list[Step]:
        """Runs one session, a turn at a time."""
        steps, state = [], self.initial_state
        for row, what in zip(rows, about, strict=True):
            row = replace(row, state=state)
            (outcome,) = self.outcomes([row], f"on {what}")
            steps.append(Step(row, what, outcome))
            state = outcome["state"]
        return steps
