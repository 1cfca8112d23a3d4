"""Runs the analyzers over a chunk of turns, in order, keeping each one's failure to itself."""

import dataclasses
import traceback
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mistream.config import checked
from mistream.contract import Analyzer, AnalyzerSpec, Context, Row, State, Turn
from mistream.errors import MistreamError, UsageError
from mistream.guard import ContractError

if TYPE_CHECKING:
    from mistream.bundle import Bundle
    from mistream.runtime import Runtime

_LEAST_PART, _MOST_PART = 8, 192  # turns given to a thread at once


@dataclass(slots=True)
class Job:
    """A turn on its way through the analyzers."""

    turn: Turn
    index: int
    states: dict[str, State]  # its session's, which the job updates unless the turn is partial
    before: dict[str, State] | None = None  # if given, is filled with the states as the turn met them
    results: dict[str, Any] = field(default_factory=dict)
    shared: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


def _failure(name: str, error: BaseException) -> str:
    if isinstance(error, ContractError):
        return f"analyzer {name} failed: {error}"
    # The exception's own message is left out, because it may quote speech.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"analyzer {name} failed: {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


def _options(spec: AnalyzerSpec, given: Mapping[str, Any]) -> Any:
    known = [option.name for option in dataclasses.fields(spec.options)] if spec.options else []
    if unknown := given.keys() - known:
        raise UsageError(f"{spec.name} has no option {min(unknown)}; it has {', '.join(known) or 'none'}")
    return checked(given, spec.options, f"options of {spec.name}") if spec.options else None


def _waves(jobs: Sequence[Job]) -> list[list[Job]]:
    """The first job of each session, then the second of each, and so on."""
    waves: list[list[Job]] = []
    depths: dict[int, int] = {}
    for job in jobs:
        depth = depths[id(job.states)] = depths.get(id(job.states), -1) + 1
        if depth == len(waves):
            waves.append([])
        waves[depth].append(job)
    return waves


def _step(name: str, analyzer: Analyzer, jobs: Sequence[Job]) -> None:
    try:
        results = analyzer.step([Row(j.turn, j.states.get(name), j.index, j.results, j.shared) for j in jobs])
        if len(results) != len(jobs):
            raise ContractError("it must give one result for each row")
    except (Exception, SystemExit) as error:
        if len(jobs) == 1:
            jobs[0].failures[name] = _failure(name, error)
        else:  # Analyzers are pure, so the rows can be tried again to find those at fault.
            for job in jobs:
                _step(name, analyzer, [job])
        return
    for job, result in zip(jobs, results, strict=True):
        if result.value is not None:
            job.results[name] = result.value
        job.shared[name] = result.value if result.shared is None else result.shared
        if result.state is not None and name in job.states and not job.turn.partial:
            job.states[name] = result.state


class Pipeline:
    def __init__(
        self,
        specs: Sequence[AnalyzerSpec],
        bundle: "Bundle",
        runtime: "Runtime",
        options: Mapping[str, Mapping[str, Any]],
    ) -> None:
        self.specs = specs
        self._threads = runtime.threads
        self._analyzers: dict[str, Analyzer] = {}
        self.initial_states: dict[str, State] = {}
        for spec in specs:
            context = Context(bundle, runtime, _options(spec, options.get(spec.name, {})))
            try:
                analyzer = self._analyzers[spec.name] = spec.build(context)
                if (state := analyzer.initial_state()) is not None:
                    self.initial_states[spec.name] = state
            except MistreamError:
                raise
            except Exception as error:
                raise UsageError(f"analyzer {spec.name} failed to start: {error!r}") from error
        self.state_versions = {spec.name: spec.state_version for spec in specs if spec.name in self.initial_states}

    def run(self, jobs: Sequence[Job]) -> None:
        """With threads to spare, the concurrent analyzers work ahead of the others, a part of the chunk each."""
        size = min(_MOST_PART, len(jobs) // (2 * self._threads))
        if self._threads == 1 or size < _LEAST_PART:
            self._run(self.specs, jobs)
            return
        ahead = [spec for spec in self.specs if spec.concurrent]
        parts = [jobs[start : start + size] for start in range(0, len(jobs), size)]
        with ThreadPoolExecutor(self._threads) as pool:
            for part, _ in zip(parts, pool.map(partial(self._run, ahead), parts), strict=True):
                self._run([spec for spec in self.specs if not spec.concurrent], part)

    def _run(self, specs: Sequence[AnalyzerSpec], jobs: Sequence[Job]) -> None:
        waves = _waves(jobs)
        for spec in specs:
            name, requires = spec.name, {*spec.requires}
            stateful = name in self.initial_states
            for wave in waves if stateful else [jobs]:
                ready = []
                for job in wave:
                    if stateful and job.before is not None:
                        job.before[name] = job.states[name]
                    if job.shared.keys() >= requires:
                        ready.append(job)
                if ready:
                    _step(name, self._analyzers[name], ready)

    def summarize(self, states: Mapping[str, State]) -> tuple[dict[str, Any], dict[str, str]]:
        """Each analyzer's summary, and the failures."""
        results, failures = {}, {}
        for name, analyzer in self._analyzers.items():
            summarize = getattr(analyzer, "summarize", None)
            try:
                if summarize and (summary := summarize(states.get(name))) is not None:
                    results[name] = summary
            except (Exception, SystemExit) as error:
                failures[name] = _failure(name, error)
        return results, failures
