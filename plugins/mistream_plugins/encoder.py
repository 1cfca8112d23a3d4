"""The shared encoder: reads each turn once, and cuts it into utterances with a vector each."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from mistream import AnalyzerSpec, Context, Result, Row, hookimpl
from mistream_plugins.batching import same_size
from mistream_plugins.lexicon import FEATURES, Lexicon
from mistream_plugins.marks import blank_marks
from mistream_plugins.segmentation import pieces, utterance_starts

_BATCH_TOKENS = 256  # Larger batches fall out of the CPU's cache.
_WORD = re.compile(r"[^\W_]")


@dataclass(frozen=True)
class Settings:
    graph: str
    tokenizer: str
    piece_tokens: int
    lexicon: str | None = None  # With one, the turn's lexical features follow the vectors, in its first utterance.


@dataclass(slots=True)
class Encoded:
    """A turn's utterances. A turn without words has none."""

    spans: list[tuple[int, int]]  # characters of the turn's text
    sums: NDArray[np.float32]  # a row for each utterance: its number of tokens, then the sum of their vectors

    @property
    def vector(self) -> NDArray[np.float32]:
        """The mean vector of the turn's tokens."""
        total = self.sums.sum(0)
        mean: NDArray[np.float32] = total[1:] / max(total[0], 1)
        return mean


def _utterances(encoding: Encoding, tokens: NDArray[np.float32]) -> Encoded:
    starts = utterance_starts(tokens[:, 0])
    tokens[:, 0] = 1
    sums = np.empty((len(starts), tokens.shape[1]), np.float32)
    spans, offsets = [], encoding.offsets
    for row, start, stop in zip(sums, starts, [*starts[1:], len(tokens)], strict=True):
        np.add.reduce(tokens[start:stop], out=row)
        spans.append((offsets[start][0], offsets[stop - 1][1]))
    return Encoded(spans, sums)


class Encoder:
    def __init__(self, context: Context) -> None:
        settings = context.bundle.settings("encoder", Settings)
        self._piece_tokens = settings.piece_tokens
        self._tokenizer = Tokenizer.from_file(str(context.bundle.file(settings.tokenizer)))
        self._graph = context.bundle.graph(settings.graph, context.runtime)
        tokens = self._read([[0]], [False])
        self._lexicon = Lexicon(context.bundle.file(settings.lexicon)) if settings.lexicon else None
        self._wordless = self._with_features(Encoded([], tokens[0, :0]), "")

    def initial_state(self) -> None:
        return None

    def _tokenize(self, text: str) -> Encoding:
        text = blank_marks(text)
        return self._tokenizer.encode(text if _WORD.search(text) else "", add_special_tokens=False)

    def _padded(self, length: int) -> int:
        buckets = self._graph.buckets
        return buckets[bisect_left(buckets, length)] if buckets else length

    def _read(self, pieces: Sequence[list[int]], clients: Sequence[bool]) -> NDArray[np.float32]:
        length = self._padded(len(pieces[0]))
        ids = np.array([piece + [-1] * (length - len(piece)) for piece in pieces], np.int64)
        return self._graph.run({"ids": ids, "client": np.array(clients, np.int64)})[0]

    def _with_features(self, encoded: Encoded, text: str) -> Encoded:
        if self._lexicon is None:
            return encoded
        features = np.zeros((len(encoded.sums), len(FEATURES)), np.float32)
        features[:1] = self._lexicon.features(blank_marks(text))
        return Encoded(encoded.spans, np.concatenate([encoded.sums, features], axis=1))

    def step(self, rows: Sequence[Row]) -> list[Result]:
        encodings = [self._tokenize(row.turn.text) for row in rows]
        parts = [
            (number, ids[read], keep, read.start + keep.start)
            for number, ids in enumerate(encoding.ids for encoding in encodings)
            for read, keep in pieces(len(ids), self._piece_tokens)
        ]
        results = [Result(shared=self._wordless)] * len(rows)
        unfinished: dict[int, NDArray[np.float32]] = {}  # the turns that are read in several pieces
        missing = [len(encoding) for encoding in encodings]
        for batch in same_size([self._padded(len(part[1])) for part in parts], _BATCH_TOKENS, self._graph.most_rows):
            clients = [rows[parts[place][0]].turn.role != "counselor" for place in batch]
            outputs = self._read([parts[place][1] for place in batch], clients)
            for place, tokens in zip(batch, outputs, strict=True):
                number, _, keep, first = parts[place]
                length, kept = len(encodings[number]), keep.stop - keep.start
                if kept < length:
                    if number not in unfinished:
                        unfinished[number] = np.empty((length, tokens.shape[1]), np.float32)
                    unfinished[number][first : first + kept] = tokens[keep]
                missing[number] -= kept
                if not missing[number]:
                    encoded = _utterances(encodings[number], unfinished.pop(number, tokens[keep]))
                    results[number] = Result(shared=self._with_features(encoded, rows[number].turn.text))
        return results


@hookimpl
def mistream_analyzers() -> list[AnalyzerSpec]:
    return [AnalyzerSpec("encoder", Encoder, default=False, concurrent=True)]
