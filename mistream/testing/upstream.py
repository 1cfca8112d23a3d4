"""Gets an analyzer's context and rows from a real engine, in which a stand-in takes its place."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mistream.contract import Analyzer, AnalyzerSpec, Context, Result, Row, Turn
from mistream.engine import Engine
from mistream.errors import UsageError


class Upstream:
    context: Context

    def __init__(
        self,
        spec: AnalyzerSpec,
        options: Mapping[str, Any],
        analyzers: Iterable[AnalyzerSpec],
        settings: Mapping[str, Any],
    ) -> None:
        self._rows: list[Row] = []
        name = f"{spec.name}_under_check"  # The analyzer itself may be one of the engine's.
        stand_in = replace(spec, name=name, build=self._build, default=True)
        defaults = {"device": "cpu", "disable": [] if spec.requires else ["encoder"]}
        try:
            self._engine = Engine(analyzers=[*analyzers, stand_in], options={name: options}, **{**defaults, **settings})
        except UsageError as error:
            raise UsageError(str(error).replace(name, spec.name)) from None
        if name not in self._engine.analyzers:
            raise UsageError(f"{spec.name} requires an analyzer that is disabled, or that this model lacks")

    def _build(self, context: Context) -> Analyzer:
        self.context = context
        return self

    def initial_state(self) -> None:
        return None

    def step(self, rows: Sequence[Row]) -> list[Result]:
        self._rows += rows
        return [Result() for _ in rows]

    def rows(self, turns: Sequence[Turn]) -> list[Row]:
        """The rows, as yet without state, for a session's next turns."""
        self._rows = []
        for event in self._engine.feed(turns):
            if event["type"] == "error":
                raise UsageError(f"the check cannot run: {event['message']}")
        return self._rows
