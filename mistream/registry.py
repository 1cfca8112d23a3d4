"""Finds plugins by entry point, and settles which analyzers run and in what order."""

import contextlib
import graphlib
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from mistream.contract import AnalyzerSpec
from mistream.errors import UsageError
from mistream.guard import guarded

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
    names: frozenset[str]  # by which it can be enabled
    built_in: bool
    hooks: pluggy.HookRelay

    def offers(self, hook: str) -> list[Any]:
        try:
            with contextlib.redirect_stdout(sys.stderr):
                return [item for items in getattr(self.hooks, hook)() for item in items]
        except Exception as error:
            raise UsageError(f"plugin {min(self.names)} failed in {hook}: {error!r}") from error


def is_built_in(entry: EntryPoint) -> bool:
    return entry.module.startswith("mistream_plugins.")


def _names(entry: EntryPoint) -> frozenset[str]:
    return frozenset([entry.name] if is_built_in(entry) or not entry.dist else [entry.name, entry.dist.name])


def _load(entry: EntryPoint) -> Plugin:
    # A manager for each plugin, so that every fault and every offer is traced to its owner.
    manager = pluggy.PluginManager("mistream")
    manager.add_hookspecs(Hooks)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            manager.register(entry.load(), entry.name)
        manager.check_pending()
    except (Exception, SystemExit) as error:
        raise UsageError(f"plugin {entry.name} failed to load: {error!r}") from error
    return Plugin(_names(entry), is_built_in(entry), manager.hook)


def installed() -> list[EntryPoint]:
    return list(entry_points(group="mistream"))


def load_plugins(enable: Collection[str] = ()) -> list[Plugin]:
    """The built-in plugins and the enabled ones. Others would see confidential speech, so they stay unimported."""
    entries = sorted(installed(), key=lambda entry: not is_built_in(entry))
    return [_load(entry) for entry in entries if is_built_in(entry) or not _names(entry).isdisjoint(enable)]


def _by_name(specs: Iterable[AnalyzerSpec]) -> dict[str, AnalyzerSpec]:
    offered: dict[str, AnalyzerSpec] = {}
    for spec in specs:
        if offered.setdefault(spec.name, spec) is not spec:
            raise UsageError(f"two analyzers are named {spec.name}; enable only one of their plugins")
    return offered


def choose_analyzers(
    enable: Collection[str], disable: Collection[str], extra: Iterable[AnalyzerSpec] = ()
) -> list[AnalyzerSpec]:
    """The analyzers to run, each after those that it requires."""
    plugins = load_plugins({*enable} - {*disable})
    offers = [(spec, plugin.built_in) for plugin in plugins for spec in plugin.offers("mistream_analyzers")]
    offers += [(spec, False) for spec in extra]
    if strays := [spec for spec, _ in offers if not isinstance(spec, AnalyzerSpec)]:
        raise UsageError(f"a plugin offers a {type(strays[0]).__name__}; wrap it in per_turn or AnalyzerSpec")
    offered = _by_name(spec if built_in else guarded(spec) for spec, built_in in offers)
    if unknown := {*enable, *disable} - {*offered}:
        known = {*offered, *(name for entry in installed() for name in _names(entry))}
        if unknown := unknown - known:
            raise UsageError(f"no analyzer or plugin is named {min(unknown)}; there are {', '.join(sorted(known))}")

    return _in_order(offered, enable, disable)


def _in_order(
    offered: dict[str, AnalyzerSpec], enable: Collection[str], disable: Collection[str]
) -> list[AnalyzerSpec]:
    """Disabling an analyzer also drops those that require it, unless they were asked for by name."""
    try:
        order = list(graphlib.TopologicalSorter({name: spec.requires for name, spec in offered.items()}).static_order())
    except graphlib.CycleError as error:
        raise UsageError(f"analyzers require each other in a circle: {' → '.join(error.args[1])}") from None
    dropped = {*disable}
    for spec in (offered[name] for name in order if name in offered and name not in disable):
        if absent := {*spec.requires} - {*offered, *disable}:
            raise UsageError(f"{spec.name} requires {min(absent)}, which no enabled plugin offers")
        if lost := dropped & {*spec.requires}:
            if spec.name in enable:
                raise UsageError(f"{spec.name} is enabled but requires {min(lost)}, which is disabled")
            dropped.add(spec.name)
    wanted = {name for name, spec in offered.items() if (spec.default or name in enable) and name not in dropped}
    for name in reversed(order):
        if name in wanted:
            wanted.update(offered[name].requires)
    return [offered[name] for name in order if name in wanted]
