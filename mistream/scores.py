"""A summary's key scores in plain words, for the page and the terminal."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_SINGLE = re.compile(r"((?<![\d,])1 (?:reflection|question|word|second))s")


@dataclass(frozen=True)
class Wording:
    scheme: str
    key: str
    title: str
    basis: str  # takes the numerator and the denominator
    lacking: str  # why the denominator is empty


_WORDINGS = [
    Wording("miti4", "reflection_to_question", "Reflections per question", "{} reflections to {} questions", "no questions"),
    Wording("miti4", "percent_complex", "Complex reflections", "{} of {} reflections", "no reflections"),
    Wording("misc", "percent_open", "Open questions", "{} of {} questions", "no question coded open or closed"),
    Wording("misc", "percent_mi_consistent", "MI-consistent", "{} of {} utterances that count", "no utterance counts"),
    Wording("misc", "percent_change_talk", "Change talk", "{} of {} for or against change", "no change or sustain talk"),
    Wording("talk", "percent_counselor_words", "Counselor’s words", "{} of {} words", "no words"),
    Wording("talk", "percent_counselor_time", "Counselor’s time", "{} of {} seconds", "no times"),
    Wording("misc", "reflection_to_question", "Reflections per question", "{} reflections to {} questions", "no questions"),
    Wording("misc", "percent_complex", "Complex reflections", "{} of {} reflections", "no reflections"),
]  # fmt: skip


@dataclass(frozen=True)
class Score:
    title: str
    value: float | None
    percent: bool
    basis: str
    short_basis: str
    thresholds: Mapping[str, float]  # by level, rising

    @property
    def level(self) -> str | None:
        if self.value is None or not self.thresholds:
            return None
        reached = [level for level, least in self.thresholds.items() if self.value >= least]
        return reached[-1] if reached else "below fair"

    @property
    def text(self) -> str:
        if self.value is None:
            return "–"
        digits = 0 if self.percent else 2
        # Rounding must not lift a score onto a threshold that it missed.
        while any(self.value < least <= round(self.value, digits) for least in self.thresholds.values()):
            digits += 1
        return f"{self.value:.{digits}f}{'%' * self.percent}"


def key_scores(fidelity: Mapping[str, Any]) -> dict[str, Score]:
    """By names such as `miti4.percent_complex`."""
    scores = {}
    for wording in _WORDINGS:
        scheme, key = fidelity[wording.scheme], wording.key
        percent = key.startswith("percent")
        amounts = [f"{amount:,.0f}" for amount in scheme["fractions"][key]]
        basis = wording.lacking if scheme[key] is None else _SINGLE.sub(r"\1", wording.basis.format(*amounts))
        short = (" of " if percent else " to ").join(amounts)
        thresholds = scheme.get("thresholds", {}).get(key, {})
        scores[f"{wording.scheme}.{key}"] = Score(wording.title, scheme[key], percent, basis, short, thresholds)
    return scores


def clock(seconds: float) -> str:
    """As 4:07 or 1:04:07."""
    minutes, second = divmod(int(abs(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    return "-" * (seconds <= -1) + (f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}")
