"""Says of each plugin whether it is enabled, off or broken, and why."""

import ast
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from mistream.blame import AnalyzerError
from mistream.config import Config
from mistream.engine import Engine
from mistream.errors import UsageError
from mistream.loading import Plugin, installed, is_built_in, load_file, load_installed, names_of
from mistream.reading.contract import Reader
from mistream.registry import analyzers_of

BUILT_IN = "built in"


@dataclass
class Listed:
    name: str
    source: str  # BUILT_IN, a package and its version, or a file's path
    status: Literal["enabled", "off", "broken"]
    why: str
    imported: bool = False
    analyzers: list[str] = field(default_factory=list)
    readers: list[str] = field(default_factory=list)
    requires: list[str] = field(default_factory=list)


def _absent(module: str) -> bool:
    top = module.partition(".")[0]  # Looking for a submodule would import its package.
    return top not in sys.modules and find_spec(top) is None


def _sources(module: str) -> Iterator[Path]:
    """The files that importing a module would run, its packages' first."""
    top, *inner = module.split(".")
    spec = find_spec(top)
    for part in [*inner, None]:
        if spec is None:
            raise ModuleNotFoundError(f"its module {module} is missing; install the package again")
        if spec.origin and spec.origin.endswith(".py"):
            yield Path(spec.origin)
        if part:
            spec = PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))


def _evident_fault(entry: EntryPoint) -> str | None:
    """What would stop the import, as far as reading the source tells. None of the plugin's code is run."""
    try:
        for path in _sources(entry.module):
            for node in ast.parse(path.read_bytes(), path).body:
                if "sys.path" in ast.unparse(node) or "sys.modules" in ast.unparse(node):
                    return None  # What it can import from here on is no longer plain to see.
                modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
                modules += [node.module or ""] if isinstance(node, ast.ImportFrom) and not node.level else []
                if absent := [module for module in modules if _absent(module)]:
                    return f"{path.name}:{node.lineno} imports {absent[0]}, which is not installed"
                if isinstance(node, ast.Raise):
                    return f"{path.name}:{node.lineno} stops its import: {ast.unparse(node)}"
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


def _imported(listed: Listed, load: Callable[[], Plugin]) -> Listed:
    listed.imported = True
    try:
        plugin = load()
        specs = analyzers_of(plugin)
        listed.analyzers = [spec.name for spec in specs]
        listed.requires = sorted({name for spec in specs for name in spec.requires} - {*listed.analyzers})
        listed.readers = [offer.name for offer in plugin.offers("mistream_readers") if isinstance(offer, Reader)]
    except UsageError as error:
        listed.status, listed.why = "broken", str(error).removeprefix(f"plugin {listed.name} ")
    return listed


def _installed(entry: EntryPoint, config: Config, check: bool) -> Listed:
    load = partial(load_installed, entry)
    if is_built_in(entry):
        why = "enabled by name" if entry.name in config.enabled else "by default"
        return _imported(Listed(entry.name, BUILT_IN, "enabled", why), load)
    source = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value
    if names_of(entry) & config.enabled:
        return _imported(Listed(entry.name, source, "enabled", "enabled by name"), load)
    cure = "disabled" if names_of(entry) & {*config.disable} else f"run it with --enable {entry.name}"
    if check:
        return _imported(Listed(entry.name, source, "off", f"it imports; {cure}"), load)
    if fault := _evident_fault(entry):
        return Listed(entry.name, source, "broken", fault)
    return Listed(entry.name, source, "off", f"not imported; {cure}")


def _without_broken(config: Config, plugins: list[Listed]) -> Config:
    """The settings less all that could be a broken plugin's, whose analyzers' names may not be known."""
    if not any(plugin.status == "broken" and plugin.imported for plugin in plugins):
        return config
    sound = [plugin for plugin in plugins if plugin.status == "enabled"]
    analyzers = {name for plugin in sound for name in plugin.analyzers}
    packaged = {plugin.name for plugin in sound if plugin.source not in (BUILT_IN, *config.plugins)}
    return Config(
        model=config.model,
        enable=(*packaged, *analyzers & config.enabled),
        disable=(*analyzers & {*config.disable},),
        plugins=tuple(plugin.source for plugin in sound if plugin.source in config.plugins),
        options={name: values for name, values in config.options.items() if name in analyzers},
    )


def _started(config: Config, plugins: list[Listed]) -> Engine:
    """An engine with the plugins that work. An analyzer that cannot start marks its plugin as broken."""
    try:
        return Engine(_without_broken(config, plugins), device="cpu")
    except AnalyzerError as error:
        others = [plugin for plugin in plugins if plugin.status == "enabled" and plugin.source != BUILT_IN]
        if not (owners := [plugin for plugin in others if error.analyzer in plugin.analyzers]):
            raise
        owners[-1].status, owners[-1].why = "broken", str(error)
        return _started(config, plugins)


def _why_off(plugin: Listed, engine: Engine) -> str:
    name, lacks = plugin.analyzers[0], engine.bundle.manifest.lacks
    if name in engine.config.disable:
        return "disabled"
    if name in lacks:
        return f"the model has none: {lacks[name]}"
    if lost := {*plugin.requires} - {*engine.analyzers}:
        return f"it requires {min(lost)}, which is off"
    return f"run it with --enable {name}"


def list_plugins(config: Config, check: bool = False) -> list[Listed]:
    """A third party's plugin is imported only if it is enabled, or with `check`. An enabled one is also started."""
    plugins = [_installed(entry, config, check) for entry in installed()]
    for file in config.plugins:
        listed = Listed(Path(file).name, file, "enabled", "given as a file")
        plugins.append(_imported(listed, partial(load_file, Path(file))))
    engine = _started(config, plugins)
    for plugin in plugins:
        idle = plugin.analyzers and not plugin.readers and {*plugin.analyzers}.isdisjoint(engine.analyzers)
        if plugin.status == "enabled" and idle:
            plugin.status, plugin.why = "off", _why_off(plugin, engine)
    return plugins
