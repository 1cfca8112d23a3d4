"""Times as transcripts write them."""

import re

CLOCK = r"-?\d{1,3}:\d{1,2}(?::\d{1,2})?(?:[.,]\d{1,9})?(?: ?[AaPp][Mm]\b)?"
TIMING = re.compile(rf"\s*({CLOCK}) *--?> *({CLOCK})(?:\s.*)?")
_PARTS = re.compile(r"(-?)(?:(\d+):)?(\d+):(\d+)(?:[.,](\d+))? ?(?:([AP])M)?", re.IGNORECASE)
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
