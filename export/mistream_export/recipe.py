"""The settings of a training run, read from YAML."""

from pathlib import Path

import msgspec

from mistream.config import checked, read_yaml

SHIPPED = Path(__file__).parent / "recipes"


class EncoderRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pretrained: str = "sentence-transformers/all-MiniLM-L6-v2"
    layers: tuple[int, ...] = (0, 1, 2)
    width: int = 192
    piece_tokens: int = 128
    dropout: float = 0.1
    quantized: bool = True  # False for a teacher, which is never exported


class TrainingRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    steps: int = 3000
    lanes: int = 8  # conversations read side by side
    turns: int = 8  # of each, per step
    laughter_windows: int = 4  # of Switchboard, per step
    learning_rate: float = 2e-4
    head_learning_rate: float = 1e-3
    caption_rate: float = 0.35  # share of windows stripped of case and punctuation
    word_dropout: float = 0.05
    checkpoint_every: int = 200
    corpus_weights: dict[str, float] = {}  # how often a corpus's turns are drawn, against 1 for the others


class DecisionRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    code_balance: float = 0.15  # 0 picks the likeliest label; 1 treats all labels as equally common
    category_balance: float = 0.3
    seeking_threshold: float = 0.55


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
    decisions: DecisionRecipe = DecisionRecipe()
    empathy: EmpathyRecipe = EmpathyRecipe()
    humor: HumorRecipe = HumorRecipe()
    teachers: "tuple[Recipe, ...]" = ()
    teacher_share: float = 0.6
    conversations: int | None = None  # read at most this many of each corpus and split: for trial runs


def load_recipe(name: str) -> Recipe:
    """`name` is a YAML file, or the name of a shipped recipe."""
    shipped = SHIPPED / f"{name}.yaml"
    path = shipped if not Path(name).is_file() and shipped.is_file() else Path(name)
    return checked(read_yaml(path), Recipe, path)
