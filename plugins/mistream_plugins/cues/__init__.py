"""Quiet cues for a live session, by rules that are kept as data."""

from mistream import AnalyzerSpec, hookimpl
from mistream_plugins.cues.analyzer import Cues, Options


@hookimpl
def mistream_analyzers() -> list[AnalyzerSpec]:
    return [AnalyzerSpec("cues", Cues, requires=["misc"], options=Options, default=False)]
