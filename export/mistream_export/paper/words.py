"""Cuts text into words, and gives them vectors: trained with gensim, or read from a GloVe file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from gensim.models import Word2Vec
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor

from mistream.errors import UsageError
from mistream_export.corpora.conversation import Conversation
from mistream_export.paper.cache import Cache
from mistream_export.paper.recipe import VectorRecipe
from mistream_plugins.marks import blank_marks

UNKNOWN = "<unknown>"
SENTENCE_ENDS = (".", "?", "!")
PUNCTUATION = (*SENTENCE_ENDS, ",")
_NORMALIZER = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase(), normalizers.Replace("’", "'")])
_TOKEN = Regex(r"[\p{L}\p{N}\p{M}]+(?:'[\p{L}\p{N}]+)*|[.?!,]")
_SPLITTER = pre_tokenizers.Split(_TOKEN, "removed", invert=True)


def tokens(text: str) -> list[str]:
    """As the bundle's tokenizer cuts it. Punctuation alone counts as no words."""
    found = [token for token, _ in _SPLITTER.pre_tokenize_str(_NORMALIZER.normalize_str(blank_marks(text)))]
    return [] if set(found) <= set(PUNCTUATION) else found


def tokenizer(words: Sequence[str]) -> Tokenizer:
    made = Tokenizer(models.WordLevel({word: row for row, word in enumerate(words)}, UNKNOWN))
    made.normalizer, made.pre_tokenizer = _NORMALIZER, _SPLITTER
    return made


def in_8_bits(table: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers, and each row's scale."""
    scales = table.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127
    return (table / scales).round().to(torch.int8), scales


@dataclass(frozen=True)
class Vectors:
    words: list[str]  # The first is UNKNOWN.
    table: Tensor

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def rows(self, words: Sequence[str]) -> list[int]:
        return [self._rows.get(word, 0) for word in words]

    def means(self, turns: Sequence[Sequence[int]]) -> Tensor:
        """Each turn's mean vector, from its rows."""
        starts = torch.tensor([0, *map(len, turns)]).cumsum(0)[:-1]
        return torch.nn.functional.embedding_bag(
            torch.tensor([row for turn in turns for row in turn]), self.table, starts
        )


def _vocabulary(talks: Sequence[Sequence[Sequence[str]]], least: int) -> list[str]:
    counts = Counter(word for talk in talks for word in {word for turn in talk for word in turn})
    return sorted(word for word, count in counts.items() if count >= least)


def _tokenized(conversations: Sequence[Conversation]) -> list[list[list[str]]]:
    return [[tokens(turn.text) for turn in talk.turns] for talk in conversations]


def cbow(conversations: Sequence[Conversation], width: int, recipe: VectorRecipe, cache: Cache) -> Vectors:
    """Rounded to 8 bits at once, so that what is trained on them is what ships."""

    def fit() -> tuple[list[str], Tensor]:
        talks = _tokenized(conversations)
        words = [UNKNOWN, *_vocabulary(talks, recipe.least_conversations)]
        known = set(words)
        turns = [[word if word in known else UNKNOWN for word in turn] for talk in talks for turn in talk]
        model = Word2Vec(
            [*turns, [UNKNOWN]], vector_size=width, sg=0, min_count=1, epochs=recipe.epochs, workers=1, seed=cache.seed
        )
        return words, torch.mul(*in_8_bits(torch.from_numpy(model.wv[words])))

    texts = [[turn.text for turn in talk.turns] for talk in conversations]
    return Vectors(*cache.given(texts, recipe).step(f"cbow{width}", fit))


def glove(path: Path, conversations: Sequence[Conversation], width: int, recipe: VectorRecipe) -> Vectors:
    """The file's vectors for these conversations' words. An unknown word gets their mean."""
    wanted = set(_vocabulary(_tokenized(conversations), recipe.least_conversations))
    try:
        with path.open(encoding="utf-8-sig") as lines:
            rows = (line.rstrip().partition(" ") for line in lines)
            found = {word: np.array(numbers.split(), np.float32) for word, _, numbers in rows if word in wanted}
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except ValueError:
        found = {}
    if {len(vector) for vector in found.values()} != {width}:
        raise UsageError(f"{path} does not hold {width}-d English GloVe vectors as text; give glove.6B.{width}d.txt")
    table = torch.from_numpy(np.array(list(found.values())))
    return Vectors([UNKNOWN, *found], torch.cat([table.mean(0, keepdim=True), table]))
