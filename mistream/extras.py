"""Words the results of analyzers that have no display of their own, whatever their shape."""

import itertools
from collections.abc import Iterator

HAVE_DISPLAYS = frozenset({"encoder", "misc", "empathy", "humor", "fidelity"})
_MOST_PAIRS = 40
_LONGEST_TEXT = 300  # characters


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return str(round(value, 5) if abs(value) >= 0.001 else float(f"{value:.3g}"))
    if isinstance(value, list | dict):
        parts = map(_text, value) if isinstance(value, list) else (f"{key} {_text(v)}" for key, v in value.items())
        inner = ", ".join(itertools.islice(parts, _LONGEST_TEXT))
        return f"[{inner}]" if inner else "none"
    return "–" if value is None else str(value)


def _walk(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _walk(inner, f"{path} {key}".strip())
    else:
        yield _cut(path), _cut(_text(value))


def pairs(value: object) -> list[tuple[str, str]]:
    """Labels and texts. A label is the keys that lead to a value, so a bare value has an empty one."""
    found = list(itertools.islice(_walk(value, ""), _MOST_PAIRS + 1))
    return found if len(found) <= _MOST_PAIRS else [*found[:_MOST_PAIRS], ("", "…")]


def in_a_line(value: object) -> str:
    return ", ".join(f"{label} {text}".strip() for label, text in pairs(value))
