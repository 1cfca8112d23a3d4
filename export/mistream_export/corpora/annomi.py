"""Reads AnnoMI, with AnnoSUM's empathy ratings."""

from collections.abc import Iterator
from pathlib import Path

from mistream_export.corpora.conversation import Conversation, LabelledTurn, grouped, read_table

SUBTYPES = {"open": "QUO", "closed": "QUC", "simple": "RES", "complex": "REC", "information": "GI"}
CODES = frozenset(SUBTYPES.values())


def _turn(row: dict[str, str]) -> LabelledTurn:
    text, coder = row["utterance_text"], row["annotator_id"]
    if row["interlocutor"] == "client":
        return LabelledTurn("client", text, category=row["client_talk_type"], coder=coder)
    subtypes = (row["question_subtype"], row["reflection_subtype"], row["therapist_input_subtype"])
    return LabelledTurn(
        "counselor",
        text,
        category=row["main_therapist_behaviour"].removeprefix("therapist_"),
        codes=frozenset(SUBTYPES[subtype] for subtype in subtypes if subtype in SUBTYPES),
        known=CODES,
        coder=coder,
    )


def read_annomi(folder: Path) -> Iterator[Conversation]:
    ratings = {
        row["transcript_id"]: float(row["Empathy"])
        for path in sorted((folder / "annosum").glob("*.csv"))
        for row in read_table(path, ";")
    }
    for session, rows in grouped(read_table(folder / "annomi/AnnoMI-full.csv"), "transcript_id").items():
        # Where several experts coded a conversation, the first one's rows are read.
        rows = sorted(grouped(rows, "annotator_id")[rows[0]["annotator_id"]], key=lambda row: int(row["utterance_id"]))
        yield Conversation(
            "annomi", session, tuple(map(_turn, rows)), rows[0]["mi_quality"] == "high", ratings.get(session)
        )
