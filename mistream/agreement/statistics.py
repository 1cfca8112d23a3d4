"""Cohen's κ, F1 and the intraclass correlation."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn import metrics

ICC_FORM = "ICC(2,1): two-way random effects, absolute agreement, single rater"
_TAIL = 0.975  # of a 95% interval


@dataclass(frozen=True)
class Icc:
    icc: float | None  # None where it is undefined: with one session, or no variation
    interval: tuple[float, float] | None
    n: int


def _defined(value: float) -> float | None:
    return round(float(value), 5) if math.isfinite(value) else None


def kappa(first: Sequence[object], second: Sequence[object]) -> float | None:
    """None where both always give one and the same label, so that chance alone agrees fully."""
    return _defined(metrics.cohen_kappa_score(first, second)) if len({*first, *second}) > 1 else None


def f1(first: Sequence[bool], second: Sequence[bool]) -> float | None:
    return _defined(metrics.f1_score(first, second, zero_division=np.nan))


def confusion(first: Sequence[str], second: Sequence[str], labels: Sequence[str]) -> list[list[int]]:
    """A row for each label of `first`."""
    with warnings.catch_warnings(action="ignore"):  # It warns of a single label, even when that one is named.
        matrix: list[list[int]] = metrics.confusion_matrix(first, second, labels=labels).tolist()
    return matrix


def icc(ratings: Sequence[Sequence[float]]) -> Icc:
    """From sessions × raters, with the F-based interval of Shrout and Fleiss (1979)."""
    table = np.array(ratings, np.float64)
    if len(table) < 2 or np.ptp(table) == 0:
        return Icc(None, None, len(table))
    n, k = table.shape
    if not np.ptp(table, axis=1).any():
        return Icc(1.0, (1.0, 1.0), n)
    # The mean squares of a two-way analysis of variance
    sessions, raters = k * table.mean(1).var(ddof=1), n * table.mean(0).var(ddof=1)
    error = (table - table.mean(1, keepdims=True)).var(0, ddof=1).sum() / (k - 1)
    with np.errstate(all="ignore"):
        value = (sessions - error) / (sessions + (k - 1) * error + k * (raters - error) / n)
        of_raters, of_error = k * value * raters, (n * (1 + (k - 1) * value) - k * value) * error
        freedom = (k - 1) * (n - 1) * (of_raters + of_error) ** 2 / ((n - 1) * of_raters**2 + of_error**2)
        rest = k * raters + (k * n - k - n) * error
        scaled = sessions / stats.f.ppf(_TAIL, n - 1, freedom), sessions * stats.f.ppf(_TAIL, freedom, n - 1)
        low, high = (_defined(n * (bound - error) / (rest + n * bound)) for bound in scaled)
    # The interval is an approximation, which breaks down on very few sessions that differ less than their raters do.
    sound = low is not None and high is not None and low <= value <= high
    return Icc(_defined(value), (low or 0.0, high or 0.0) if sound else None, n)
