"""Checks parsed JSON against the shape that a format has, and makes pieces of speech from its parts."""

import math
from typing import Any

import msgspec

from mistream import InputError, Turn

Label = str | int | None
_NOBODY = frozenset({"", "unknown", "pending"})  # what services write when they cannot tell who spoke


def shaped[Shape](value: Any, shape: type[Shape], service: str) -> Shape:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"not {service} JSON as mistream knows it: {str(error).replace('$.', '')}") from None
    except UnicodeError:
        raise InputError("the JSON holds a lone surrogate, which is not text") from None


def label(speaker: Label) -> str | None:
    name = "" if speaker is None else str(speaker).strip()
    return None if name.casefold() in _NOBODY else name


def _seconds(time: float | None, per_second: int) -> float | None:
    return time / per_second if time is not None and math.isfinite(time) else None


def piece(text: str, speaker: Label, start: float | None, end: float | None, per_second: int = 1) -> Turn:
    return Turn(text.strip(), speaker=label(speaker), start=_seconds(start, per_second), end=_seconds(end, per_second))


def has(value: Any, *path: str | int) -> bool:
    """Whether parsed JSON has this path of keys and places."""
    try:
        for step in path:
            value = value[step]
    except LookupError, TypeError:
        return False
    return True
