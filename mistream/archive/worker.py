"""What runs on a cluster's worker.

Dask logs a failed task's arguments and exception, and shows them on its dashboard. So arguments and results travel in
a `BytesIO`, which prints nothing of its content, and no exception leaves a task.
"""

import io
import tempfile
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from distributed import get_worker

from mistream.archive.parcels import RunnerError, pack, replies, unpack
from mistream.archive.provenance import provenance
from mistream.blame import place_of
from mistream.bundle import MANIFEST, SHIPPED
from mistream.config import Config, Device
from mistream.engine import Engine
from mistream.errors import MistreamError, UsageError

_MOST_ENGINES = 4  # for runs with different settings that share the cluster
_CURE = "give every worker the packages, plugins and options' files of this computer, and start it again"


def seal(items: Iterable[object]) -> io.BytesIO:
    return io.BytesIO(msgspec.msgpack.encode(pack(items)))


def unseal(sealed: io.BytesIO) -> Iterator[Any]:
    return unpack(msgspec.msgpack.decode(sealed.getvalue(), type=list[bytes]))


def setup_of(engine: Engine, device: Device) -> dict[str, Any]:
    """All that a worker needs to build the same engine. It is plain data, which any release can read and refuse."""
    config, bundle = engine.config, engine.bundle
    own_model = bundle.folder != SHIPPED / config.model
    return {
        "provenance": provenance(engine),
        "config": msgspec.structs.asdict(config) | {"device": device, "threads": engine.runtime.threads},
        "model": {name: (bundle.folder / name).read_bytes() for name in (MANIFEST, *bundle.manifest.files)}
        if own_model
        else {},
        "plugins": [(file.name, file.read_bytes()) for file in map(Path, sorted(config.plugins))],
    }


def _saved(folder: Path, name: str, content: bytes) -> str:
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    return str(folder / name)


def _build(setup: dict[str, Any], folder: Path) -> Engine:
    settings = dict(setup["config"])
    if {*settings} != {*Config.__struct_fields__}:
        raise UsageError(f"it has another release of mistream than {setup['provenance']['mistream']}")
    for name, content in setup["model"].items():
        settings["model"] = Path(_saved(folder / "model", name, content)).parent
    settings["plugins"] = [_saved(folder / f"{place:06}", *file) for place, file in enumerate(setup["plugins"])]
    engine = Engine(**settings)
    ours, wanted = provenance(engine), setup["provenance"]
    for name in wanted | ours:
        if ours.get(name) != wanted.get(name):
            raise UsageError(f"{name} is {ours.get(name, 'missing')} there and {wanted.get(name, 'missing')} here")
    return engine


@dataclass(frozen=True)
class _Loaded:
    engine: Engine
    folder: tempfile.TemporaryDirectory[str]  # goes when this does


_loaded: dict[str, _Loaded] = {}  # by the digest of the setup, the last used last
_lock = threading.Lock()  # An engine serves one thread at a time.


def _engine(key: str, setup: io.BytesIO) -> Engine:
    if (loaded := _loaded.pop(key, None)) is None:
        folder = tempfile.TemporaryDirectory(prefix="mistream-", dir=get_worker().local_directory)
        loaded = _Loaded(_build(next(unseal(setup)), Path(folder.name)), folder)
    _loaded[key] = loaded
    if len(_loaded) > _MOST_ENGINES:
        del _loaded[next(iter(_loaded))]
    return loaded.engine


def analyse(key: str, setup: io.BytesIO, records: io.BytesIO) -> io.BytesIO | MistreamError:
    """A parcel's replies, or why this worker cannot give them."""
    worker = f"worker {get_worker().address}"
    with _lock:
        try:
            return seal(replies(_engine(key, setup), unseal(records)))
        except UsageError as error:
            return UsageError(f"{worker} cannot give this computer's results: {error}; {_CURE}")
        except Exception as error:  # Its message could quote speech.
            return RunnerError(f"{worker} failed with {type(error).__name__}{place_of(error)}")
