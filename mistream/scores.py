"""A summary's key scores in plain words, for the page and the terminal."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_SINGLE = re.compile(r"((?<![\d,])1 (?:reflection|question|word|second))s")


@dataclass(frozen=True)
class Wording:
    title: str
    basis: str  # takes the numerator and the denominator
    lacking: str  # why the denominator is empty


_WORDINGS = {
    "reflection_to_question": Wording("Reflections per question", "{} reflections to {} questions", "no questions"),
    "percent_complex": Wording("Complex reflections", "{} of {} reflections", "no reflections"),
    "percent_open": Wording("Open questions", "{} of {} questions", "no question coded open or closed"),
    "percent_mi_consistent": Wording("MI-consistent", "{} of {} that count", "no utterance counts"),
    "percent_change_talk": Wording("Change talk", "{} of {} for or against change", "no change or sustain talk"),
    "percent_counselor_words": Wording("Counselor’s words", "{} of {} words", "no words"),
    "percent_counselor_time": Wording("Counselor’s time", "{} of {} seconds", "no times"),
}
SCHEMES = ("miti4", "misc", "talk")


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


def _score(scheme: Mapping[str, Any], key: str) -> Score:
    wording, percent = _WORDINGS[key], key.startswith("percent")
    amounts = [f"{amount:,.0f}" for amount in scheme["fractions"][key]]
    basis = wording.lacking if scheme[key] is None else _SINGLE.sub(r"\1", wording.basis.format(*amounts))
    short = (" of " if percent else " to ").join(amounts)
    return Score(wording.title, scheme[key], percent, basis, short, scheme.get("thresholds", {}).get(key, {}))


def key_scores(fidelity: Mapping[str, Any]) -> dict[str, Score]:
    """Every ratio, by names such as `miti4.percent_complex`."""
    return {f"{name}.{key}": _score(fidelity[name], key) for name in SCHEMES for key in fidelity[name]["fractions"]}


def clock(seconds: float) -> str:
    """As 4:07 or 1:04:07."""
    minutes, second = divmod(int(abs(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    return "-" * (seconds <= -1) + (f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}")
