"""Lines up two coders' sessions and turns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from mistream.coding import normalize
from mistream.contract import Problem, Record, Turn
from mistream.errors import InputError
from mistream.wire import check_record

_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Paired:
    """A session's turns, with each side's canonical codes. `second` is None for the model."""

    first: Sequence[Turn]
    second: Sequence[Turn] | None = None


def sessions_of(records: Iterable[Record]) -> tuple[dict[str, list[Turn]], list[Problem]]:
    """Each session's final turns. One with an unknown code is a problem, and is kept as not coded."""
    sessions: dict[str, dict[object, Turn]] = {}
    problems = []
    for place, record in enumerate(records):
        if isinstance(record, Problem):
            problems.append(record)
        elif isinstance(record, Turn) and not record.partial:
            if isinstance(refused := check_record(replace(record, codes=None)), Problem):
                problems.append(refused)
                continue
            codes = None
            try:
                codes = None if record.codes is None else normalize(record.codes)
            except InputError as error:
                problems.append(Problem(str(error), record.line))
            key = (place,) if record.id is None else record.id
            sessions.setdefault(record.session, {})[key] = replace(record, codes=codes, id=None)
    return {name: list(turns.values()) for name, turns in sessions.items()}, problems


def _alike(one: Turn, other: Turn) -> bool:
    """Coders put typing errors right as they go, so half of the words in common are enough."""
    first, second = (set(_WORD.findall(turn.text.casefold())) for turn in (one, other))
    return one.role == other.role and 2 * len(first & second) >= min(len(first), len(second))


def _mismatch(first: Sequence[Turn], second: Sequence[Turn]) -> str | None:
    if len(first) != len(second):
        return f"one coder has {len(first)} turns and the other {len(second)}"
    places = (place for place, pair in enumerate(zip(first, second, strict=True), 1) if not _alike(*pair))
    return next((f"turn {place} is not the same turn for both coders" for place in places), None)


def paired(
    first: Mapping[str, Sequence[Turn]], second: Mapping[str, Sequence[Turn]] | None
) -> tuple[list[Paired], list[str]]:
    """The sessions that can be compared, and why the others cannot. Sessions pair by name, unless each side has one."""
    faults = {}
    if second is not None and len(first) == len(second) == 1:
        second = dict(zip(first, second.values(), strict=True))
    for name in {**first, **(second or {})}:
        if second is not None and not (name in first and name in second):
            faults[name] = "only one coder has a session of this name"
        elif not any(turn.codes for turn in first[name]):
            faults[name] = "it has no codes; name their column with --codes-column"
        elif second is not None and not any(turn.codes for turn in second[name]):
            faults[name] = "it has no codes from the second coder; name their column with --against-column"
        elif second is not None and (fault := _mismatch(first[name], second[name])):
            faults[name] = fault
    pairs = [Paired(first[name], second[name] if second else None) for name in first if name not in faults]
    return pairs, [f"session {name} is left out: {fault}" for name, fault in faults.items()]
