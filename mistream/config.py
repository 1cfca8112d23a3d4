"""The engine's settings, from YAML and from keywords, with their types checked."""

from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import yaml

from mistream.errors import UsageError

Device = Literal["auto", "cpu", "cuda"]


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    model: str = "default"
    device: Device = "auto"
    threads: Annotated[int, msgspec.Meta(ge=1, le=256)] | None = None
    enable: tuple[str, ...] = ()
    disable: tuple[str, ...] = ()
    counselor: tuple[str, ...] = ()
    client: tuple[str, ...] = ()
    max_sessions: Annotated[int, msgspec.Meta(ge=1)] = 100_000
    options: dict[str, dict[str, Any]] = {}  # by analyzer
    plugins: tuple[str, ...] = ()  # single files

    @property
    def enabled(self) -> frozenset[str]:
        """The names that are enabled and not disabled, and the files: what `Transcripts` takes as `enable`."""
        return frozenset(self.enable).difference(self.disable).union(self.plugins)


def _path(kind: type, value: object) -> Path:
    if kind is not Path:
        raise NotImplementedError
    if not isinstance(value, str | PathLike):
        raise TypeError("Expected a path")
    return Path(value)


def checked[Settings](values: object, kind: type[Settings], source: object) -> Settings:
    try:
        return msgspec.convert(values, kind, dec_hook=_path)
    except msgspec.ValidationError as error:
        raise UsageError(f"{source}: {error}") from None


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return yaml.safe_load(file) or {}
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, PathLike) else value


def _config(values: object, source: object, folder: Path) -> Config:
    """Plugins' paths are taken from `folder`, and made absolute, so that they mean the same in any later place."""
    if isinstance(values, dict):  # One name needs no list around it, and a key with nothing after it is not set.
        lists = {"enable", "disable", "counselor", "client", "plugins"}
        values = {
            key: [value] if key in lists and isinstance(value, str) else value
            for key, value in values.items()
            if value is not None
        }
    config = checked(values, Config, source)
    if strays := [file for file in config.plugins if not file.endswith(".py")]:
        raise UsageError(f"plugin {strays[0]} is not a FILE.py; an installed plugin runs with --enable NAME")
    files = (str((folder / Path(file).expanduser()).absolute()) for file in config.plugins)
    return msgspec.structs.replace(config, plugins=tuple(dict.fromkeys(files)))


def load_config(source: Config | str | PathLike[str] | None = None, **overrides: object) -> Config:
    """The settings of `source`, a YAML file or a `Config`, with those overrides that are not None in their place."""
    if source is None or isinstance(source, Config):
        config = source or Config()
    else:
        config = _config(read_yaml(Path(source)), source, Path(source).parent)
    given = {key: _plain(value) for key, value in overrides.items() if value is not None}
    return _config(msgspec.structs.asdict(config) | given, "settings", Path())
