"""Times as transcripts write them."""

import math
import re
import unicodedata
from collections.abc import Iterable

CLOCK = r"-?\d{1,3}:\d{1,2}(?::\d{1,2})?(?:[.,]\d{1,9})?(?: ?[AaPp][Mm]\b)?"
TIMING = re.compile(rf"\s*({CLOCK}) *--?> *({CLOCK})(?:\s.*)?")
_PARTS = re.compile(r"(-?)(?:(\d+):)?(\d+):(\d+)(?:[.,](\d+))? ?(?:([AP])M)?", re.IGNORECASE)
_CLOCKS = re.compile(CLOCK)
_DATED = re.compile(rf"^\d{{4}}-\d\d-\d\d[T ]({CLOCK}).*")  # Its zone is no second time.
_DASH = re.compile(r"(?<=\d)-")  # between two times, and so no minus
_DECIMAL = re.compile(r"([.,])(?:\d{1,2}|\d{4,})$|[.,]\d{3}([.,])\d+$")
_UNPADDED = re.compile(r"\d+:(?:\d:\d+|\d+:\d)[.,]")


def is_unpadded(timing: str) -> bool:
    """Microsoft Graph pads no field with zeros, not even the last: 0:0:11.40 is 11 seconds and 40 milliseconds."""
    return bool(_UNPADDED.search(timing))


def seconds(clock: str | None, unpadded: bool = False) -> float | None:
    if not clock or not (parts := _PARTS.fullmatch(clock)):
        return None
    sign, hours, minutes, whole, fraction, half = parts.groups("")
    if half:
        hours, minutes, whole = (hours, minutes, whole) if hours else (minutes, whole, "0")
        hours = str(int(hours) % 12 + 12 * (half.upper() == "P"))
    total = int(hours or 0) * 3600 + int(minutes) * 60 + int(whole)
    return float(f"{sign}{total}.{fraction.zfill(3) if unpadded else fraction}")


def clock_times(text: str) -> list[float | None]:
    """The times in a text such as "[0:03-0:09]"."""
    return [seconds(clock) for clock in _CLOCKS.findall(_DASH.sub(" ", text))]


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that some cell shows to be the decimal one. 1,250 alone does not."""
    shown = (_DECIMAL.search(cell) for cell in cells if ":" not in cell and len(cell) < 40)
    return next((found[1] or found[2] for found in shown if found), None)


def cell_times(cell: str, mark: str | None, per_second: int) -> list[float | None]:
    """The times in a table's cell: on a clock, or as a number."""
    cell = unicodedata.normalize("NFKC", cell[:80])
    if ":" in cell or not cell:
        return clock_times(_DATED.sub(r"\1", cell))
    mark = mark or ("." if per_second > 1 or "." in cell else ",")
    # With three digits after it, the other mark parts thousands.
    digits = re.sub(rf"(?<=\d)(?!{re.escape(mark)})[ '’.,](?=\d{{3}}\b)", "", cell)
    try:
        number = float(digits.replace(",", ".").removesuffix("s"))
    except ValueError:
        return []
    return [number / per_second] if math.isfinite(number) else []
