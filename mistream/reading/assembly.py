"""Assembles a live service's segments into turns, which equal those of the finished transcript."""

import bisect
import itertools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

from mistream.contract import Turn
from mistream.reading.contract import Pause, Segment
from mistream.reading.joining import merged, runs

_Place = tuple[tuple[float, ...], int]  # a segment's order, and its number among those that came


@dataclass(frozen=True)
class Change:
    """What the turns' consumer has to learn. A turn's id is its position."""

    settled: dict[int, Turn]  # by position: new turns, and earlier ones whose speaker or text has changed
    partial: list[Turn]
    before: int  # how many turns had been settled. There are fewer now if a correction of speaker has joined some.


class Assembly:
    """A turn is settled by a pause or by the next speaker. If its speaker goes on after a pause, it is revised."""

    def __init__(self, session: str) -> None:
        self.session = session
        self.settled: list[Turn] = []
        self._placed: dict[Hashable, tuple[_Place, bool]] = {}  # with whether the segment was final
        self._interim: dict[Hashable, Segment] = {}
        self._places: list[_Place] = []  # of the pieces
        self._pieces: list[Turn] = []
        self.turns: list[Turn] = []
        self._starts: list[int] = []  # of the turns, among the pieces
        self._stale = 0  # the first turn that may differ from the settled one
        self._paused = False
        self._shown: list[Turn] = []

    @property
    def is_open(self) -> bool:
        """Whether there is speech that no settled turn holds."""
        return bool(self._interim) or self._stale < len(self.turns)

    def take(self, heard: Iterable[Segment | Pause]) -> Change:
        for item in heard:
            if isinstance(item, Pause):
                self._paused = True
            elif item.final or (item.key in self._placed and not self._placed[item.key][1]):
                self._interim.pop(item.key, None)
                self._place(item)
            elif item.key not in self._placed:
                self._interim[item.key] = item
        return self._change()

    def close(self) -> Change:
        """Settles everything, even words that the service has not confirmed: it may still correct them."""
        for segment in self._interim.values():
            self._place(segment)
        self._interim.clear()
        return self.take([Pause()])

    def _spoken(self, segment: Segment) -> list[Turn]:
        return [replace(piece, session=self.session) for piece in segment.pieces if piece.text]

    def _place(self, segment: Segment) -> None:
        place, was_final = self._placed.get(segment.key, ((segment.order, len(self._placed)), False))
        self._placed[segment.key] = (place, segment.final)
        low, high = bisect.bisect_left(self._places, place), bisect.bisect_right(self._places, place)
        pieces = self._spoken(segment)
        if pieces == self._pieces[low:high]:
            return
        if high == len(self._pieces) and not was_final:  # new speech, not a correction
            self._paused = False
        self._pieces[low:high], self._places[low:high] = pieces, [place] * len(pieces)
        first = max(bisect.bisect_left(self._starts, low) - 1, 0)
        start = self._starts[first] if self._starts else 0
        del self.turns[first:], self._starts[first:]
        for run in runs(self._pieces[start:]):
            self._starts.append(start)
            self.turns.append(replace(merged(run), id=len(self.turns)))
            start += len(run)
        self._stale = min(self._stale, first)

    def _in_progress(self) -> list[Turn]:
        """The last turn and those after it, with the interim results added."""
        last = self.turns[-1:]
        pending = []
        for segment in sorted(self._interim.values(), key=lambda segment: segment.order):
            pieces = self._spoken(segment)
            # Some services name the speaker only in the final result. The last speaker would be a guess.
            pending += pieces if any(piece.speaker for piece in pieces) or not pieces else [merged(pieces)]
        numbers = itertools.count(len(self.turns) - len(last))
        return [replace(merged(run), id=next(numbers)) for run in runs([*last, *pending])]

    def _change(self) -> Change:
        going, before = self._in_progress(), len(self.settled)
        answered = len(going) > 1 and going[1].role is None  # A known speaker has begun the next turn.
        closed = self._paused or answered or before > len(self.turns)
        done = len(self.turns) if closed else max(len(self.turns) - 1, 0)
        changed = {}
        for place in range(self._stale, done):
            if self.settled[place : place + 1] != [turn := self.turns[place]]:
                self.settled[place : place + 1] = [turn]
                changed[place] = turn
        del self.settled[len(self.turns) :]
        self._stale = max(self._stale, done)
        shown, self._shown = self._shown, going
        partial = [replace(turn, partial=True) for turn in going if turn not in (*shown, *self.settled[-2:])]
        return Change(changed, partial, before)
