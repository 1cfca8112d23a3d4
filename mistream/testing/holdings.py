"""Takes stock of what an analyzer holds outside its state: on `self`, on its class, in closures and in globals."""

import inspect
from collections import deque
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any

_MOST_OPENED = 1000  # items of a container that are looked into
_DEEPEST = 8


def _package(value: object) -> str:
    owner = value if isinstance(value, FunctionType | MethodType | type) else type(value)
    return (owner.__module__ or "").partition(".")[0]


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


def _attributes(value: object) -> dict[str, Any]:
    slots = [name for name, member in vars(type(value)).items() if inspect.ismemberdescriptor(member)]
    return {name: getattr(value, name, None) for name in slots} | dict(getattr(value, "__dict__", {}))


def _variables(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield f"the closure's {name}", cell.cell_contents
        except ValueError:  # It is not assigned yet.
            continue
    for name in sorted(function.__globals__.keys() & _global_names(function.__code__)):
        yield f"the global {name}", function.__globals__[name]
    for number, default in enumerate(function.__defaults__ or ()):
        yield f"default argument {number} of {function.__name__}", default


def holdings(analyzer: object) -> dict[str, object]:
    """By name, each scalar's value and each container's `range` of items. Libraries' objects are left closed."""
    functions = [value for value in _attributes(analyzer).values() if isinstance(value, FunctionType | MethodType)]
    own = {_package(value) for value in (analyzer, *functions)}
    found: dict[str, object] = {}
    seen: set[int] = set()
    waiting: deque[tuple[str, Any, int]] = deque([("self", analyzer, 0)])
    while waiting:
        path, value, depth = waiting.popleft()
        if isinstance(value, str | int | float | None):
            found[path] = repr(value)
            continue
        if id(value) in seen or depth > _DEEPEST:
            continue
        seen.add(id(value))
        parts: list[tuple[str, Any]] = []
        if isinstance(value, dict | list | tuple | set | deque):
            found[path] = range(getattr(value, "maxlen", None) or len(value))  # A bounded deque cannot pile up.
            if len(value) <= _MOST_OPENED and not isinstance(value, set):
                items = value.values() if isinstance(value, dict) else value
                parts = [(f"{path}[{place}]", item) for place, item in enumerate(items)]
        elif _package(value) not in own:
            continue
        elif isinstance(value, MethodType):
            parts = [("self", value.__self__)]
        elif isinstance(value, FunctionType):
            parts = list(_variables(value))
        else:
            members = vars(value) if isinstance(value, type) else {**vars(type(value)), **_attributes(value)}
            parts = [(f"{path}.{name}", part) for name, part in members.items() if not name.startswith("__")]
        waiting.extend((name, part, depth + 1) for name, part in parts)
    return found
