"""Local, streaming analysis of Motivational Interviewing transcripts."""

import importlib
from typing import TYPE_CHECKING

from mistream.errors import InputError, MistreamError, UsageError

if TYPE_CHECKING:
    from mistream.config import Config
    from mistream.contract import Analyzer, AnalyzerSpec, Context, End, Problem, Result, Row, Turn, hookimpl, per_turn
    from mistream.engine import Engine
    from mistream.reading import read

__all__ = [
    "Analyzer",
    "AnalyzerSpec",
    "Config",
    "Context",
    "End",
    "Engine",
    "InputError",
    "MistreamError",
    "Problem",
    "Result",
    "Row",
    "Turn",
    "UsageError",
    "hookimpl",
    "per_turn",
    "read",
]
_MODULES = {"Config": "config", "Engine": "engine", "read": "reading"}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `mistream --help` does not wait for numpy and onnxruntime.
    if name not in __all__:
        raise AttributeError(f"module 'mistream' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mistream.{_MODULES.get(name, 'contract')}"), name)
