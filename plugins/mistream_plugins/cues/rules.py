"""The kinds of rule that raise a cue. Each takes its own state and a turn, and says whether it fires."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, cast

import msgspec

from mistream import UsageError
from mistream.coding import CODE_NAMES
from mistream.config import checked, read_yaml

_Positive = Annotated[int, msgspec.Meta(ge=1, le=1000)]


class _Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True, tag_field="kind"):
    message: str
    rest: Annotated[int, msgspec.Meta(ge=0)] = 0  # turns after a cue in which the rule stays quiet


class CodeRule(_Rule, frozen=True, tag="codes"):
    codes: frozenset[str]
    count: _Positive = 1
    after: frozenset[str] = frozenset()
    reset_by: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        if unknown := (self.codes | self.after | self.reset_by) - CODE_NAMES.keys():
            raise ValueError(f"{min(unknown)} is not a code; there are {', '.join(CODE_NAMES)}")

    def step(self, seen: int | None, role: str | None, codes: Sequence[str], words: int) -> tuple[int | None, bool]:
        """`seen` is how many of the codes have come; None while the rule waits for one of `after`."""
        if not self.reset_by.isdisjoint(codes):
            return None, False
        if seen is None and self.after:
            return (None if self.after.isdisjoint(codes) else 0), False
        seen = (seen or 0) + sum(code in self.codes for code in codes)
        return (None, True) if seen >= self.count else (seen, False)


class TalkRule(_Rule, frozen=True, tag="talk_share"):
    above: Annotated[float, msgspec.Meta(ge=0, le=100)]  # percent
    turns: _Positive
    least_words: Annotated[int, msgspec.Meta(ge=1)] = 1

    def step(
        self, window: list[int] | None, role: str | None, codes: Sequence[str], words: int
    ) -> tuple[list[int] | None, bool]:
        """`window` has the words of the last turns: the counselor's positive, the client's negative."""
        if role == "other":
            return window, False
        window = [*(window or ()), words if role == "counselor" else -words][-self.turns :]
        counselors, total = sum(count for count in window if count > 0), sum(map(abs, window))
        return window, role == "counselor" and total >= self.least_words and 100 * counselors > self.above * total


Rule = CodeRule | TalkRule


def load_rules(changes: Mapping[str, Mapping[str, Any] | None]) -> dict[str, Rule]:
    """The default rules with the user's changes: some of a rule's fields, a new rule, or None for no such rule."""
    defaults = read_yaml(Path(__file__).with_name("rules.yaml"))
    if unknown := {name for name, change in changes.items() if change is None} - defaults.keys():
        raise UsageError(f"there is no cue {min(unknown)} to turn off; there are {', '.join(defaults)}")
    rules = {
        name: defaults.get(name, {}) | change
        for name, change in (defaults | dict(changes)).items()
        if change is not None
    }
    return {name: checked(rule, cast(type[Rule], Rule), f"cue {name}") for name, rule in rules.items()}
