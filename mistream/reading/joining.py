"""Joins one speaker's consecutive pieces of speech into a turn."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from mistream.contract import Turn
from mistream.roles import label_key

UNKNOWN = "unknown"  # the speaker of what is said before the first label


def runs(pieces: Iterable[Turn]) -> Iterator[list[Turn]]:
    """The pieces of each turn. A piece with neither speaker nor role goes on from the one before."""
    run: list[Turn] = []
    for piece in pieces:
        if run and _starts_turn(piece, run[0]):
            yield run
            run = []
        run.append(piece)
    if run:
        yield run


def _starts_turn(piece: Turn, first: Turn) -> bool:
    if piece.session != first.session or piece.id not in (None, first.id):
        return True
    labels = ((piece.speaker, first.speaker), (piece.role, first.role))
    return any(new not in (None, old) and label_key(new or "") != label_key(old or "") for new, old in labels)


def merged(run: list[Turn]) -> Turn:
    first = run[0]
    if first.speaker is None and first.role is None:
        first = replace(first, speaker=UNKNOWN, role="other")
    if len(run) == 1:
        return first
    coded = [piece.codes for piece in run if piece.codes is not None]
    return replace(
        first,
        text=" ".join(piece.text for piece in run if piece.text),
        start=min((piece.start for piece in run if piece.start is not None), default=None),
        end=max((piece.end for piece in run if piece.end is not None), default=None),
        codes=tuple(code for codes in coded for code in codes) if coded else None,
    )


def join_turns(pieces: Iterable[Turn]) -> list[Turn]:
    """Turns from words, cues or rows. Pieces with different ids stay apart."""
    return [merged(run) for run in runs(pieces)]
