"""What an engine's results depend on, to tell whether a worker or an earlier run would give the same."""

import functools
import hashlib
import importlib.util
import os
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import msgspec

from mistream import runtime
from mistream.bundle import SHIPPED, file_hash
from mistream.engine import Engine
from mistream.loading import installed, is_built_in, names_of

_CODE = {".py", ".yaml", ".json", ".txt", ".csv"}  # and the tables that it keeps beside it


def digest(value: object) -> str:
    return hashlib.sha256(ascii(msgspec.to_builtins(value, enc_hook=repr)).encode()).hexdigest()


@functools.cache  # A process keeps the code that it has imported, whatever is installed later.
def _code(package: str) -> str:
    """An editable install changes without a new version number."""
    spec = importlib.util.find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        return file_hash(Path(spec.origin))[:8] if spec and spec.origin and Path(spec.origin).is_file() else "unknown"
    hashes = {
        file.relative_to(folder).as_posix(): file_hash(file)
        for folder in map(Path, spec.submodule_search_locations)
        for file in folder.rglob("*")
        if file.suffix in _CODE and file.is_file() and not file.is_relative_to(SHIPPED)
    }
    return digest(sorted(hashes.items()))[:8]


def _files(option: object) -> Iterator[str]:
    if isinstance(option, dict | list | tuple):
        for inner in option.values() if isinstance(option, dict) else option:
            yield from _files(inner)
    elif isinstance(option, str) and os.path.isfile(option):  # noqa: PTH113 - Path.is_file raises on a long text.
        yield option


def provenance(engine: Engine) -> dict[str, str]:
    """Versions and digests by name, of all but the settings. It holds no path that differs between machines."""
    facts = {
        "mistream": f"{version('mistream')} (code {_code('mistream')})",
        "model": engine.model,
        "onnxruntime": runtime.VERSION,
        **{library: version(library) for library in ("numpy", "tokenizers")},
    }
    for entry in installed():
        if is_built_in(entry) or not names_of(entry).isdisjoint(engine.config.enabled):
            facts[f"the code of plugin {entry.name}"] = _code(entry.module.partition(".")[0])
    facts |= {f"plugin {name}": release for name, release in engine.plugins.items()}
    facts |= {f"the options' file {name}": file_hash(Path(name))[:8] for name in _files(engine.config.options)}
    return facts | {
        "plugin files": " ".join(file_hash(Path(file))[:8] for file in sorted(engine.config.plugins)),
        "analyzers": ", ".join(engine.analyzers),
    }
