"""Chooses a turn's category and its utterances' codes together, so that they always agree."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from mistream.codes import CATEGORIES, CATEGORY_OF

_RECODING_COST = 0.4  # what overruling an utterance's own best code weighs against the category's log-probability


class Decoder:
    """For one role. A turn's category is that of some utterance; it is the plain one only if all utterances are.

    With `facilitates_alone`, "okay" is FA only as a whole turn, and FI beside anything else.
    """

    def __init__(
        self,
        role: str,
        codes: Sequence[str],
        categories: Sequence[str],
        weights: Mapping[str, float],
        facilitates_alone: bool = False,
    ) -> None:
        table = CATEGORIES[role]
        self._codes = codes
        self._weights = np.array([weights.get(code, 1) * (CATEGORY_OF[code] in table) for code in codes], np.float32)
        self._categories = {name: (categories.index(name), weights.get(name, 1)) for name in table}
        self._members = {name: np.array([code in members for code in codes]) for name, members in table.items()}
        self._okay = (codes.index("FA"), codes.index("FI")) if facilitates_alone else None
        *_, self.plain = table

    def _agrees(self, category: str, choices: list[int]) -> bool:
        found = {CATEGORY_OF[self._codes[choice]] for choice in choices}
        return found == {category} if category == self.plain else category in found

    def _recoded(self, category: str, merits: NDArray[np.float32], choices: list[int]) -> tuple[float, list[int]]:
        """The cheapest choices that agree with the category, and their cost."""
        within = merits * self._members[category]
        costs = np.log(merits.max(1) / (within.max(1) + 1e-12))
        if category == self.plain:
            return float(costs.sum()), within.argmax(1).tolist()
        cheapest = int(costs.argmin())
        return float(costs[cheapest]), [*choices[:cheapest], int(within[cheapest].argmax()), *choices[cheapest + 1 :]]

    def _choose(self, codes: NDArray[np.float32], categories: Sequence[float]) -> tuple[str, list[int]]:
        merits = codes * self._weights
        choices: list[int] = merits.argmax(1).tolist()
        chances = {name: categories[column] * weight for name, (column, weight) in self._categories.items()}
        category = max(chances, key=chances.__getitem__)
        if self._agrees(category, choices):
            return category, choices
        options = {name: self._recoded(name, merits, choices) for name in chances}
        category = max(options, key=lambda name: math.log(chances[name] + 1e-12) - _RECODING_COST * options[name][0])
        return category, options[category][1]

    def decode(self, codes: NDArray[np.float32], categories: Sequence[float]) -> tuple[str, list[int], list[float]]:
        """From the probabilities of codes and categories: a category, and each utterance's column and score."""
        category, choices = self._choose(codes, categories)
        if self._okay:
            facilitate, filler = self._okay
            if {facilitate} < {*choices}:
                codes = codes.copy()
                codes[:, filler] += codes[:, facilitate]
                choices = [filler if choice == facilitate else choice for choice in choices]
        return category, choices, [codes.item(number, choice) for number, choice in enumerate(choices)]
