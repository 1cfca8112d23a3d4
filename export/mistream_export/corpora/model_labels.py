"""Reads the model-labelled codes of corpus turns, and the model-written dialogues. Both are for training only."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mistream_export.corpora.conversation import Conversation, LabelledTurn, Utterance

LABELS = Path(__file__).parent.parent / "labels"


def _utterance(start: int, label: str) -> Utterance:
    return Utterance(start, label.replace("*", "").replace("+SEEK", ""), "+SEEK" in label, "*" in label)


def _utterances(labels: str) -> tuple[Utterance, ...]:
    pairs = (label.split(":") for label in labels.split())
    return tuple(_utterance(int(start), code) for start, code in pairs)


def with_model_labels(conversations: list[Conversation]) -> list[Conversation]:
    rows = map(json.loads, (LABELS / "codes.jsonl").read_text(encoding="utf-8").splitlines())
    labels = {(row["corpus"], row["session"]): row for row in rows}

    def labelled(conversation: Conversation) -> Conversation:
        row = labels.get((conversation.corpus, conversation.session))
        if row is None:
            return conversation
        pairs = zip(conversation.turns, row["turns"], strict=True)
        turns = tuple(replace(turn, utterances=_utterances(codes)) for turn, codes in pairs)
        return replace(conversation, turns=turns, model_empathy=row["empathy"])

    return [labelled(conversation) for conversation in conversations]


def _written_turn(line: str) -> LabelledTurn:
    text, utterances = "", []
    for label, words in re.findall(r"\{([^}]+)\} *([^{]*)", line):
        utterances.append(_utterance(len(text), label))
        text += words
    return LabelledTurn("counselor" if line.startswith("T") else "client", text.strip(), utterances=tuple(utterances))


def read_written() -> Iterator[Conversation]:
    for path in sorted((LABELS / "fiction").glob("*.txt")):
        dialogues = path.read_text(encoding="utf-8").split("# empathy=")[1:]
        for number, dialogue in enumerate(dialogues):
            header, *lines = dialogue.strip().splitlines()
            rating, session = header.split()[0], f"{path.stem}/{number}"
            turns = tuple(_written_turn(line) for line in lines if line.strip())
            empathy = None if rating == "none" else float(rating)
            yield Conversation("written", session, turns, model_empathy=empathy, group=session)
