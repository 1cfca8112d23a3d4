"""Lets anyone check an analyzer against the contract. It needs no test framework and no corpus."""

from collections.abc import Iterable, Mapping
from typing import Any

from mistream.contract import AnalyzerSpec, Turn
from mistream.errors import UsageError
from mistream.testing.growth import check_growth
from mistream.testing.purity import check_batches, check_memory, check_snapshots
from mistream.testing.sessions import trial_sessions
from mistream.testing.trial import AnalyzerFault, Trial
from mistream.testing.upstream import Upstream

__all__ = ["AnalyzerFault", "check_analyzer"]


def check_analyzer(
    spec: AnalyzerSpec,
    *,
    options: Mapping[str, Any] | None = None,
    turns: Iterable[Turn | Mapping[str, Any]] = (),
    analyzers: Iterable[AnalyzerSpec] = (),
    **settings: Any,
) -> None:
    """Runs an analyzer on fictional sessions, and raises `AnalyzerFault` with the first mistake and its cure.

    `options` are the analyzer's own. `turns` are tried too, as one more session: give some that set the analyzer off.
    `analyzers` and `settings` are as for `Engine`, to supply what it requires or to choose the model and device.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    if not isinstance(spec, AnalyzerSpec):
        raise UsageError(
            f"check_analyzer takes what per_turn gives, or an AnalyzerSpec(name, build); not a {type(spec).__name__}"
        )
    upstream = Upstream(spec, options or {}, analyzers, settings)
    sessions = trial_sessions(turns)
    try:
        trial = Trial(spec, upstream.context)
        steps = [trial.follow(upstream.rows(session.turns), session.about) for session in sessions]
        check_memory(trial, steps)
        check_batches(trial, steps)
        check_snapshots(trial, steps)
        check_growth(trial, upstream, sessions)
    except AnalyzerFault as fault:
        raise fault.with_traceback(None) from fault.__cause__  # Only the analyzer's own frames are of use.
