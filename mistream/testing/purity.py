"""Checks that a result depends on its row alone, by giving the same rows again in other circumstances."""

import itertools
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mistream.contract import Analyzer
from mistream.state import restored
from mistream.testing.comparison import difference
from mistream.testing.holdings import holdings
from mistream.testing.trial import AnalyzerFault, Step, Trial

Sessions = Sequence[Sequence[Step]]
_KEEP_IN_STATE = "Read what a session needs from row.state, and give it back in Result(value, state=...)."
_CHUNKS = (2, 7, 1000)  # rows


def _deviation(trial: Trial, batches: Iterable[Sequence[Step]], analyzer: Analyzer | None = None) -> str | None:
    """How the outcome of these steps first departs from the one that they had."""
    for steps in batches:
        when = f"on {steps[0].about}" if len(steps) == 1 else f"on {len(steps)} rows at once"
        try:
            outcomes = trial.outcomes([step.row for step in steps], when, analyzer)
        except AnalyzerFault as fault:
            return str(fault).partition(". ")[0]
        for step, outcome in zip(steps, outcomes, strict=True):
            for name, part in outcome.items():
                first = step.outcome[name]
                pair = (restored(first), restored(part)) if name == "state" else (first, part)
                if found := difference(*pair, name, trial.tolerance):
                    return f"on {step.about}, {found}"
    return None


def _alone(sessions: Sessions) -> list[list[Step]]:
    return [[step] for steps in sessions for step in steps]


def _swap_names(trial: Trial, sessions: Sessions) -> None:
    """Gives each session's name other turns, which spoils whatever the analyzer has filed under that name."""
    for steps, others in zip(sessions, [*sessions[1:], sessions[0]], strict=True):
        for step in reversed(steps):
            turn = replace(step.row.turn, session=others[0].row.turn.session)
            trial.outcomes([replace(step.row, turn=turn)], f"on {step.about}")


def check_memory(trial: Trial, sessions: Sessions) -> None:
    """What is held matters only if it changes a result or piles up, so caches and lazily loaded tables pass."""
    backwards = _alone(sessions)[::-1]
    start = holdings(trial.analyzer)
    _swap_names(trial, sessions)
    middle = holdings(trial.analyzer)
    found = _deviation(trial, backwards)
    end = holdings(trial.analyzer)
    if found := found or _deviation(trial, backwards, trial.build()):
        changed = [name for name in start if not start[name] == middle.get(name) == end.get(name)]
        suspect = f"Look at {changed[0]}, which changes as it runs." if changed else "Use no clock or random number."
        raise trial.fault(
            "memory",
            f"keeps state outside row.state (on self, in a closure or in a global), so other sessions and retries "
            f"change its results. Given the same row again: {found}. {suspect} {_KEEP_IN_STATE}",
        )
    for name in end:
        counts = [len(items) for held in (start, middle, end) if isinstance(items := held.get(name), range)]
        if len(counts) == 3 and counts[0] < counts[1] < counts[2]:
            raise trial.fault(
                "memory",
                f"keeps state outside row.state: {name} grows without bound, even on rows that it has met before. "
                f"{_KEEP_IN_STATE}",
            )


def _chunks(steps: Sequence[Step]) -> list[Sequence[Step]]:
    return [steps[start : start + size] for size in _CHUNKS for start in range(0, len(steps), size)]


def check_batches(trial: Trial, sessions: Sessions) -> None:
    """Batches are such as the engine makes: a stateful analyzer gets at most one row of each session."""
    cure = "Work out each row by itself: take no mean, maximum, position or unmasked padding from the batch."
    waves = [[step for step in wave if step] for wave in itertools.zip_longest(*sessions)]
    shuffle = random.Random(0).sample
    mixed: list[Sequence[Step]] = [*waves, *(shuffle(wave, len(wave)) for wave in waves)]
    if trial.initial_state is None:
        if found := _deviation(trial, [chunk for steps in sessions for chunk in _chunks(steps)]):
            raise trial.fault(
                "chunking",
                f"has results that depend on chunking. With several turns in one step: {found}. {cure} "
                "To look back at earlier turns, keep them in the state.",
            )
        mixed.append([step for wave in waves for step in wave])
    if found := _deviation(trial, mixed):
        raise trial.fault(
            "sessions",
            f"has results that depend on the other sessions in its chunk. With several in one step: {found}. {cure}",
        )


def check_snapshots(trial: Trial, sessions: Sessions) -> None:
    if trial.initial_state is None:
        return
    steps = [replace(step, row=replace(step.row, state=restored(step.row.state))) for (step,) in _alone(sessions)]
    if found := _deviation(trial, _alone([steps])):
        raise trial.fault(
            "snapshot",
            f"has state that does not survive a snapshot: {found}. A tuple comes back as a list, and a Counter or "
            "defaultdict as a dict; keep plain lists and dicts.",
        )
