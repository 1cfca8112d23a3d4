"""The settings of a training run, read from YAML."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from mistream.config import checked, read_yaml
from mistream.errors import UsageError

SHIPPED = Path(__file__).parent / "recipes"


class EncoderRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pretrained: str = "sentence-transformers/all-MiniLM-L6-v2"
    layers: tuple[int, ...] = (0, 1, 2)
    frozen_layers: int = 0  # so many of the first stay as pre-trained, which makes a large teacher affordable
    width: int = 192
    piece_tokens: int = 128
    dropout: float = 0.1
    quantized: bool = True  # False for a teacher, which is never exported
    context_tokens: int = 0  # of the turns before, which a teacher reads together with each turn

    def __post_init__(self) -> None:
        if self.context_tokens and self.quantized:
            raise ValueError("`context_tokens` is for teachers, which have `quantized: false`")


class TrainingRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    steps: int = 3000
    lanes: int = 8  # conversations read side by side
    turns: int = 8  # of each, per step
    laughter_windows: int = 4  # of Switchboard, per step
    learning_rate: float = 2e-4
    head_learning_rate: float = 1e-3
    leaning_rate: float = 1e-3  # of each coder's bias towards each label
    caption_rate: float = 0.35  # share of windows stripped of case and punctuation
    word_dropout: float = 0.05
    checkpoint_every: int = 200
    corpus_weights: dict[str, float] = {}  # how often a corpus's turns are drawn, against 1 for the others


class DecisionRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    code_balance: float = 0.1  # 0 picks the likeliest label; 1 treats all labels as equally common
    category_balance: float = 0.5
    seeking_threshold: float = 0.7


class EmpathyRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    penalty: float = 80
    prior_weight: float = 3  # in counselor utterances of 20 tokens
    settled_weight: float = 8
    # All but HLQC come twice, as written and as captions.
    corpus_weights: dict[str, float] = msgspec.field(
        default_factory=lambda: {"annomi": 0.5, "casaa": 0.5, "mibot": 0.1, "written": 0.3}
    )


class HumorRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    steps: int = 5000
    learning_rate: float = 2e-3
    least_flags: int = 50  # on `valid`, at the chosen threshold


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    seed: int = 0
    encoder: EncoderRecipe = EncoderRecipe()
    training: TrainingRecipe = TrainingRecipe()
    narrowed: Annotated[int, msgspec.Meta(gt=0)] | None = None  # feed-forward units that each layer keeps after it
    finishing: TrainingRecipe | None = None  # a second, short stage
    decisions: DecisionRecipe = DecisionRecipe()
    empathy: EmpathyRecipe = EmpathyRecipe()
    humor: HumorRecipe = HumorRecipe()
    teachers: tuple[Recipe, ...] = ()
    teacher_share: float = 0.6
    # As a teacher, it gives no opinion on these. Switchboard has no MISC codes to learn, and the frames' are certain.
    silent_on: tuple[str, ...] = ("swda", "frames")
    succeeds: tuple[str, ...] = ()  # the released models whose snapshots this one carries on
    conversations: int | None = None  # read at most this many of each corpus and split: for trial runs


class OwnRecipe(Recipe, frozen=True, forbid_unknown_fields=True):
    """For a lab's own data. A field that it leaves out is as in the shipped recipe that `kind` names."""

    kind: Literal["adapt", "fresh"] = "adapt"
    base: str = "default"  # the model that is adapted, and that held-out scores are compared with
    data: tuple[str, ...] = ()  # files or folders, relative to the recipe
    ratings: str | None = None  # a table of sessions, relative to the recipe
    held_out: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.2  # share of the coded turns
    passes: Annotated[float, msgspec.Meta(gt=0)] = 4  # over the data, in at most `training.steps` steps


def recipe_path(name: str) -> Path:
    """`name` is a YAML file, or the name of a shipped recipe."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.yaml")}
    if name in shipped and not Path(name).is_file():
        return shipped[name]
    if Path(name).suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(
            f"{name} is not a recipe: give a .yaml file or one of {', '.join(sorted(shipped))}. "
            "Your own data comes after it, as in: mistream train adapt coded.csv"
        )
    return Path(name)


def _own_recipe(values: dict[str, Any], path: Path) -> OwnRecipe:
    merged = read_yaml(SHIPPED / f"{values['kind']}.yaml")
    for key, value in values.items():
        nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if nested else [value] if key == "data" and isinstance(value, str) else value
    recipe = checked(merged, OwnRecipe, path)
    unused = [
        "teachers",
        "narrowed",
        "finishing",
        "succeeds",
        "silent_on",
        "conversations",
        *(["encoder", "decisions"] if recipe.kind == "adapt" else []),
    ]
    if strays := [key for key in unused if key in values]:
        raise UsageError(f"{path}: `{strays[0]}` has no use in a recipe of kind {recipe.kind}; remove it")
    return msgspec.structs.replace(
        recipe,
        data=tuple(str(path.parent / Path(name).expanduser()) for name in recipe.data),
        ratings=recipe.ratings and str(path.parent / Path(recipe.ratings).expanduser()),
    )


def load_recipe(name: str) -> Recipe:
    path = recipe_path(name)
    values = read_yaml(path)
    if isinstance(values, dict) and "kind" in values:
        if values["kind"] not in ("adapt", "fresh"):
            raise UsageError(f"{path}: `kind` must be adapt, fresh or paper, or left out for the public corpora")
        return _own_recipe(values, path)
    return checked(values, Recipe, path)
