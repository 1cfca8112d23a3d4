"""Fills model-written frames to make minimal pairs. Natural speech has too few to teach negation or permission."""

import random
import re
from collections.abc import Iterator
from typing import Any

from mistream.config import read_yaml
from mistream_export.corpora.conversation import Conversation, LabelledTurn, Utterance
from mistream_export.corpora.model_labels import LABELS

FRAMES = "frames"
_CONVERSATIONS = 450
_EXCHANGES = 5
_ADVICE_SHARE = 0.2
_FLIP = str.maketrans("+-", "-+")


def _filled(frames: dict[str, Any], group: str, direction: str, dice: random.Random) -> tuple[str, str]:
    code, frame = dice.choice([(code, frame) for code, members in frames[group].items() for frame in members])
    action = dice.choice(frames[direction])
    do, doing = re.sub(r"/\w+", "", action), re.sub(r"\w+/", "", action)
    return code, frame.format(do=do, doing=doing, habit=dice.choice(frames["habits"]))


def _counselor(code: str, text: str, seeks: bool | None = None) -> LabelledTurn:
    return LabelledTurn("counselor", text.replace(" my ", " your "), utterances=(Utterance(0, code, seeks),))


def _advice(frames: dict[str, Any], dice: random.Random) -> Iterator[LabelledTurn]:
    lead = dice.choice(["asking", "asking", "checking", "requesting"])
    yield _counselor("QUC", dice.choice(frames["asking" if lead == "asking" else "checking"]), lead == "asking")
    answer = dice.choice(frames["requesting" if lead == "requesting" else "agreeing"])
    yield LabelledTurn("client", answer, utterances=(Utterance(0, "FN"),))
    code, text = _filled(frames, "advising", "toward", dice)
    yield _counselor(code if lead == "checking" else code.replace("W", "P"), text)


def _exchange(frames: dict[str, Any], dice: random.Random) -> Iterator[LabelledTurn]:
    if dice.random() < _ADVICE_SHARE:
        yield from _advice(frames, dice)
    else:
        yield _counselor(*_filled(frames, "counselor", "toward", dice))
    group, direction = dice.choice([("client", "toward"), ("client", "away"), ("client_toward", "toward")])
    code, text = _filled(frames, group, direction, dice)
    text = dice.choice(frames["openers"]) + text + dice.choice(frames["closers"])
    code = code.translate(_FLIP) if direction == "away" else code
    yield LabelledTurn("client", text[0].upper() + text[1:], utterances=(Utterance(0, code),))


def read_frames() -> Iterator[Conversation]:
    frames, dice = read_yaml(LABELS / "frames.yaml"), random.Random(0)
    for number in range(_CONVERSATIONS):
        turns = [turn for _ in range(_EXCHANGES) for turn in _exchange(frames, dice)]
        yield Conversation(FRAMES, str(number), tuple(turns[number % 2 :]), group=f"{FRAMES}{number}")
