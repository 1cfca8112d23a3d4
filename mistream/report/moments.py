"""Finds the moments worth going through, and what the counselor did just before change talk."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mistream.report.transcript import Mark, Shown

_MOST = 3  # moments in a list
_QUESTION_RUN = 3
_LEAST_SURE = 0.25  # a code under this is too doubtful to put to someone
_LEAST_EFFECT = 0.05  # points of empathy
_PRAISE = {  # with a weight
    "AF": ("An affirmation, which names a strength or an effort.", 0.5),
    "EC": ("The choice is left with the client.", 0.5),
    "SEEK": ("The client’s permission or view is sought.", -0.1),
}


@dataclass(frozen=True)
class Exchange:
    """The counselor's neighbouring turns, and the client's on either side."""

    before: list[Shown]
    counselor: list[Shown]
    after: list[Shown]

    @property
    def marks(self) -> list[tuple[Shown, Mark]]:
        return [(turn, mark) for turn in self.counselor for mark in turn.marks]

    @property
    def prompt(self) -> Shown | None:
        return self.before[-1] if self.before else None


@dataclass(frozen=True)
class Moment:
    reason: str
    turn: Shown  # the counselor's
    weight: float  # 0 leaves it out
    doubtful: bool = False  # the code that the reason rests on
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


def _marked(turn: Shown, mark: Mark, reason: str, weight: float, **around: Shown | None) -> Moment:
    sure = _sureness(mark)
    return Moment(reason, turn, weight + sure if sure >= _LEAST_SURE else 0, mark.doubtful, **around)


def _strengths(exchanges: Sequence[Exchange], empathy: Mapping[str, Any]) -> Iterator[Moment]:
    for exchange in exchanges:
        change = _with("change", exchange.after)
        for turn, mark in exchange.marks:
            if mark.code in ("REC", "RF") and change:
                yield _marked(turn, mark, "A complex reflection, and change talk followed.", 1, after=change)
            elif mark.code in ("REC", "RF"):
                yield _marked(turn, mark, "A complex reflection, which adds meaning.", 0.2, before=exchange.prompt)
            elif mark.code == "QUO" and change:
                yield _marked(turn, mark, "An open question, and change talk followed.", 0, after=change)
            elif mark.code in _PRAISE:
                yield _marked(turn, mark, *_PRAISE[mark.code])
    for turn, effect in _movers(exchanges, empathy.get("raised_by", ())):
        yield Moment("Among the turns that raised the empathy estimate most.", turn, 0.5 + effect)


def _weaknesses(exchanges: Sequence[Exchange], empathy: Mapping[str, Any]) -> Iterator[Moment]:
    questions = 0
    for exchange in exchanges:
        before = exchange.prompt
        for turn, mark in exchange.marks:
            if mark.kind == "nonadherent":
                cure = "reflect what was said" if mark.code in ("CO", "WA") else "ask permission, or ask for ideas"
                yield _marked(turn, mark, f"{mark.name}. Instead, try to {cure}.", 1.2, before=before)
        asked = _with("question", exchange.counselor)
        if _with("reflection", exchange.counselor):
            questions = 0
            continue
        if _with("adherent", exchange.counselor):
            continue
        questions += asked is not None
        if asked and questions == _QUESTION_RUN:
            yield Moment("Three questions and no reflection. Try reflecting an answer.", asked, 1.2, before=before)
        change, moved_on = _with("change", exchange.before), _with("input", exchange.counselor) or asked
        if change and moved_on:
            surest = max((mark for mark in change.marks if mark.kind == "change"), key=_sureness)
            yield _marked(moved_on, surest, "Change talk went by. Try reflecting it first.", 0.4, before=change)
    for turn, effect in _movers(exchanges, empathy.get("lowered_by", ())):
        # A greeting or an open question can lower the estimate too, but is nothing to work on.
        codes = {mark.code for mark in turn.marks}
        if ("QUC" in codes or "input" in turn.kinds) and not {"reflection", "adherent", "QUO"} & {*turn.kinds, *codes}:
            yield Moment("Among the turns that lowered the empathy estimate most.", turn, 0.5 + effect)


def _chosen(moments: Iterable[Moment]) -> list[Moment]:
    """The weightiest, with no turn twice and no reason twice while there are others, in the session's order."""
    by_turn: dict[int, Moment] = {}
    for moment in sorted((moment for moment in moments if moment.weight), key=lambda moment: -moment.weight):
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
        codes = {mark.code for _, mark in exchange.marks}
        codes = codes - {"FA", "FI", "NC"} or codes  # An "okay" before a question is not what was answered.
        replies.update(codes if exchange.after else ())
        changes.update(codes if _with("change", exchange.after) else ())
    order = sorted(replies, key=lambda code: (-changes[code], replies[code], code))
    return [Lead(Mark(code), changes[code], replies[code]) for code in order]
