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

# What a spreadsheet could take for a formula. Apostrophes before it are included, so that escaping can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def is_exported(header: Collection[str]) -> bool:
    """Whether a table with these column names is a sheet of turns or utterances that mistream wrote."""
    return {TEXT, CODES, MODEL_CODES} <= {*header}


def escape(cell: str) -> str:
    """Puts an apostrophe before text that a spreadsheet could run."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape(cell: str) -> str:
    """Undoes `escape`. For the session, speaker and text of an exported sheet, whether CSV or a workbook."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
