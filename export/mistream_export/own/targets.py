"""Turns people's codes into training targets, which claim no more than the codes say."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mistream.codes import CATEGORIES, CATEGORY_OF, MISC28
from mistream.coding import MITI_FROM, MITI_OF, NOT_CODED
from mistream_export.corpora.conversation import Conversation, Utterance
from mistream_export.networks.tagger import CATEGORY_NAMES
from mistream_export.own.sessions import CodedTurn, Session
from mistream_export.training.examples import Example, Floats, example_of, sentences

# The MISC28 codes that each code may stand for. The first stands in where nothing teaches the difference.
_MEANINGS = {miti: tuple(code for code in codes if code in MISC28) for miti, codes in MITI_FROM.items()} | {
    NOT_CODED: ("FA", "FI", "ST", "SU"),
    "SEEK": ("QUC", "QUO", "EC", "ST"),
}
_OPEN = re.compile(r"\b(?:what|how(?! (?:many|much|long|often|old))|why|tell me|describe)\b", re.IGNORECASE)


def meanings(code: str, by_volley: bool) -> tuple[str, ...]:
    """To a MITI coder, a complex reflection may be a reframe and a confrontation may be a warning."""
    return (code,) if code in MISC28 and not (by_volley and code in MITI_OF) else _MEANINGS[MITI_OF.get(code, code)]


def _marks(codes: Collection[str]) -> Floats:
    return np.array([code in codes for code in MISC28], np.float32)


@dataclass(frozen=True)
class Scheme:
    """What a lab's codes mean to one model."""

    told_apart: Collection[str]  # the MISC28 codes that the base model knows, or that the data gives by name
    seeking: bool  # whether the coders give Seeking Collaboration

    @classmethod
    def of(cls, sessions: Iterable[Session], known: Collection[str]) -> Scheme:
        used = {code for session in sessions for turn in session.turns for code in turn.codes}
        return cls({*known, *used.intersection(MISC28)}, "SEEK" in used)

    def options(self, code: str, by_volley: bool, text: str) -> set[str]:
        wide = meanings(code, by_volley)
        if options := {one for one in wide if one in self.told_apart}:
            return options
        return {"QUO" if _OPEN.search(text) else "QUC"} if "QUO" in wide else {wide[0]}

    def _placed(
        self, codes: Sequence[str], texts: Sequence[str], by_volley: bool
    ) -> tuple[list[set[str]], list[set[str]]]:
        """The options for each sentence of a row, and those of which some sentence must have one."""
        if len(codes) > 1 and (not by_volley or len(texts) < len(codes)):  # SEEK then qualifies another code.
            codes = [code for code in codes if code != "SEEK"] or codes
        if len(texts) == len(codes) and not (by_volley and codes[1:]):  # MISC lists its utterances in order.
            return [self.options(code, by_volley, text) for code, text in zip(codes, texts, strict=True)], []
        unsaid = [NOT_CODED, *(["RES"] if "REC" in codes else [])] if by_volley and texts[1:] else []
        among = [{one for code in [*codes, *unsaid] for one in self.options(code, by_volley, text)} for text in texts]
        present = [{one for text in texts for one in self.options(code, by_volley, text)} for code in sorted({*codes})]
        return among, present if len({*codes, *unsaid}) > 1 else []

    def example(self, turn: CodedTurn, by_volley: bool) -> Example:
        by_volley &= turn.role == "counselor"
        cuts = [start for start, _ in turn.parts]
        example, spans = example_of(turn, cuts), sentences(turn.text, cuts)
        among: list[set[str]] = [set() for _ in spans]
        for (first, codes), end in zip(turn.parts, [*cuts[1:], len(turn.text)], strict=True):
            rows = [row for row, (start, _) in enumerate(spans) if first <= start < end]
            texts = [example.segments[row] for row in rows]
            if not (codes and rows):
                continue
            among[rows[0] : rows[-1] + 1], present = self._placed(codes, texts, by_volley)
            example.present += map(_marks, present)
            example.bounded &= len(rows) >= len({*codes} - {"SEEK"})
            if self.seeking and turn.role == "counselor":
                if "SEEK" in codes:  # Its likeliest place is the last question.
                    example.seeks[max(rows, key=lambda row: ("?" in example.segments[row], row)), 1] = 1
                else:
                    example.seeks[rows, 0] = 1
        if not any(among) or (by_volley and not example.present):  # Nothing says that it is all one utterance.
            example.bounded &= bool(re.search(r"[.?!]", turn.text))
        for row, options in enumerate(among):
            example.codes[row] = _marks(options if len(options) == 1 else ())
        if any(len(options) > 1 for options in among):
            example.among = np.array([_marks(options if len(options) > 1 else MISC28) for options in among])
        if all(codes for _, codes in turn.parts):
            main = _main_categories(turn)
            example.category[[CATEGORY_NAMES.index(name) for name in main]] = 1 / max(len(main), 1)
        return example

    def examples(self, session: Session) -> list[Example]:
        return [self.example(turn, session.by_volley) for turn in session.turns]


def _main_categories(turn: CodedTurn) -> list[str]:
    """Those that may be the turn's main one."""
    *marked, plain = CATEGORIES[turn.role]
    found = {CATEGORY_OF[meanings(code, False)[0]] for code in turn.codes - {"SEEK"}}
    return [name for name in marked if name in found] or ([] if "SEEK" in turn.codes or not found else [plain])


def taught(examples: Iterable[Example]) -> set[str]:
    """The codes that some target names or allows."""
    totals = np.zeros(len(MISC28))
    for example in examples:
        totals += example.codes.sum(0)
        if example.among is not None:
            totals += example.among[~example.among.all(1)].sum(0)
    return {code for code, total in zip(MISC28, totals, strict=True) if total}


def as_calibration(session: Session) -> Conversation:
    """The labels in the form that `training.calibration` reads: a category, and MISC28 codes where they are certain."""
    turns = []
    for turn in session.turns:
        options = [meanings(code, session.by_volley) for _, codes in turn.parts for code in codes if code != "SEEK"]
        certain = [codes[0] for codes in options if len(codes) == 1]
        main = _main_categories(turn)
        turns.append(
            replace(
                turn,
                category=main[0] if len(main) == 1 else None,
                codes=frozenset(certain if len(certain) == len(options) else ()),
                utterances=tuple(Utterance(0, code) for codes in options for code in codes),
            )
        )
    return replace(session, turns=tuple(turns))
