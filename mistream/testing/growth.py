"""Checks, in one long session, that an analyzer's state stops growing."""

import copy
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mistream.contract import State
from mistream.testing.comparison import size
from mistream.testing.sessions import TrialSession, long_round
from mistream.testing.trial import Trial
from mistream.testing.upstream import Upstream

_STAGES = (8, 16, 32, 64)  # rounds, of about 50 turns, after which a state that has stopped growing passes
_RUNAWAY = 300_000  # growth in `size` that needs no further proof


def _states(trial: Trial, upstream: Upstream, sessions: Sequence[TrialSession]) -> Iterator[tuple[int, State]]:
    """The number of turns and the state after each round."""
    state = copy.deepcopy(trial.initial_state)
    for number in itertools.count():
        for row in upstream.rows(long_round(sessions, number)):
            when = f"on turn {row.index:,} of a long session"
            (result,) = trial.step([replace(row, state=state)], when)
            state = state if result.state is None else result.state
        trial.check_state(state, when)
        trial.summary(state, when)
        yield row.index + 1, state


def _sizes(state: State) -> dict[str, int]:
    parts = state if isinstance(state, dict) else {}
    return {f"state[{key!r}]": size(part) for key, part in parts.items()}


def check_growth(trial: Trial, upstream: Upstream, sessions: Sequence[TrialSession]) -> None:
    """A window or a set of codes fills up and then rests. A leak sets a new record in every stretch."""
    if trial.initial_state is None:
        return
    sizes: list[int] = []
    for turns, state in itertools.islice(_states(trial, upstream, sessions), _STAGES[-1]):
        if not sizes:
            first_turns, first = turns, _sizes(state)
        sizes.append(size(state))
        half = len(sizes) // 2
        if len(sizes) in _STAGES and max(sizes[half:]) <= max(sizes[:half]):
            return
        if len(sizes) in _STAGES[1:] and sizes[-1] - sizes[half - 1] > _RUNAWAY:
            break
    records = [max(sizes[: len(sizes) * eighths // 8]) for eighths in range(4, 9)]
    if all(earlier < later for earlier, later in itertools.pairwise(records)):
        gains = {name: now - first[name] for name, now in _sizes(state).items() if now > first.get(name, now)}
        place = max(gains, key=gains.__getitem__) if sum(gains.values()) > (sizes[-1] - sizes[0]) / 2 else "the state"
        raise trial.fault(
            "growth",
            f"has state that grows without bound: its size went from {sizes[0]:,} after {first_turns} turns to "
            f"{sizes[-1]:,} after {turns:,}, and {place} is still growing. Keep running sums and counts, or only "
            "the last few turns: window[-10:].",
        )
