"""Plugins' sources for tests, and a fixture that installs one. A test module takes it with `from plugged import`."""

import sys

import pytest

MARKUP = "<img src=x onerror=alert(1)>"
HOOK = """
@hookimpl
def mistream_analyzers():
    return [value for value in globals().values() if isinstance(value, AnalyzerSpec)]
"""
HEAD = "from mistream import AnalyzerSpec, Result, hookimpl, per_turn\n"
WORDS = f"""{HEAD}
@per_turn("words", state=0, summarize=lambda total: {{"in_all": total, "note": "{MARKUP}"}})
def words(row):
    count = len(row.turn.text.split())
    return Result({{"count": count, "note": "{MARKUP}"}}, state=row.state + count)
{HOOK}"""
FAILING = f"""{HEAD}
@per_turn("failing")
def failing(row):
    return Result(1 / 0)
{HOOK}"""


def written(folder, name, source):
    (path := folder / name).write_text(source)
    return path


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a module as the plugin `name`, for this test."""
    modules = []

    def install(name, source, module=None):
        modules.append(f"{name}_module")
        written(tmp_path, f"{name}_module.py", source)
        (folder := tmp_path / f"{name}-1.dist-info").mkdir()
        written(folder, "METADATA", f"Name: {name}\nVersion: 1\n")
        written(folder, "entry_points.txt", f"[mistream]\n{name} = {module or modules[-1]}\n")
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    for module in modules:
        sys.modules.pop(module, None)
