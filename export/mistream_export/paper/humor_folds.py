"""Cross-validates the humor systems by conversation."""

from collections.abc import Sequence
from functools import cached_property

from sklearn.model_selection import GroupKFold
from torch import Tensor

from mistream.errors import UsageError
from mistream_export.corpora.conversation import Conversation
from mistream_export.corpora.laughter import laughs_enough
from mistream_export.paper import humor, lexicon
from mistream_export.paper.cache import Cache
from mistream_export.paper.recipe import PaperRecipe
from mistream_plugins.lexicon import Lexicon

NETWORKS = ("HGlove", "HEnd2End")
SYSTEMS = ("SVM", *NETWORKS)


class HumorFolds:
    def __init__(self, conversations: Sequence[Conversation], recipe: PaperRecipe, cache: Cache) -> None:
        self.kept = [talk for talk in conversations if laughs_enough(talk.turns)]
        groups = [talk.group for talk in self.kept]
        if len(set(groups)) < recipe.humor_folds:
            raise UsageError(
                f"{len(self.kept)} conversations have five shared laughs: too few for {recipe.humor_folds} folds"
            )
        self.places = list(
            GroupKFold(recipe.humor_folds, shuffle=True, random_state=recipe.seed).split(groups, groups=groups)
        )
        self._recipe = recipe
        self._vectors = vectors = humor.word_vectors(conversations, recipe, cache)
        self._cache = cache.given(self.kept, vectors.words, vectors.table.numpy().tobytes(), recipe.humor_folds)

    @cached_property
    def _calls(self) -> list[humor.Call]:
        tables = Lexicon(lexicon.baked(self._cache.folder))
        return [humor.call(talk, self._vectors, tables) for talk in self.kept]

    def margins(self, system: str, length: int, fold: int) -> list[Tensor]:
        """For each conversation that the fold holds out. Above 0 the system itself says humorous."""

        def run() -> list[Tensor]:
            train, held_out = ([self._calls[place] for place in part] for part in self.places[fold])
            if system == "SVM":
                return humor.svm_margins(train, held_out, self._vectors)
            network = humor.fit_network(train, self._vectors.table, system == "HEnd2End", length, self._recipe.humor)
            return network.margins(held_out, length)

        return self._cache.given(self._recipe.humor).step(f"{system}-length{length}-fold{fold}", run)
