"""Trains each system of Gibson et al.'s Tables 2 and 3 on the corpora, for the test split or for a fold."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import torch
from sklearn.model_selection import StratifiedGroupKFold
from torch import Tensor

from mistream.errors import UsageError
from mistream_export.corpora.automisc import CODED
from mistream_export.corpora.conversation import Conversation
from mistream_export.paper import empathy, targets, words
from mistream_export.paper.cache import Cache
from mistream_export.paper.empathy import Dense, Rater, Session, Tagger
from mistream_export.paper.recipe import PaperRecipe

HIGH = 4  # an AnnoSUM rating
System = Literal["baseline", "reference", "from scratch", "pre-trained"]


def coded(conversations: Sequence[Conversation], split: str) -> list[Conversation]:
    """Those with people's MISC codes, less their wordless turns, which a stream does not tag either."""
    return [
        replace(talk, turns=tuple(turn for turn in talk.turns if words.tokens(turn.text)))
        for talk in conversations
        if talk.split == split and talk.corpus in ("annomi", CODED)
    ]


def rated(conversations: Sequence[Conversation]) -> list[Conversation]:
    return [talk for talk in conversations if talk.empathy]


def is_high(conversation: Conversation) -> bool:
    return (conversation.empathy or 0) >= HIGH


class TurnVectors:
    """Each turn's mean word vector, and its speaker bit."""

    def __init__(self, vectors: words.Vectors) -> None:
        self.vectors = vectors
        self._done: dict[tuple[str, str], Tensor] = {}

    def __call__(self, talk: Conversation) -> Tensor:
        if (key := (talk.corpus, talk.session)) not in self._done:
            means = self.vectors.means([self.vectors.rows(words.tokens(turn.text)) for turn in talk.turns])
            self._done[key] = torch.cat([means, torch.tensor([[turn.role == "client"] for turn in talk.turns])], 1)
        return self._done[key]


def _balanced(conversations: Sequence[Conversation], inputs: Callable[[Conversation], Tensor]) -> list[Session]:
    """High and low weigh the same in all: four sessions in five are high, and the measure is UAR."""
    turns = Counter(is_high(talk) for talk in conversations for _ in talk.turns)
    labels = {high: torch.tensor([high, turns.total() / 2 / count]) for high, count in turns.items()}
    return [(inputs(talk), labels[is_high(talk)].expand(len(talk.turns), 2)) for talk in conversations]


@dataclass(frozen=True)
class Systems:
    """Those that learn from `train` and stop early on `valid`. Each is trained when first asked for."""

    train: list[Conversation]
    valid: list[Conversation]
    turn_vectors: TurnVectors
    recipe: PaperRecipe
    cache: Cache

    def _fitted[Network: torch.nn.Module](
        self, name: str, new: Callable[[], Network], loss: empathy.Loss[Network], *parts: list[Session]
    ) -> Network:
        train, valid = parts
        state = self.cache.step(name, lambda: empathy.fit(new(), loss, train, valid, self.recipe.empathy).state_dict())
        network = new()
        network.load_state_dict(state)
        return network.eval()

    def inputs(self, system: System, size: int) -> Callable[[Conversation], Tensor]:
        if system == "reference":
            return lambda talk: torch.tensor([targets.reference(turn, size) for turn in talk.turns])
        return self.turn_vectors

    def tagger(self, size: int) -> Tagger:
        parts = (
            [
                (self.turn_vectors(talk), torch.tensor([targets.k_hot(turn, size) for turn in talk.turns]))
                for talk in part
            ]
            for part in (self.train, self.valid)
        )
        turns = torch.cat([self.turn_vectors(talk) for talk in self.train])
        return self._fitted(f"tagger{size}", lambda: Tagger(turns, size), empathy.code_loss, *parts)

    def rater(self, system: System, size: int) -> Rater:
        """The pre-trained one tunes a copy of the tagger."""
        inputs = self.inputs(system, size)
        turns = torch.cat([inputs(talk) for talk in rated(self.train)])

        def new() -> Rater:
            if system == "pre-trained":
                return Rater(self.tagger(size))
            return Rater(Tagger(turns, size) if system == "from scratch" else Dense(turns))

        parts = (_balanced(rated(part), inputs) for part in (self.train, self.valid))
        return self._fitted(f"{system.replace(' ', '-')}{size}", new, empathy.rating_loss, *parts)

    def folds(self) -> Iterator[tuple[Systems, list[Conversation]]]:
        """Cross-validation over the groups of `train`: the systems of each fold, and its held-out conversations."""
        count = self.recipe.empathy.folds
        strata = [talk.corpus == CODED or 2 + is_high(talk) for talk in self.train]
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=self.recipe.seed)
        for number, parts in enumerate(splitter.split(self.train, strata, [talk.group for talk in self.train])):
            train, held_out = ([self.train[place] for place in part] for part in parts)
            yield replace(self, train=train, cache=self.cache.given(number)), held_out


def systems(conversations: Sequence[Conversation], recipe: PaperRecipe, cache: Cache) -> Systems:
    train, valid = coded(conversations, "train"), coded(conversations, "valid")
    kinds = Counter(map(is_high, rated(train)))
    if min(kinds[True], kinds[False]) < recipe.empathy.folds or not rated(valid):
        raise UsageError(
            f"`train` has {kinds[True]} sessions of high empathy and {kinds[False]} of low, and `valid` has "
            f"{len(rated(valid))} rated ones; it takes {recipe.empathy.folds} of each, and one in `valid`"
        )
    spoken = [talk for talk in conversations if talk.split == "train" and talk.corpus not in ("swda", CODED)]
    vectors = words.cbow(spoken, recipe.empathy.width, recipe.vectors, cache)
    cache = cache.given([*spoken, *train, *valid], recipe.vectors, recipe.empathy)
    return Systems(train, valid, TurnVectors(vectors), recipe, cache)
