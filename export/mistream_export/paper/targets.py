"""A turn's k-hot code vectors, for MISC8 and MISC28."""

import math

from mistream.codes import CODES_OF, GROUP_OF, MISC8, MISC28
from mistream_export.corpora.conversation import LabelledTurn
from mistream_export.evaluation.agreement import STAND_INS

_MEMBERS = {
    8: [{code for code in MISC28 if GROUP_OF[code] == group} for group in MISC8],
    28: [{code} for code in MISC28],
}
_OF_ROLE = {role: {*codes} for role, codes in CODES_OF.items()}


def k_hot(turn: LabelledTurn, size: int) -> list[float]:
    """NaN where the corpus does not say. The role alone rules out the other role's codes, and settles CLI."""
    own = _OF_ROLE[turn.role]
    return [
        1.0 if members & turn.codes or members == own else 0.0 if members & own <= turn.known else math.nan
        for members in _MEMBERS[size]
    ]


def reference(turn: LabelledTurn, size: int) -> list[float]:
    """AnnoMI's partial codes as an input: 1 for what it marks, and 0 for all else."""
    codes = turn.codes | {STAND_INS.get(turn.category or "")}
    return [float(bool(members & codes)) for members in _MEMBERS[size]]
