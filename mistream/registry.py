"""Settles which of the plugins' analyzers run, and in what order."""

import dataclasses
import graphlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from mistream.blame import AnalyzerError
from mistream.contract import AnalyzerSpec
from mistream.errors import UsageError
from mistream.loading import Plugin, installed, load_plugins, names_of


@dataclass(frozen=True)
class Choice:
    specs: list[AnalyzerSpec]  # each after those that it requires
    third_party: frozenset[str]  # the names of those that are not built in
    plugins: dict[str, str]  # the third parties' plugins that were loaded, with their versions


def _checked(offers: Iterable[object], owner: str) -> list[AnalyzerSpec]:
    specs = []
    for spec in offers:
        if not isinstance(spec, AnalyzerSpec):
            raise UsageError(f"{owner} offers a {type(spec).__name__}; wrap it in per_turn or AnalyzerSpec")
        if not (isinstance(spec.name, str) and spec.name.strip() and spec.name.isprintable()):
            raise UsageError(f'{owner} offers an analyzer without a name; write @per_turn("NAME")')
        requires = [spec.requires] if isinstance(spec.requires, str) else spec.requires
        if not (isinstance(requires, Collection) and all(isinstance(name, str) for name in requires)):
            raise UsageError(f"{owner}: `requires` of {spec.name} must be a list of analyzers' names")
        if spec.options is not None and not (isinstance(spec.options, type) and dataclasses.is_dataclass(spec.options)):
            raise UsageError(f"{owner}: `options` of {spec.name} must be a dataclass")
        if not isinstance(spec.state_version, int):
            raise UsageError(f"{owner}: `state_version` of {spec.name} must be a whole number")
        specs.append(dataclasses.replace(spec, requires=tuple(requires)))
    return specs


def analyzers_of(plugin: Plugin) -> list[AnalyzerSpec]:
    return _checked(plugin.offers("mistream_analyzers"), f"plugin {plugin.name}")


def _by_name(specs: Iterable[AnalyzerSpec]) -> dict[str, AnalyzerSpec]:
    offered: dict[str, AnalyzerSpec] = {}
    for spec in specs:
        if offered.setdefault(spec.name, spec) is not spec:
            raise AnalyzerError(spec.name, f"two analyzers are named {spec.name}; rename one, or leave its plugin out")
    return offered


def choose_analyzers(enable: Collection[str], disable: Collection[str], extra: Iterable[AnalyzerSpec] = ()) -> Choice:
    """`enable` holds the names of plugins and analyzers, and the paths of single files."""
    plugins = load_plugins({*enable} - {*disable})
    own = [spec for plugin in plugins if plugin.built_in for spec in analyzers_of(plugin)]
    others = [spec for plugin in plugins if not plugin.built_in for spec in analyzers_of(plugin)]
    others += _checked(extra, "`analyzers`")
    offered = _by_name([*own, *others])
    if unknown := {*disable, *(name for name in enable if not name.endswith(".py"))} - {*offered}:
        known = {*offered, *(name for entry in installed() for name in names_of(entry))}
        if unknown := unknown - known:
            raise UsageError(f"no analyzer or plugin is named {min(unknown)}; there are {', '.join(sorted(known))}")
    added = [plugin for plugin in plugins if not plugin.built_in]  # Files in two folders may share a name.
    versions = {one.name: " ".join(same.version for same in added if same.name == one.name) for one in added}
    return Choice(_in_order(offered, enable, disable), frozenset(spec.name for spec in others), versions)


def _in_order(
    offered: dict[str, AnalyzerSpec], enable: Collection[str], disable: Collection[str]
) -> list[AnalyzerSpec]:
    """Disabling an analyzer also drops those that require it, unless they were asked for by name."""
    try:
        order = list(graphlib.TopologicalSorter({name: spec.requires for name, spec in offered.items()}).static_order())
    except graphlib.CycleError as error:
        circle = error.args[1]
        raise AnalyzerError(circle[0], f"analyzers require each other in a circle: {' → '.join(circle)}") from None
    dropped = {*disable}
    for spec in (offered[name] for name in order if name in offered and name not in disable):
        if absent := {*spec.requires} - {*offered, *disable}:
            raise AnalyzerError(spec.name, f"{spec.name} requires {min(absent)}, which no enabled plugin offers")
        if lost := dropped & {*spec.requires}:
            if spec.name in enable:
                raise AnalyzerError(spec.name, f"{spec.name} is enabled but requires {min(lost)}, which is disabled")
            dropped.add(spec.name)
    wanted = {name for name, spec in offered.items() if (spec.default or name in enable) and name not in dropped}
    for name in reversed(order):
        if name in wanted:
            wanted.update(offered[name].requires)
    return [offered[name] for name in order if name in wanted]
