"""Reads Welivita and Pu's peer-support sentences, each as a conversation of one turn."""

from collections.abc import Iterator
from pathlib import Path

from mistream_export.corpora.conversation import Conversation, LabelledTurn, Utterance, read_table

# Left out: "Other" has no MISC code, and "Give Information" and "Self-Disclose" cover opinions that MISC would
# call advice or support.
_CODES = {
    "Advise with Permission": "ADP",
    "Advise without Permission": "ADW",
    "Affirm": "AF",
    "Closed Question": "QUC",
    "Complex Reflection": "REC",
    "Confront": "CO",
    "Direct": "DI",
    "Emphasize Autonomy": "EC",
    "Open Question": "QUO",
    "Simple Reflection": "RES",
    "Support": "SU",
    "Warn": "WA",
}


def read_welivita(folder: Path) -> Iterator[Conversation]:
    for number, row in enumerate(read_table(folder / "welivita/test_output.csv")):
        if code := _CODES.get(row["Ground truth"]):
            turn = LabelledTurn("counselor", row["Text"], coder="welivita", utterances=(Utterance(0, code),))
            yield Conversation("welivita", str(number), (turn,), group=f"welivita{number}")
