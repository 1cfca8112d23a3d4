"""Local, streaming analysis of Motivational Interviewing transcripts."""

import importlib
from typing import TYPE_CHECKING

from mistream.errors import InputError, MistreamError, UsageError

if TYPE_CHECKING:
    from mistream.config import Config
    from mistream.contract import Analyzer, AnalyzerSpec, Context, End, Problem, Result, Row, Turn, hookimpl, per_turn
    from mistream.engine import Engine
    from mistream.reading.contract import Feed, Pause, Reader, RoleModel, Segment, Skipped, Source
    from mistream.reading.joining import join_turns
    from mistream.reading.transcripts import read

__all__ = [
    "Analyzer",
    "AnalyzerSpec",
    "Config",
    "Context",
    "End",
    "Engine",
    "Feed",
    "InputError",
    "MistreamError",
    "Pause",
    "Problem",
    "Reader",
    "Result",
    "RoleModel",
    "Row",
    "Segment",
    "Skipped",
    "Source",
    "Turn",
    "UsageError",
    "hookimpl",
    "join_turns",
    "per_turn",
    "read",
]
_MODULES = {
    "Config": "config",
    "Engine": "engine",
    "join_turns": "reading.joining",
    "read": "reading.transcripts",
    **dict.fromkeys(["Feed", "Pause", "Reader", "RoleModel", "Segment", "Skipped", "Source"], "reading.contract"),
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `mistream --help` does not wait for numpy and onnxruntime.
    if name not in __all__:
        raise AttributeError(f"module 'mistream' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mistream.{_MODULES.get(name, 'contract')}"), name)
