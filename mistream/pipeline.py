"""Runs the analyzers over a chunk of turns, in order, keeping each one's failure to itself."""

import copy
import dataclasses
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from mistream.blame import AnalyzerError, ContractError, blamed, place_of
from mistream.config import checked
from mistream.contract import Analyzer, AnalyzerSpec, Context, Row, State, Turn
from mistream.errors import UsageError
from mistream.failures import PREFIX, count_turn, is_off, switched_off
from mistream.guard import Guarded
from mistream.printing import prints_to_stderr
from mistream.registry import Choice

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
    failures: dict[str, str] = field(default_factory=dict)  # their causes, by analyzer


class Timing(NamedTuple):
    """An analyzer's work so far. Partial turns and those replayed for a revision count too."""

    turns: int
    seconds: float  # summed over threads


def _cause(error: BaseException) -> str:
    # The exception's own message is left out, because it may quote speech.
    return str(error) if isinstance(error, ContractError) else f"{type(error).__name__}{place_of(error)}"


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


def _stretches(jobs: Sequence[Job], size: int) -> list[list[Job]]:
    """Runs of whole waves, of about `size` jobs. So the number of threads changes no batch, and no last digit."""
    stretches: list[list[Job]] = []
    for wave in _waves(jobs):
        if not stretches or len(stretches[-1]) + len(wave) > size:
            stretches.append([])
        stretches[-1] += wave
    return stretches


def _parts(jobs: Sequence[Job], size: int) -> list[Sequence[Job]]:
    return [jobs[start : start + size] for start in range(0, len(jobs), size)]


def _step(name: str, analyzer: Analyzer, jobs: Sequence[Job]) -> None:
    try:
        results = analyzer.step([Row(j.turn, j.states.get(name), j.index, j.results, j.shared) for j in jobs])
        if len(results) != len(jobs):
            raise ContractError("it must give one result for each row")
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if len(jobs) == 1:
            jobs[0].failures[name] = _cause(error)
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


def _tally(name: str, jobs: Sequence[Job]) -> None:
    """A stateless analyzer has met the whole chunk by now, so what it gave after being switched off is dropped."""
    for job in jobs:
        if job.before is not None and PREFIX + name in job.states:
            job.before[PREFIX + name] = job.states[PREFIX + name]
        if is_off(name, job.states):
            for outcomes in (job.results, job.shared, job.failures):
                outcomes.pop(name, None)
        elif not job.turn.partial and (name in job.shared or name in job.failures):
            count_turn(name, job.states, job.failures.get(name))
            if is_off(name, job.states):
                job.failures[name] += "; it keeps failing, so it is switched off for this session"


class Pipeline:
    def __init__(
        self, choice: Choice, bundle: Bundle, runtime: Runtime, options: Mapping[str, Mapping[str, Any]]
    ) -> None:
        self.specs, self._third_party = choice.specs, choice.third_party
        self._threads = runtime.threads
        self._cores = threading.Semaphore(runtime.threads)  # shared by the chunks that run at once
        self.interrupted = False  # while True, the chunks under way in any thread raise KeyboardInterrupt
        self._analyzers: dict[str, Analyzer] = {}
        self.initial_states: dict[str, State] = {}
        for spec in self.specs:
            try:
                with blamed(f"analyzer {spec.name} failed to start"):
                    self._start(spec, bundle, runtime, options.get(spec.name, {}))
            except UsageError as error:
                raise AnalyzerError(spec.name, str(error)) from error.__cause__
        self.state_versions = {s.name: s.state_version for s in self.specs if s.name in self.initial_states}
        self._work = {spec.name: (0, 0.0) for spec in self.specs}
        self._work_lock = threading.Lock()

    def _start(self, spec: AnalyzerSpec, bundle: Bundle, runtime: Runtime, options: Mapping[str, Any]) -> None:
        if spec.name in self._third_party:
            with prints_to_stderr:
                analyzer = spec.build(Context(bundle, runtime, _options(spec, options)))
            if not all(callable(getattr(analyzer, method, None)) for method in ("initial_state", "step")):
                raise ContractError("its builder must give an object with initial_state() and step(rows)")
            analyzer = Guarded(analyzer, spec.requires)
        else:
            analyzer = spec.build(Context(bundle, runtime, _options(spec, options)))
        self._analyzers[spec.name] = analyzer
        if (state := analyzer.initial_state()) is not None:
            self.initial_states[spec.name] = state

    @property
    def timings(self) -> dict[str, Timing]:
        return {name: Timing(*work) for name, work in self._work.items()}

    def only(self, name: str) -> Pipeline:
        """One analyzer without those that it requires, for turns on which it reads none of their results."""
        alone = copy.copy(self)
        alone.specs = [dataclasses.replace(spec, requires=()) for spec in self.specs if spec.name == name]
        alone._analyzers = {name: self._analyzers[name]}
        return alone

    def run(self, jobs: Sequence[Job]) -> None:
        """With threads to spare, the concurrent analyzers work ahead of the others, a part of the chunk each."""
        size = min(_MOST_PART, len(jobs) // (2 * self._threads))
        if self._threads == 1 or size < _LEAST_PART:
            self._run(self.specs, jobs)
            return
        # A third party's failures are counted in the order of the turns.
        ahead = [spec for spec in self.specs if spec.concurrent and spec.name not in self._third_party]
        behind = [spec for spec in self.specs if spec not in ahead]

        def work_ahead(part: Sequence[Job]) -> None:
            with self._cores:
                self._run(ahead, part)

        pool = ThreadPoolExecutor(self._threads)
        try:
            stretches = _stretches(jobs, size)
            started = [pool.map(work_ahead, _parts(stretch, size)) for stretch in stretches]
            for stretch, work in zip(stretches, started, strict=True):
                list(work)
                self._run(behind, stretch)
        finally:
            pool.shutdown(cancel_futures=True)

    def _run(self, specs: Sequence[AnalyzerSpec], jobs: Sequence[Job]) -> None:
        waves = _waves(jobs)
        for spec in specs:
            name, requires = spec.name, {*spec.requires}
            stateful, third_party = name in self.initial_states, name in self._third_party
            for wave in waves if stateful else [jobs]:
                ready = []
                for job in wave:
                    if stateful and job.before is not None:
                        job.before[name] = job.states[name]
                    if job.shared.keys() >= requires and not (third_party and is_off(name, job.states)):
                        ready.append(job)
                if ready:
                    self._timed_step(name, ready)
                if third_party:
                    _tally(name, wave)

    def _timed_step(self, name: str, jobs: Sequence[Job]) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        began = time.perf_counter()
        _step(name, self._analyzers[name], jobs)
        spent = time.perf_counter() - began
        with self._work_lock:
            turns, seconds = self._work[name]
            self._work[name] = turns + len(jobs), seconds + spent

    def carry_over(self, states: dict[str, State]) -> None:
        """Fits states that an earlier model left to this one. Only the analyzers with a model of their own need it."""
        for name, analyzer in self._analyzers.items():
            if carry_over := getattr(analyzer, "carry_over", None):
                states[name] = carry_over(states[name])

    def summarize(self, states: Mapping[str, State]) -> tuple[dict[str, Any], dict[str, str], dict[str, str]]:
        """The summaries, the failures, and the analyzers that are switched off, whose totals would be short."""
        results, failures = {}, {}
        off = switched_off(self.specs, states) if self._third_party else {}
        for name, analyzer in self._analyzers.items():
            summarize = None if name in off else getattr(analyzer, "summarize", None)
            try:
                if summarize and (summary := summarize(states.get(name))) is not None:
                    results[name] = summary
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                failures[name] = _cause(error)
        return results, failures, off
