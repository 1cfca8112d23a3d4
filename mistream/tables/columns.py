"""The columns of exported sheets, as both their writer and the table reader know them.

A sheet by turn has a row for each turn. A sheet by utterance also has the column `UTTERANCE`: its neighbouring rows
with the same `SESSION` and `TURN` are one turn, whose texts join with a space and whose codes follow one another.
`START` and `END` are the turn's, in seconds, or empty. A workbook has the table on its first sheet.

`CODES` is the column that a user corrects. It holds the codes that were counted, parted by spaces, in order and with
repeats: `mistream.coding.normalize([cell])` reads it. An empty cell there means that the row has no code, so it is
read as `()`, not None. Every other column of results, `MODEL_CODES` included, is ignored on reading.
"""

import re
from collections.abc import Collection

SESSION = "session"
TURN = "turn"
UTTERANCE = "utterance"
SPEAKER = "speaker"
ROLE = "role"
START = "start"
END = "end"
TEXT = "text"
CODES = "codes"
MODEL_CODES = "model_codes"
MODEL = "model"
JSON = "_json"  # after the name of an analyzer that has no columns of its own

# Where a spreadsheet could see a formula start: where it expects semicolons, it also starts a cell after one of
# those or a line break. Apostrophes before the formula are included, so that escaping can be undone.
_CELL_START = r"(?:^|(?<=[;\r\n]))"
_FORMULA = r"(?='*+[^\S\r\n]*+[=+\-@＝＋－＠])"
_TO_ESCAPE = re.compile(rf"{_CELL_START}{_FORMULA}|^(?='*+[\t\r\n])")
_ESCAPED = re.compile(rf"{_CELL_START}'{_FORMULA}|^'(?='*+[\t\r\n])")


def is_exported(header: Collection[str]) -> bool:
    """Whether a table with these column names is a sheet of turns or utterances that mistream wrote."""
    return {TEXT, CODES, MODEL_CODES} <= {*header}


def escape(cell: str) -> str:
    """Puts an apostrophe before text that a spreadsheet could run."""
    return _TO_ESCAPE.sub("'", cell)


def unescape(cell: str) -> str:
    """Undoes `escape`. For the session, speaker and text of an exported sheet, whether CSV or a workbook."""
    return _ESCAPED.sub("", cell)
