"""Finds plugins, by entry point or as single files, and imports those that are enabled."""

import contextlib
import hashlib
import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from mistream.blame import blamed
from mistream.contract import AnalyzerSpec
from mistream.errors import UsageError
from mistream.printing import prints_to_stderr

_hookspec = pluggy.HookspecMarker("mistream")


class Hooks:
    @_hookspec
    def mistream_analyzers(self) -> Iterable[AnalyzerSpec] | None:
        """The analyzers that a plugin offers."""

    @_hookspec
    def mistream_readers(self) -> Iterable[Any] | None:
        """The transcript readers that a plugin offers."""


@dataclass(frozen=True)
class Plugin:
    name: str
    version: str  # its package's, or a digest of its file
    built_in: bool
    hooks: pluggy.HookRelay

    def offers(self, hook: str) -> list[Any]:
        with blamed(f"plugin {self.name} failed in {hook}"), _quiet(self.built_in):
            given = getattr(self.hooks, hook)()
            return [item for items in given for item in (items if isinstance(items, Iterable) else [items])]


def _quiet(built_in: bool) -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext() if built_in else prints_to_stderr


def is_built_in(entry: EntryPoint) -> bool:
    return entry.value.startswith("mistream_plugins.")


def names_of(entry: EntryPoint) -> frozenset[str]:
    """The names by which an installed plugin can be enabled."""
    return frozenset([entry.name] if is_built_in(entry) or not entry.dist else [entry.name, entry.dist.name])


def installed() -> list[EntryPoint]:
    """The built-in plugins, and then the others."""
    return sorted(entry_points(group="mistream"), key=lambda entry: not is_built_in(entry))


def _load(name: str, version: str, built_in: bool, module: Callable[[], object]) -> Plugin:
    # A manager for each plugin, so that every fault and every offer is traced to its owner.
    manager = pluggy.PluginManager("mistream")
    manager.add_hookspecs(Hooks)
    with blamed(f"plugin {name} failed to load"), _quiet(built_in):
        manager.register(plugin := module(), name)
        manager.check_pending()
    if not manager.get_hookcallers(plugin):
        raise UsageError(
            f"plugin {name} offers nothing; give it a function mistream_analyzers(), "
            "marked @mistream.hookimpl, that returns a list of its analyzers"
        )
    return Plugin(name, version, built_in, manager.hook)


def load_installed(entry: EntryPoint) -> Plugin:
    built_in = is_built_in(entry)
    return _load(entry.name, entry.dist.version if entry.dist and not built_in else "", built_in, entry.load)


def _module(path: Path, source: bytes) -> ModuleType:
    """Its name is like no other module's, and changes with the source, so that a file runs once until it is edited."""
    name = f"_mistream_plugin_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)  # Dataclasses look their module up while it runs.
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def load_file(path: Path) -> Plugin:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise UsageError(f"plugin {path} cannot be read: {error.strerror}") from None
    return _load(path.name, hashlib.sha256(source).hexdigest()[:8], False, partial(_module, path.absolute(), source))


def load_plugins(enable: Collection[str] = ()) -> list[Plugin]:
    """The built-in plugins and the enabled ones. Others would see confidential speech, so they stay unimported.

    `enable` holds names, and the paths of single files.
    """
    entries = [entry for entry in installed() if is_built_in(entry) or not names_of(entry).isdisjoint(enable)]
    files = {name for name in enable if name.endswith(".py") and not any(name in names_of(e) for e in entries)}
    return [*map(load_installed, entries), *(load_file(Path(file)) for file in sorted(files))]
