"""Cuts a file into parcels of whole sessions, and puts their events back in the file's order.

A score's last digit can depend on the turns that share its batch. So a local run analyses the very parcels that a
cluster's workers would get, and the two agree byte for byte.
"""

import itertools
import pickle
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from mistream.archive.companies import Member, companies, shared_out
from mistream.contract import Event, Record
from mistream.errors import MistreamError

if TYPE_CHECKING:
    from mistream.engine import Engine

PARCEL_RECORDS = 2048  # unless one session has more
_BLOCK_REPLIES = 16  # Each parcel of an interleaved file has one block unpacked at a time.

Replies = Iterator[list[Event]]
"""Each record's events, and then those that end each session left open."""


class RunnerError(MistreamError):
    """No more parcels can be analysed, of any file."""


@dataclass(frozen=True)
class Parcel:
    records: Sequence[Record]
    unbroken: bool  # no other parcel's record comes between its own


class Runner(Protocol):
    @property
    def on_cuda(self) -> bool:
        """There the last digits vary in any case, so short files share a parcel."""

    @property
    def parcel_records(self) -> float:
        """How many records make a parcel."""

    @property
    def ahead(self) -> int:
        """How many parcels to start before they are needed."""

    def start(self, parcel: Parcel) -> Callable[[], Replies]:
        """Gives a function that waits for the parcel's replies."""


def replies(engine: Engine, records: Iterable[Record]) -> Replies:
    engine = engine.twin()
    yield from engine.replies(records)
    for session in list(engine.sessions):
        yield engine.end(session)


def pack(items: Iterable[object]) -> list[bytes]:
    """Compressed blocks. They pass only within one process, or between those of a cluster, which runs on pickle."""
    rest = iter(items)
    blocks = iter(lambda: list(itertools.islice(rest, _BLOCK_REPLIES)), [])
    return [zlib.compress(pickle.dumps(block), 1) for block in blocks]


def unpack(blocks: Iterable[bytes]) -> Iterator[Any]:
    for block in blocks:
        yield from pickle.loads(zlib.decompress(block))


def _cut(records: Sequence[Record], size: float) -> tuple[list[int], list[Parcel]]:
    """The number of each record's parcel, and the parcels, which are numbered as they first appear."""
    numbers: dict[str, int] = {}
    number = filled = 0
    for session, count in Counter(str(record.session) for record in records).items():
        if filled and filled + count > size:
            number, filled = number + 1, 0
        numbers[session], filled = number, filled + count
    route = [numbers[str(record.session)] for record in records]
    contents: list[list[Record]] = [[] for _ in range(number + 1)]
    for place, record in zip(route, records, strict=True):
        contents[place].append(record)
    stretches = Counter(place for place, _ in itertools.groupby(route))
    return route, [Parcel(content, stretches[place] <= 1) for place, content in enumerate(contents)]


def _merged(route: list[int], waits: Iterator[Callable[[], Replies]]) -> Iterator[Event]:
    """What one engine gives for the whole file: each record's events, then the summaries as their sessions opened."""
    left = Counter(route)
    begun: list[Replies] = []
    opened: dict[str, None] = {}
    endings: dict[str, bytes] = {}
    for number in route:
        if number == len(begun):
            begun.append(next(waits)())
        for event in next(begun[number]):
            if event["type"] == "turn" and not event.get("partial"):
                opened[event["session"]] = None
            elif event["type"] == "summary":
                del opened[event["session"]]
            yield event
        left[number] -= 1
        if not left[number]:
            endings.update((ending[0]["session"], pickle.dumps(ending)) for ending in begun[number])
    for session in opened:
        yield from pickle.loads(endings.pop(session))


def _ahead[Item](items: Iterable[Item], runner: Runner) -> Iterator[Item]:
    waiting: deque[Item] = deque()
    for item in items:
        waiting.append(item)
        while len(waiting) > runner.ahead:
            yield waiting.popleft()
    yield from waiting


def analysed[Label](
    files: Iterable[tuple[Label, Sequence[Record]]], runner: Runner, max_sessions: int = PARCEL_RECORDS
) -> Iterator[tuple[Label, int, Iterator[Event]]]:
    """For each file in turn, its label, its number of records and its events. Files are read as they are needed."""

    def started() -> Iterator[tuple[tuple[int, list[Member[Label]], list[int]], Callable[[], Replies]]]:
        shared = int(min(PARCEL_RECORDS, runner.parcel_records, max_sessions)) if runner.on_cuda else 0
        for number, (members, records) in enumerate(companies(files, shared)):
            route, parcels = _cut(records, runner.parcel_records)
            for parcel in parcels:
                yield (number, members, route), runner.start(parcel)

    for (_, members, route), group in itertools.groupby(_ahead(started(), runner), lambda pair: pair[0]):
        waits = (wait for _, wait in group)
        shares = shared_out(members, next(waits)()) if members[1:] else [_merged(route, waits)]
        for member, events in zip(members, shares, strict=True):
            yield member.label, member.count, events
