"""Walks nested values: finds where two differ, and measures one."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np


def _parts(value: object) -> dict[Any, Any] | None:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _packed(value: object) -> object:
    """A list of floats as an array, which is much quicker to go through."""
    return np.array(value) if isinstance(value, list) and {*map(type, value)} == {float} else value


def walk(value: object, path: str) -> Iterator[tuple[str, Any]]:
    """The value and everything in it, each with its path."""
    value = _packed(value)
    yield path, value
    for key, part in (_parts(value) or {}).items():
        yield from walk(part, f"{path}[{key!r}]")


def size(value: object) -> int:
    """Counts items, characters and array cells. A number counts as one unless it outgrows 64 bits."""
    value = _packed(value)
    if isinstance(value, np.ndarray):
        return value.size
    if isinstance(value, str):
        return 1 + len(value)
    if isinstance(value, int):
        return 1 + value.bit_length() // 64
    return 1 + sum(map(size, (_parts(value) or {}).values()))


def difference(one: Any, other: Any, path: str, tolerance: float = 0) -> str | None:
    """Where two values first differ. Strings are not quoted, since they may be speech."""
    ones, others = _parts(one), _parts(other)
    if ones is not None and others is not None:
        if ones.keys() != others.keys():
            return f"{path} has other items"
        found = (difference(part, others[key], f"{path}[{key!r}]", tolerance) for key, part in ones.items())
        return next(filter(None, found), None)
    if isinstance(one, Real) and isinstance(other, Real):
        same = one == other or (math.isnan(one) and math.isnan(other))
        if not (same or (isinstance(one, int) and isinstance(other, int))):
            # A large float32 has more noise, but the slack is capped so that two times of day still differ.
            same = abs(float(one) - float(other)) <= tolerance * min(max(1, abs(float(one)) / 10), 10)
        return None if same else f"{path} was {one}, then {other}"
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray) and one.dtype.kind == "f":
        same = one.shape == other.shape and np.allclose(one, other, tolerance / 10, tolerance, equal_nan=True)
    elif isinstance(one, np.ndarray | np.generic):
        same = np.array_equal(one, other)
    elif isinstance(one, str | bytes | set | frozenset):
        same = isinstance(other, type(one)) and one == other
    else:  # An object of a plugin's own need not define equality.
        same = type(one) is type(other)
    return None if same else f"{path} differs"
