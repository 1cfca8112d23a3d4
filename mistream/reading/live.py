"""Follows a live speech-to-text feed: its messages in, and records with roles out."""

import queue
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from mistream.contract import Problem, Record, Role, Turn
from mistream.errors import InputError
from mistream.reading.assembly import Assembly, Change
from mistream.reading.casting import NO_SPEAKERS
from mistream.reading.contract import Feed, Segment, parse_json
from mistream.reading.joining import UNKNOWN
from mistream.reading.language import LanguageGate
from mistream.reading.names import listed
from mistream.roles import LONE_LETTERS, label_key, live_role
from mistream.session import REACH
from mistream.wire import MAX_RECORD_BYTES

Lines = list[tuple[int, bytes]]
_WAITING_BLOCKS = 16
_FEW = 2  # turns. To revise more, one by one, would report each several times.
_UNATTRIBUTED = 500  # characters with no speaker at the start, after which the service is taken not to name any


@dataclass(frozen=True)
class Retold:
    """A correction that goes beyond revising a few recent turns: it reaches far back, or it joins or parts turns."""

    session: str
    turns: list[Record]  # the whole session, as it now stands
    revisions: list[Record]  # as near as revisions by id can come to it


class _Roles:
    """A service's labels are letters and numbers, so only the user can say what they mean."""

    def __init__(self, named: Mapping[str, Role]) -> None:
        self.named = named
        self.seen: dict[str, Role] = {}
        self.labels: dict[str, str] = {}

    def given(self, turn: Turn) -> Iterator[Record]:
        if turn.role:
            yield turn
            return
        key = label_key(speaker := turn.speaker or "")
        is_new, self.labels[key] = key not in self.labels, speaker
        try:
            # Here C is only the third speaker.
            label = f"speaker {key}" if key in LONE_LETTERS and key not in self.named else speaker
            role = self.seen.get(key) or live_role(label, None, self.named, self.seen)
        except InputError:
            if is_new:
                message = f"cannot tell the role of speaker {speaker[:40]} in a live feed; pass --counselor LABEL"
                yield Problem(message, turn.line, turn.session)
            return
        if not turn.partial:
            self.seen[key] = role
        yield replace(turn, role=role)

    def mismatch(self) -> str | None:
        if len(self.labels) < 2 or not self.named or not self.named.keys().isdisjoint(self.labels):
            return None
        return (
            f"no speaker was labelled {listed(self.named)}, so the roles are wrong; "
            f"pass --counselor with one of {listed(self.labels.values())}"
        )


class LiveFeed:
    """One conversation. A turn is closed once no speech has come for `idle` seconds."""

    def __init__(self, feed: Feed, session: str, named: Mapping[str, Role], idle: float) -> None:
        self._feed = feed
        self._session = session
        self._idle = idle
        self._roles = _Roles(named)
        self._gate = LanguageGate()
        self._assembly = Assembly(session)
        self._spoke_at = time.monotonic()

    def follow(self, blocks: Iterable[Lines]) -> Iterator[list[Record | Retold]]:
        waiting: queue.Queue[Lines | OSError | None] = queue.Queue(_WAITING_BLOCKS)
        # A thread, since Windows cannot wait on a pipe with a timeout.
        threading.Thread(target=_pump, args=(blocks, waiting), daemon=True).start()
        while True:
            left = max(self._spoke_at + self._idle - time.monotonic(), 0)
            try:
                lines = waiting.get(timeout=left if self._assembly.is_open else None)
            except queue.Empty:
                yield self._records(self._assembly.close(), None)
                continue
            if isinstance(lines, OSError):
                raise lines
            if lines is None:
                break
            for line, data in lines:
                yield self._message(line, data)
                if fault := self._hopeless(_UNATTRIBUTED):
                    yield [Problem(fault, line, self._session)]
                    return
        yield self._records(self._assembly.close(), None)
        if fault := self._hopeless(0) or self._roles.mismatch():
            yield [Problem(fault, None, self._session)]

    def _hopeless(self, characters: int) -> str | None:
        turns = self._assembly.turns
        unattributed = len(turns) == 1 and turns[0].speaker == UNKNOWN and len(turns[0].text) > characters
        return f"the feed {NO_SPEAKERS}" if unattributed else None

    def _message(self, line: int, data: bytes) -> list[Record | Retold]:
        try:
            if len(data) > MAX_RECORD_BYTES:
                raise InputError(f"the message is larger than the limit of {MAX_RECORD_BYTES >> 20} MB")
            heard = list(self._feed.take(parse_json(data)))
        except InputError as error:
            return [Problem(str(error), line, self._session)]
        if any(isinstance(item, Segment) and any(piece.text for piece in item.pieces) for item in heard):
            self._spoke_at = time.monotonic()
        return self._records(self._assembly.take(heard), line)

    def _with_roles(self, turns: Iterable[Turn], line: int | None) -> list[Record]:
        records = (record for turn in turns for record in self._roles.given(replace(turn, line=line)))
        return [self._gate.check(record) for record in records]

    def _records(self, change: Change, line: int | None) -> list[Record | Retold]:
        count = len(self._assembly.settled)
        reach, revised = change.before - REACH, [place for place in change.settled if place < change.before]
        if count >= change.before and len(revised) <= _FEW and min(revised, default=count) >= reach:
            return [*self._with_roles([*change.settled.values(), *change.partial], line)]
        self._roles.seen.clear()
        turns = self._with_roles(self._assembly.settled, line)
        revisions = self._with_roles((turn for place, turn in change.settled.items() if place >= reach), line)
        # A revision cannot remove a turn, but it can empty one.
        gone = range(max(count, reach), change.before)
        revisions += [Turn("", speaker=UNKNOWN, role="other", session=self._session, id=place) for place in gone]
        if min(revised, default=count) < reach:
            message = f"a correction reaches back more than {REACH} turns, and the older turns stay as they were"
            revisions.append(Problem(message, line, self._session))
        return [Retold(self._session, turns, revisions), *self._with_roles(change.partial, line)]


def _pump(blocks: Iterable[Lines], waiting: queue.Queue[Lines | OSError | None]) -> None:
    try:
        for lines in blocks:
            waiting.put(lines)
        waiting.put(None)
    except OSError as error:
        waiting.put(error)
