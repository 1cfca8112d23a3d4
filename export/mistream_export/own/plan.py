"""Checks that a lab's data can train a model, splits it, and settles which heads it can teach."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mistream import InputError
from mistream_export.own.sessions import Session, listed
from mistream_export.recipe import OwnRecipe

LEAST_SESSIONS = 3  # one each to train, to calibrate and to hold out
LEAST_TURNS = {"adapt": 50, "fresh": 200}  # coded ones of the counselor
LEAST_CLIENT_TURNS = 50
LEAST_RATINGS = 10
LEAST_SHARED_LAUGHS = 30
_CALIBRATING = 0.1


@dataclass(frozen=True)
class Plan:
    sessions: list[Session]  # each with its split: `train`, `valid` to calibrate on, or `test`
    unit: str  # what no two sides of the split share: "counselor" or "session"
    untaught: dict[str, str]  # why the data cannot teach "empathy", "humor" or "client" codes

    def of(self, *splits: str) -> list[Session]:
        return [session for session in self.sessions if session.split in splits]


def _check_codes(sessions: Sequence[Session], where: str) -> None:
    for role in ("counselor", "client"):
        found = [turn.codes for session in sessions for turn in session.turns if turn.role == role and turn.codes]
        if len({*found}) == 1 and (role == "counselor" or len(found) >= LEAST_CLIENT_TURNS):
            raise InputError(
                f"the {role}'s codes have one class: every coded turn {where} is {' '.join(sorted(found[0]))}; "
                f"add turns with other codes{', or leave the client uncoded' if role == 'client' else ''}"
            )


def _check(sessions: Sequence[Session], kind: str) -> None:
    turns = [turn for session in sessions for turn in session.turns]
    if not any(turn.codes for turn in turns):
        raise InputError("the data has no codes; give them in a column or field `codes`, or pass --codes-column")
    if (count := len({session.digest for session in sessions if session.coded})) < LEAST_SESSIONS:
        raise InputError(
            f"too few coded sessions: the data has {count} and {LEAST_SESSIONS} different ones are needed, so that "
            "some can be held out; a table names its sessions in a column `session`"
        )
    if (count := sum(turn.role == "counselor" and bool(turn.codes) for turn in turns)) < LEAST_TURNS[kind]:
        raise InputError(f"too few coded counselor turns: the data has {count} and `{kind}` needs {LEAST_TURNS[kind]}")
    _check_codes(sessions, "in the data")
    ratings = [session.empathy for session in sessions if session.empathy]
    if len(ratings) >= LEAST_SESSIONS and len({*ratings}) == 1:
        raise InputError(
            f"the empathy ratings have one class: all {len(ratings)} are {ratings[0]:g}; "
            "add sessions with other ratings, or leave the ratings out"
        )
    if all(turn.humorous for turn in turns):
        raise InputError("the laughter marks have one class: every turn shares a laugh; mark only real laughter")


def _drawn(sessions: Sequence[Session], share: float, seed: int, spared: int) -> set[str]:
    """Groups with about this share of the coded turns, and of the uncoded sessions. `spared` coded sessions stay."""
    weights, sizes = Counter[str](), Counter[str]()
    for session in sessions:
        weights[session.group] += session.coded
    sizes.update(group for group, _ in {(session.group, session.digest) for session in sessions if session.coded})
    order = sorted(weights, key=lambda group: hashlib.sha256(f"{seed}/{group}".encode()).digest())
    uncoded, wanted = [group for group in order if not weights[group]], share * weights.total()
    drawn, left = [], sizes.total()
    most = left - spared
    for group in order:
        if 0 < weights[group] < 2 * wanted and left - sizes[group] >= spared:  # It brings the sum nearer to the share.
            drawn.append(group)
            wanted, left = wanted - weights[group], left - sizes[group]
    smallest = min(sizes, key=lambda group: (sizes[group] > most, weights[group], group))
    return {*(drawn or [smallest]), *uncoded[: round(share * len(uncoded))]}


def _split(sessions: Sequence[Session], recipe: OwnRecipe) -> tuple[list[Session], str]:
    named = {session.counselor for session in sessions if session.coded} - {None}
    unit = "counselor" if len(named) > 1 else "session"
    if unit == "counselor" and (nameless := [session.session for session in sessions if not session.counselor]):
        raise InputError(f"these sessions name no counselor, though others do: {listed(nameless)}; name one for each")
    firsts: dict[str, str] = {}  # Copies of a transcript stay together, whatever they are called.
    grouped = [
        replace(one, group=firsts.setdefault(one.digest, str(one.counselor) if unit == "counselor" else one.digest))
        for one in sessions
    ]
    test = _drawn(grouped, recipe.held_out, recipe.seed, spared=2)
    rest = [replace(one, group=one.digest) for one in grouped if one.group not in test]
    valid = _drawn(rest, _CALIBRATING, recipe.seed, spared=1)
    return [
        replace(one, split="test" if one.group in test else "valid" if one.digest in valid else "train")
        for one in grouped
    ], unit


def _untaught(plan: Plan) -> dict[str, str]:
    ratings = {session.digest: session.empathy for session in plan.of("train", "valid") if session.empathy}
    turns = [turn for session in plan.of("train") for turn in session.turns]
    counts = {
        "client": (sum(turn.role == "client" and bool(turn.codes) for turn in turns), LEAST_CLIENT_TURNS),
        "empathy": (len(ratings), LEAST_RATINGS),
        "humor": (sum(turn.humorous for turn in turns), LEAST_SHARED_LAUGHS),
    }
    things = {"client": "coded client turns", "empathy": "rated sessions", "humor": "turns with shared laughter"}
    untaught = {
        name: f"its training data had {count} {things[name]}, and {least} are needed"
        for name, (count, least) in counts.items()
        if count < least
    }
    if "empathy" not in untaught and len({*ratings.values()}) == 1:
        raise InputError("the empathy ratings have one class outside the held-out sessions; add other ratings")
    return untaught


def make_plan(sessions: Sequence[Session], recipe: OwnRecipe) -> Plan:
    _check(sessions, recipe.kind)
    plan = Plan(*_split(sessions, recipe), {})
    if not any(turn.role == "counselor" and turn.codes for session in plan.of("train") for turn in session.turns):
        raise InputError("too few sessions with the counselor's codes: none is left once some are held out")
    _check_codes(plan.of("train"), "outside the held-out sessions")
    return replace(plan, untaught=_untaught(plan))
