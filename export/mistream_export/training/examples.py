"""Turns labelled conversations into the tagger's training examples."""

import itertools
import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from mistream.codes import CATEGORIES, CATEGORY_OF, MISC28
from mistream_export.corpora.conversation import Conversation, LabelledTurn
from mistream_export.networks.tagger import CATEGORY_NAMES
from mistream_plugins.marks import blank_marks

Floats = NDArray[np.float32]
_SENTENCE_START = re.compile(r"(?<!\b[DM]r)(?<!\bMrs)(?<!\bMs)[.?!]+[\"”]? +(?=\S)")
_CONTEXT_CHARACTERS = 600
# Captions and speech-to-text services differ in what they do with hyphens and apostrophes.
_CAPTION_STYLES = (
    (re.compile(r"[^\w\s']"), " "),
    (re.compile(r"[^\w\s']"), ""),
    (re.compile(r"[^\w\s'-]|-(?!\w)"), ""),
    (re.compile(r"[^\w\s]"), ""),
)


@dataclass
class Example:
    """A turn, cut at its sentence ends and wherever its code changes. A target of all zeros means "unknown"."""

    turn: LabelledTurn
    segments: list[str]
    new_code: list[bool]
    codes: Floats  # segments × MISC28
    seeks: Floats  # segments × (no, yes)
    category: Floats  # over CATEGORY_NAMES; from the utterances, beside any expert's in `turn.category`
    # Labels that say less than a code, as sets over MISC28.
    among: Floats | None = None  # for each segment, the codes that it may have
    present: list[Floats] = field(default_factory=list)  # of each set, some utterance has a code
    bounded: bool = True  # False where utterances may also start inside a segment
    context: str = ""  # the end of the turns before, and who speaks now

    @property
    def coded(self) -> bool:
        return self.among is not None or bool(self.codes.any())


def _main_category(turn: LabelledTurn) -> str:
    *marked, plain = CATEGORIES[turn.role]
    ends = [utterance.start for utterance in turn.utterances[1:]] + [len(turn.text)]
    weights = dict.fromkeys(marked, 0) | {plain: 1}
    for utterance, end in zip(turn.utterances, ends, strict=True):
        if (category := CATEGORY_OF[utterance.code]) != plain:
            weights[category] += end - utterance.start + 10_000 * utterance.main
    return max(weights, key=weights.__getitem__)


def sentences(text: str, cuts: Iterable[int] = ()) -> list[tuple[int, int]]:
    """The spans with words between the text's sentence ends and these offsets."""
    starts = sorted({0, *cuts, *(match.end() for match in _SENTENCE_START.finditer(text))})
    return [
        (start, end) for start, end in itertools.pairwise([*starts, len(text)]) if re.search(r"\w", text[start:end])
    ]


def example_of(turn: LabelledTurn, cuts: Iterable[int] = ()) -> Example:
    text = blank_marks(turn.text).replace("’", "'")
    coded = {*cuts, *(utterance.start for utterance in turn.utterances)}
    spans = sentences(text, coded)
    codes = np.zeros((len(spans), len(MISC28)), np.float32)
    seeks = np.zeros((len(spans), 2), np.float32)
    category = np.zeros(len(CATEGORY_NAMES), np.float32)
    for row, (start, _) in enumerate(spans):
        if owners := [utterance for utterance in turn.utterances if utterance.start <= start]:
            codes[row, MISC28.index(owners[-1].code)] = 1
            if owners[-1].seeks is not None and turn.role == "counselor":
                seeks[row, int(owners[-1].seeks)] = 1
    if turn.utterances:
        category[CATEGORY_NAMES.index(_main_category(turn))] = 1
    segments = [text[start:end].strip() for start, end in spans]
    return Example(turn, segments, [start in coded for start, _ in spans], codes, seeks, category)


def examples(conversation: Conversation) -> list[Example]:
    """The turns that have words."""
    found = [example for example in map(example_of, conversation.turns) if example.segments]
    said = ""
    for example in found:
        example.context = f"{said[-_CONTEXT_CHARACTERS:]}\n{example.turn.role.title()}:"
        said = " ".join([example.context, *example.segments])
    return found


@dataclass(frozen=True)
class Tokenized:
    example: Example
    ids: list[int]
    segment_of: list[int]  # per token
    starts: list[int]  # tokens where an utterance starts
    unsure: list[int]  # tokens where one may or may not


def tokenize(tokenizer: Tokenizer, example: Example, style: int | None = None) -> Tokenized:
    """With a `style`, as captions: there a sentence end alone leaves no trace, so the boundary is not asked for."""
    ids: list[int] = []
    segment_of: list[int] = []
    starts: list[int] = []
    unsure: list[int] = []
    for number, text in enumerate(example.segments):
        if style is not None:
            pattern, gap = _CAPTION_STYLES[style]
            text = pattern.sub(gap, text).lower()
        tokens = tokenizer.encode(" " + " ".join(text.split()), add_special_tokens=False).ids
        if tokens:
            (starts if style is None or example.new_code[number] or not ids else unsure).append(len(ids))
        ids += tokens
        segment_of += [number] * len(tokens)
    return Tokenized(example, ids, segment_of, starts, unsure)


def contexts(tokenizer: Tokenizer, turns: Sequence[Tokenized], count: int) -> list[list[int]]:
    """The last `count` tokens before each turn."""
    return [
        tokenizer.encode(turn.example.context, add_special_tokens=False).ids[-count:] if count else [] for turn in turns
    ]


def draw_style(chance: float, dice: random.Random) -> int | None:
    return dice.randrange(len(_CAPTION_STYLES)) if dice.random() < chance else None


def lane(
    conversations: Sequence[list[Example]], weights: Sequence[float], length: int, dice: random.Random
) -> list[tuple[Example, bool]]:
    """Conversations end to end, each turn with whether the state is reset before it.

    One conversation in five inherits its state, so that the tagger meets states from very long sessions.
    """
    turns: list[tuple[Example, bool]] = []
    while len(turns) < length:
        drawn = [
            turns
            for turns, weight in zip(conversations, weights, strict=True)
            for _ in range(int(weight + dice.random()))
        ]
        for conversation in dice.sample(drawn, len(drawn)):
            turns += [(example, not index and dice.random() < 0.8) for index, example in enumerate(conversation)]
    return turns[:length]
