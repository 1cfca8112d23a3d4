"""The public corpora, read into conversations and placed in their splits."""

import itertools
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from mistream.errors import MistreamError
from mistream_export.corpora.annomi import read_annomi
from mistream_export.corpora.automisc import read_coded, read_uncoded
from mistream_export.corpora.casaa import read_casaa
from mistream_export.corpora.conversation import Conversation, read_table
from mistream_export.corpora.frames import read_frames
from mistream_export.corpora.model_labels import LABELS, read_written, with_model_labels
from mistream_export.corpora.switchboard import read_switchboard
from mistream_export.corpora.welivita import read_welivita


def load(folder: Path, splits: Collection[str]) -> list[Conversation]:
    """The listed conversations of these splits, with people's labels only."""
    places = {(row["corpus"], row["session"]): row for row in read_table(LABELS / "splits.csv")}
    try:
        found = itertools.chain(read_annomi(folder), read_uncoded(folder), read_casaa(folder), read_switchboard(folder))
        listed = [(conversation.corpus, conversation) for conversation in found] + list(read_coded(folder))
    except FileNotFoundError as error:
        raise MistreamError(f"{error.filename} is missing; `mistream fetch` downloads the corpora") from error
    return [
        replace(conversation, group=place["group"], split=place["split"])
        for corpus, conversation in listed
        if (place := places.get((corpus, conversation.session))) and place["split"] in splits
    ]


def load_for_training(folder: Path) -> list[Conversation]:
    """`train` and `valid`, with the model-labelled codes and the material that is only ever trained on."""
    return [
        *with_model_labels(load(folder, {"train", "valid"})),
        *read_welivita(folder),
        *read_written(),
        *read_frames(),
    ]
