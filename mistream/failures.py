"""Counts a third party's failures in a session, and switches off an analyzer that keeps failing.

The count is kept among the session's states, so checkpoints and snapshots carry it as they do the rest.
"""

from collections.abc import Iterable, Mapping

from mistream.contract import AnalyzerSpec, State

MOST_IN_A_ROW = 5
PREFIX = "$failures:"  # and the analyzer's name. The value is a count or, once it is switched off, the reason.


def is_off(name: str, states: Mapping[str, State]) -> bool:
    return isinstance(states.get(PREFIX + name), str)


def count_turn(name: str, states: dict[str, State], cause: str | None) -> None:
    """Takes the outcome of a turn that the analyzer was given: the cause of its failure, or None."""
    in_a_row = states.pop(PREFIX + name, 0) + 1
    if cause is not None:
        reason = f"it failed on {in_a_row} turns in a row ({cause})"
        states[PREFIX + name] = in_a_row if in_a_row < MOST_IN_A_ROW else reason


def switched_off(specs: Iterable[AnalyzerSpec], states: Mapping[str, State]) -> dict[str, str]:
    """Why each analyzer that no longer runs in a session does not. `specs` come after those that they require."""
    reasons: dict[str, str] = {}
    for spec in specs:
        if is_off(spec.name, states):
            reasons[spec.name] = states[PREFIX + spec.name]
        elif lost := reasons.keys() & spec.requires:
            reasons[spec.name] = f"it requires {min(lost)}"
    return reasons
