"""Cuts sessions down to a stretch of time, given or drawn at random, as trials sample them."""

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass

from mistream.contract import Problem, Record, Turn
from mistream.scores import clock

Span = tuple[float, float]


@dataclass(frozen=True)
class Segment:
    """A turn is in a segment when it starts at or after the segment's start and before its end. In seconds."""

    start: float = -math.inf
    end: float = math.inf
    sample: float | None = None  # the length of a stretch to draw between them
    seed: int = 0

    def _span(self, session: str, first: float, last: float) -> Span:
        start, end = max(self.start, first), min(self.end, last)
        if self.sample is None or end - start <= self.sample:
            return self.start, self.end
        # Seeded by the name too, so that a session's draw is its own, whichever others are analysed with it.
        start += math.floor(random.Random(f"{self.seed} {session}").random() * (end - start - self.sample))
        return start, start + self.sample

    def cut(self, records: Iterable[Record]) -> tuple[list[Record], dict[str, Span]]:
        """The records within the segment, and each session's span. A session left with no turn gives a `Problem`."""
        records = list(records)
        times: dict[str, list[float]] = {}
        for turn in (record for record in records if isinstance(record, Turn)):
            times.setdefault(turn.session, []).extend(
                [] if turn.start is None else [turn.start, turn.end or turn.start]
            )
        extents = {name: (min(found), max(found)) for name, found in times.items() if found}
        spans = {name: self._span(name, *extent) for name, extent in extents.items()}
        latest = {name: first for name, (first, _) in extents.items()}
        kept: list[Record] = []
        heard = set()
        for record in records:
            if isinstance(record, Turn) and record.session in spans:
                if record.start is not None:  # A turn with no time goes with the one before it.
                    latest[record.session] = record.start
                if spans[record.session][0] <= latest[record.session] < spans[record.session][1]:
                    heard.add(record.session)
                    kept.append(record)
            elif isinstance(record, Problem) or record.session in heard or record.session not in times:
                kept.append(record)
        kept += [Problem(_nothing(name, extents.get(name)), session=name) for name in times if name not in heard]
        return kept, {name: _finite(spans[name], extents[name]) for name in heard}


def _finite(span: Span, extent: Span) -> Span:
    return span[0] if math.isfinite(span[0]) else extent[0], min(span[1], extent[1])


def _nothing(session: str, extent: Span | None) -> str:
    if extent is None:
        return f"session {session} has no times, so no segment can be cut from it"
    return f"no turn of session {session} starts in the segment; it runs from {clock(extent[0])} to {clock(extent[1])}"
