"""The settings of the papers' systems. The defaults are the published ones."""

from typing import Annotated, Literal

import msgspec

from mistream.config import checked, read_yaml
from mistream_export.recipe import recipe_path

Count = Annotated[int, msgspec.Meta(ge=1)]
Folds = Annotated[int, msgspec.Meta(ge=2)]


class VectorRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    epochs: Count = 20
    least_conversations: Count = 3  # A rarer word is unknown, which also keeps most names out of the bundle.


class EmpathyRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    width: Count = 300
    epochs: Count = 100
    patience: Count = 3
    batches: Count = 32  # in an epoch
    folds: Folds = 5


class HumorRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    epochs: Count = 25
    batch: Count = 5  # blocks of five utterances
    plain_blocks: Annotated[float, msgspec.Meta(gt=0)] | None = None  # drawn per block with humor; None takes all
    bfloat16: bool = False  # on a CPU that has it


class PaperRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["paper"]
    name: str
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    vectors: VectorRecipe = VectorRecipe()
    empathy: EmpathyRecipe = EmpathyRecipe()
    humor: HumorRecipe = HumorRecipe()
    glove: str | None = None  # a text file of 100-d GloVe vectors; without it they are trained with gensim
    humor_folds: Folds = 10
    sweep_folds: Folds = 10  # how many of the folds the sweep of sequence lengths uses
    least_flags: Count = 50  # on `valid`, at the bundle's humor threshold
    conversations: Count | None = None  # read at most this many of each corpus and split: for trial runs


def load_paper_recipe(name: str) -> PaperRecipe:
    path = recipe_path(name)
    return checked(read_yaml(path), PaperRecipe, path)
