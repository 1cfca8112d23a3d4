"""Reads AutoMISC's copies of the HLQC captions and the chatbot conversations, and its fully coded ones."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from mistream.codes import MISC28, ROLE_OF
from mistream.contract import Role
from mistream_export.corpora.conversation import Conversation, LabelledTurn, Utterance, grouped, read_table

_FILES = {"hlqc": ("HLQC.csv", "HLQC_balanced_manual.csv"), "mibot": ("MIV6.3A.csv", "MIV6.3A_manual.csv")}
_ROLES: dict[str, Role] = {"counsellor": "counselor", "client": "client"}
_FOLDED = {"OQ": "QUO", "CQ": "QUC", "SR": "RES", "CR": "REC", "N": "FN"} | {
    kind + sign: into + sign for kind, into in {"D": "R", "AB": "R", "N": "R", "AC": "O"}.items() for sign in "+-"
}
CODED = "automisc"


def public_id(corpus: str, session: str) -> str:
    """The chatbot corpus's ids name study participants, so they are kept hashed."""
    return hashlib.sha256(session.encode()).hexdigest()[:12] if corpus == "mibot" else session


def read_uncoded(folder: Path) -> Iterator[Conversation]:
    for corpus, (name, _) in _FILES.items():
        for session, rows in grouped(read_table(folder / "automisc" / name), "conv_id").items():
            turns = tuple(LabelledTurn(_ROLES[row["speaker"]], row["vol_text"]) for row in rows)
            quality = session.startswith("high") if corpus == "hlqc" else None
            yield Conversation(corpus, public_id(corpus, session), turns, quality)


def _coded_turn(rows: list[dict[str, str]]) -> LabelledTurn:
    role = _ROLES[rows[0]["speaker"]]
    text, utterances = "", []
    for row in rows:
        code = _FOLDED.get(row["t2_label_GT"], row["t2_label_GT"])
        if ROLE_OF.get(code) == role:
            utterances.append(Utterance(len(text), code))
        text += row["utt_text"].strip() + " "
    return LabelledTurn(
        role,
        text.rstrip(),
        codes=frozenset(utterance.code for utterance in utterances),
        known=frozenset(MISC28),
        coder=CODED,
        utterances=tuple(utterances),
    )


def read_coded(folder: Path) -> Iterator[tuple[str, Conversation]]:
    """The conversations with full MISC codes, each with the corpus under which the split list names it."""
    for corpus, (_, name) in _FILES.items():
        for session, rows in grouped(read_table(folder / "automisc" / name), "conv_id").items():
            turns = tuple(_coded_turn(volley) for volley in grouped(rows, "conv_vol_idx").values())
            yield corpus, Conversation(CODED, public_id(corpus, session), turns)
