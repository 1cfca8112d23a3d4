"""What programs and plugins are written against: records, rows, results and analyzers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol

import pluggy

if TYPE_CHECKING:
    from mistream.bundle import Bundle
    from mistream.runtime import Runtime

hookimpl = pluggy.HookimplMarker("mistream")

Role = Literal["counselor", "client", "other"]
Event = dict[str, Any]
State = Any
"""JSON scalars, lists, dicts with string keys, and numpy arrays. Its size must not grow with the session."""
DEFAULT_SESSION = "default"


@dataclass(frozen=True, slots=True)
class Turn:
    """One speaker's turn. It needs `speaker` or `role`; an analyzer always gets both, with a canonical role."""

    text: str
    _: KW_ONLY
    speaker: str | None = None
    role: str | None = None
    session: str = DEFAULT_SESSION
    start: float | None = None  # seconds
    end: float | None = None
    id: str | int | None = None
    partial: bool = False
    codes: tuple[str, ...] | None = None  # people's codes, which replace the model's in everything counted
    line: int | None = field(default=None, compare=False)  # where it was read, for error events


@dataclass(frozen=True, slots=True)
class End:
    """Ends a session, which gives its summary."""

    session: str = DEFAULT_SESSION
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Problem:
    """Stands in for input that could not be read. The engine reports it in its place among the events."""

    message: str
    line: int | None = None
    session: str | None = None


Record = Turn | End | Problem


@dataclass(slots=True)
class Row:
    """A turn as one analyzer meets it. `results` and `shared` hold what the analyzers it requires gave, by name."""

    turn: Turn
    state: State
    index: int
    results: Mapping[str, Any]
    shared: Mapping[str, Any]


@dataclass(slots=True)
class Result:
    value: Any = None  # JSON for the event; None leaves the analyzer out of it
    state: State = None  # None keeps the state as it was
    shared: Any = None  # any object, for the analyzers that require this one; None shares `value`


class Analyzer(Protocol):
    """A pure function of rows. It may also have `summarize(state)`, which gives its part of the summary."""

    def initial_state(self) -> State:
        """None makes the analyzer stateless: it then gets whole chunks, not at most one row of each session."""

    def step(self, rows: Sequence[Row]) -> Sequence[Result]:
        """One result for each row."""


@dataclass(frozen=True)
class Context:
    """What an analyzer is built from."""

    bundle: Bundle
    runtime: Runtime
    options: Any  # an instance of the spec's `options`, filled from the configuration


@dataclass(frozen=True)
class AnalyzerSpec:
    name: str
    build: Callable[[Context], Analyzer]
    _: KW_ONLY
    requires: Sequence[str] = ()
    state_version: int = 1  # raise it when old snapshots of the state no longer fit
    options: type | None = None  # a dataclass
    default: bool = True  # False: runs only when enabled or required by name
    concurrent: bool = False  # it is stateless, requires nothing, and may run on several threads at once


@dataclass(frozen=True)
class _PerTurn:
    function: Callable[[Row], Result]
    state: State
    summarize: Callable[[State], Any] | None

    def initial_state(self) -> State:
        return self.state

    def step(self, rows: Sequence[Row]) -> list[Result]:
        return [self.function(row) for row in rows]


def per_turn(
    name: str,
    *,
    state: State = None,
    requires: Sequence[str] = (),
    state_version: int = 1,
    summarize: Callable[[State], Any] | None = None,
) -> Callable[[Callable[[Row], Result]], AnalyzerSpec]:
    """Makes an analyzer of a function from one row to its result."""

    def spec(function: Callable[[Row], Result]) -> AnalyzerSpec:
        analyzer = _PerTurn(function, state, summarize)
        return AnalyzerSpec(name, lambda _: analyzer, requires=requires, state_version=state_version)

    return spec
