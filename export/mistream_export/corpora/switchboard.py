"""Reads the Switchboard Dialog Act corpus, an utterance to a turn."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from mistream_export.corpora.conversation import Conversation, LabelledTurn
from mistream_export.corpora.laughter import label_humor

_LAUGHTER = re.compile(r"<laughter\W?>", re.IGNORECASE)
_MARKUP = re.compile(r"\*.*|<+[^>]*>+|\{[A-Z]\s|-/|--|[\[\]{}()+/#]", re.DOTALL)


def plain_words(text: str) -> str:
    return re.sub(r" (?=[.,?!])", "", " ".join(_MARKUP.sub(" ", text).split()))


def _turn(row: dict[str, str]) -> LabelledTurn:
    return LabelledTurn(
        "counselor" if row["caller"] == "A" else "client",
        plain_words(row["text"]),
        act=re.split(r"(?<=.)[\^(,;@*]", row["act_tag"])[0],
        laughs=bool(_LAUGHTER.search(row["text"].partition("*")[0])),
    )


def read_switchboard(folder: Path) -> Iterator[Conversation]:
    with zipfile.ZipFile(folder / "swda.zip") as archive:
        for name in archive.namelist():
            rows = list(csv.DictReader(io.StringIO(archive.read(name).decode()), restval=""))
            yield Conversation("swda", rows[0]["conversation_no"], label_humor([_turn(row) for row in rows]))
