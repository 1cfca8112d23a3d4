"""Writes analyzers' state as JSON and reads it back, arrays included."""

import base64
import json
from typing import Any

import numpy as np

from mistream.contract import State

_ARRAY = "$array"


def _pack(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {_ARRAY: [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]}
    raise TypeError(f"state cannot hold a {type(value).__name__}")


def _unpack(value: dict[str, Any]) -> object:
    if _ARRAY not in value:
        return value
    kind, shape, data = value[_ARRAY]
    return np.frombuffer(base64.b64decode(data), kind).reshape(shape).copy()


def dump_state(state: State) -> str:
    return json.dumps(state, default=_pack, allow_nan=False, separators=(",", ":"))


def load_state(text: str) -> State:
    return json.loads(text, object_hook=_unpack)


def restored(state: State) -> State:
    """The state as a snapshot gives it back."""
    return load_state(dump_state(state))
