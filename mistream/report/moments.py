"""Finds the moments worth going through, and what the counselor did just before change talk."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mistream.report.transcript import Mark, Shown

_MOST = 3  # moments in a list
_QUESTION_RUN = 3
_LEAST_EFFECT = 0.05  # points of empathy


@dataclass(frozen=True)
class Exchange:
    """The counselor's neighbouring turns, and the client's on either side."""

    before: list[Shown]
    counselor: list[Shown]
    after: list[Shown]


@dataclass(frozen=True)
class Moment:
    reason: str
    turn: Shown  # the counselor's
    weight: float
    before: Shown | None = None
    after: Shown | None = None


@dataclass(frozen=True)
class Lead:
    mark: Mark
    changes: int  # replies with change talk
    replies: int


def exchanges_of(turns: Iterable[Shown]) -> list[Exchange]:
    pair = (turn for turn in turns if turn.role != "other")
    runs = [[], *(list(run) for _, run in itertools.groupby(pair, lambda turn: turn.role)), []]
    triples = zip(runs, runs[1:], runs[2:], strict=False)
    return [Exchange(*triple) for triple in triples if triple[1][0].role == "counselor"]


def _with(kind: str, turns: Iterable[Shown]) -> Shown | None:
    return next((turn for turn in turns if any(mark.kind == kind for mark in turn.marks)), None)


def _sureness(mark: Mark) -> float:
    return 1 if mark.score is None else mark.score


def _movers(exchanges: Sequence[Exchange], movers: Iterable[Mapping[str, Any]]) -> Iterator[tuple[Shown, float]]:
    effects = {mover["index"]: abs(mover["effect"]) for mover in movers}
    for turn in (turn for exchange in exchanges for turn in exchange.counselor):
        if (effect := effects.get(turn.event["index"], 0)) >= _LEAST_EFFECT:
            yield turn, effect


def _strengths(exchanges: Sequence[Exchange], empathy: Mapping[str, Any]) -> Iterator[Moment]:
    for exchange in exchanges:
        change, before = _with("change", exchange.after), exchange.before[-1] if exchange.before else None
        for turn, mark in ((turn, mark) for turn in exchange.counselor for mark in turn.marks):
            if mark.code in ("REC", "RF") and change:
                yield Moment("A complex reflection, and change talk followed.", turn, 1 + _sureness(mark), after=change)
            elif mark.code in ("REC", "RF"):
                yield Moment("A complex reflection: it goes beyond what was said.", turn, _sureness(mark), before)
            elif mark.code == "AF":
                yield Moment("An affirmation: it names a strength or an effort.", turn, 0.5 + _sureness(mark))
            elif mark.code == "EC":
                yield Moment("The choice is left with the client.", turn, 0.5 + _sureness(mark))
            elif mark.code == "SEEK":
                yield Moment("The client’s permission or view is sought.", turn, 0.9)
            elif mark.code == "QUO" and change:
                yield Moment("An open question drew out change talk.", turn, _sureness(mark), after=change)
    for turn, effect in _movers(exchanges, empathy.get("raised_by", ())):
        yield Moment("Among the turns that raised the empathy estimate most.", turn, 0.5 + effect)


def _weaknesses(exchanges: Sequence[Exchange], empathy: Mapping[str, Any]) -> Iterator[Moment]:
    questions = 0
    for exchange in exchanges:
        before = exchange.before[-1] if exchange.before else None
        for turn, mark in ((turn, mark) for turn in exchange.counselor for mark in turn.marks):
            if mark.kind == "nonadherent":
                cure = (
                    "reflect what the client said" if mark.code in ("CO", "WA") else "ask permission or ask for ideas"
                )
                yield Moment(f"{mark.name}. Instead, try to {cure}.", turn, 0.5 + 2 * _sureness(mark), before)
        asked = _with("question", exchange.counselor)
        if _with("reflection", exchange.counselor):
            questions = 0
            continue
        questions += asked is not None
        if asked and questions == _QUESTION_RUN:
            yield Moment("A third question with no reflection between. Try reflecting the answer.", asked, 1.2, before)
        change, moved_on = _with("change", exchange.before), _with("input", exchange.counselor) or asked
        if change and moved_on and not _with("adherent", exchange.counselor):
            sure = max(_sureness(mark) for mark in change.marks if mark.kind == "change")
            yield Moment("Change talk went by unreflected. Try saying it back first.", moved_on, 0.4 + sure, change)
    for turn, effect in _movers(exchanges, empathy.get("lowered_by", ())):
        if not {"reflection", "adherent"} & {*turn.kinds}:
            yield Moment("Among the turns that lowered the empathy estimate most.", turn, 0.5 + effect)


def _chosen(moments: Iterable[Moment]) -> list[Moment]:
    """The weightiest, with no turn twice and no reason twice while there are others, in the session's order."""
    by_turn: dict[int, Moment] = {}
    for moment in sorted(moments, key=lambda moment: -moment.weight):
        by_turn.setdefault(moment.turn.event["index"], moment)
    repeats: Counter[str] = Counter()
    ranked = []
    for index, moment in by_turn.items():
        ranked.append((repeats[moment.reason] - moment.weight, index))
        repeats[moment.reason] += 1
    return [by_turn[index] for index in sorted(index for _, index in sorted(ranked)[:_MOST])]


def moments(exchanges: Sequence[Exchange], empathy: Mapping[str, Any]) -> tuple[list[Moment], list[Moment]]:
    """The strongest, and those to work on. No turn is in both."""
    strong = _chosen(moment for moment in _strengths(exchanges, empathy) if "nonadherent" not in moment.turn.kinds)
    praised = {moment.turn.event["index"] for moment in strong}
    return strong, _chosen(weak for weak in _weaknesses(exchanges, empathy) if weak.turn.event["index"] not in praised)


def leads(exchanges: Iterable[Exchange]) -> list[Lead]:
    """For each thing that the counselor did, how many of the client's replies to it held change talk."""
    changes: Counter[str] = Counter()
    replies: Counter[str] = Counter()
    for exchange in exchanges:
        codes = {mark.code for turn in exchange.counselor for mark in turn.marks}
        replies.update(codes if exchange.after else ())
        changes.update(codes if _with("change", exchange.after) else ())
    order = sorted(replies, key=lambda code: (-changes[code], replies[code], code))
    return [Lead(Mark(code), changes[code], replies[code]) for code in order]
