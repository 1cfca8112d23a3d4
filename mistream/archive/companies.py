"""Lets short files share a parcel. A GPU needs wide batches, and one session alone gives the heads a turn at a time."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from mistream.contract import Event, Record


@dataclass(frozen=True)
class Member[Label]:
    """A file in a company."""

    label: Label
    count: int  # of its records
    sessions: frozenset[str]


def companies[Label](
    files: Iterable[tuple[Label, Sequence[Record]]], size: int
) -> Iterator[tuple[list[Member[Label]], list[Record]]]:
    """Runs of files with at most `size` records and no session's name in common, and their records. Others go alone."""
    members: list[Member[Label]] = []
    joined: list[Record] = []
    names: set[str] = set()
    for label, records in files:
        sessions = frozenset(record.session for record in records if record.session is not None)
        if members and (len(joined) + len(records) > size or not names.isdisjoint(sessions)):
            yield members, joined
            members, joined, names = [], [], set()
        members.append(Member(label, len(records), sessions))
        joined += records
        names |= sessions
        if len(joined) >= size:
            yield members, joined
            members, joined, names = [], [], set()
    if members:
        yield members, joined


def shared_out[Label](members: Sequence[Member[Label]], replies: Iterator[list[Event]]) -> list[Iterator[Event]]:
    """Each file's events, from the replies to the parcel that they shared."""
    shares = [list(itertools.islice(replies, member.count)) for member in members]
    owners = {name: share for member, share in zip(members, shares, strict=True) for name in member.sessions}
    for ending in replies:
        owners[ending[0]["session"]].append(ending)
    return [itertools.chain.from_iterable(share) for share in shares]
