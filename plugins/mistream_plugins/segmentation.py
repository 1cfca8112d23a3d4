"""Cuts a turn's tokens into pieces that the encoder can read, and into utterances."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray


def pieces(count: int, size: int) -> Iterator[tuple[slice, slice]]:
    """Overlapping pieces that cover `count` tokens: the tokens that each reads, and the part of its output to keep.

    The overlap gives the tokens beside a cut some context on both sides.
    """
    margin, kept = size // 8, 0
    while kept < count:
        start = max(0, kept - margin)
        stop = min(count, start + size)
        keep_to = stop if stop == count else stop - margin
        yield slice(start, stop), slice(kept - start, keep_to - start)
        kept = keep_to


def utterance_starts(logits: NDArray[np.float32]) -> list[int]:
    """The first token, and each token whose boundary logit is positive. Of two neighbours the likelier wins."""
    starts = [0]
    for token in (logits > 0).nonzero()[0].tolist():
        if token > starts[-1] + 1:
            starts.append(token)
        elif starts[-1] and logits[token] > logits[starts[-1]]:
            starts[-1] = token
    return starts
