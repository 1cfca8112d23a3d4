"""Writes a new plugin package from the templates."""

import re
import shutil
from importlib.metadata import entry_points
from pathlib import Path
from string import Template

from mistream.errors import UsageError

_TEMPLATES = Path(__file__).parent / "templates"
_FILES = {
    "pyproject.toml.tmpl": "pyproject.toml",
    "README.md.tmpl": "README.md",
    "plugin.py.tmpl": "$module/__init__.py",
    "test_plugin.py.tmpl": "tests/test_$module.py",
}
_NAME = re.compile(r"[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*")
_LONGEST_NAME = 40
_OWN = frozenset({"mistream", "plugins", "export"})  # mistream_plugins and mistream_export are mistream's packages.


def _analyzer_name(name: str) -> str:
    """The package gets the prefix `mistream-` in any case, so the analyzer does without it."""
    short = re.sub(r"^mistream[-_]", "", name)
    if not _NAME.fullmatch(short) or len(short) > _LONGEST_NAME:
        raise UsageError(
            f"{name[:80]!r} cannot name a plugin; use up to {_LONGEST_NAME} lower-case letters, digits, - and _, "
            "from a letter to a letter or digit, as in long-words"
        )
    taken = {other.lower().replace("-", "_") for other in entry_points(group="mistream").names}
    if short.replace("-", "_") in _OWN | taken:
        raise UsageError(f"the name {short} is taken by mistream or an installed plugin; choose another")
    return short


def write_package(name: str, parent: Path) -> Path:
    """Writes the folder `parent/name`, which must be new, and gives its path."""
    analyzer = _analyzer_name(name)
    words = {
        "name": analyzer,
        "package": f"mistream-{analyzer.replace('_', '-')}",
        "module": f"mistream_{analyzer.replace('-', '_')}",
    }
    folder = parent / name
    if folder.exists() or folder.is_symlink():
        raise UsageError(f"{folder} already exists; choose another name, or move it away")
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise UsageError(f"cannot make {folder}: {error.strerror}") from None
    try:
        for template, target in _FILES.items():
            path = folder / Template(target).substitute(words)
            path.parent.mkdir(exist_ok=True)
            path.write_text(Template((_TEMPLATES / template).read_text("utf-8")).substitute(words), "utf-8")
    except BaseException:
        shutil.rmtree(folder)  # Half a package would stand in the way of the next try.
        raise
    return folder
