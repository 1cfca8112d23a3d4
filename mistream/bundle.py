"""Opens a model bundle: a folder of graphs and tables, checked against its manifest."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import yaml

from mistream.config import checked, read_yaml
from mistream.errors import UsageError

if TYPE_CHECKING:
    from mistream.runtime import Graph, Runtime

FORMAT = 1
MANIFEST = "manifest.yaml"
SHIPPED = Path(__file__).parent / "bundles"


class GraphFiles(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    cpu: str
    cuda: str | None = None  # Without one the graph runs on the CPU, whatever the device.
    half: str | None = None  # the same with float16 products, used where it keeps parity
    buckets: tuple[int, ...] = ()  # Those two take `ids` padded with -1, and run in these lengths only.


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    format: int
    name: str
    terms: str
    trained_on: list[str]
    graphs: dict[str, GraphFiles]
    analyzers: dict[str, dict[str, Any]]  # each one's wiring, labels and thresholds
    files: dict[str, str]  # SHA-256 by name
    lacks: dict[str, str] = {}  # analyzers that it has no trained head for, and why; the engine skips them
    succeeds: list[str] = []  # fingerprints of the earlier models whose snapshots it carries on
    formerly: list[str] = []  # fingerprints that these very networks had, whose snapshots need no change


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal(folder: Path, manifest: Manifest) -> None:
    """Writes the manifest, with the hashes of the files that the folder now holds."""
    files = {path.name: file_hash(path) for path in sorted(folder.iterdir()) if path.name != MANIFEST}
    values = msgspec.to_builtins(msgspec.structs.replace(manifest, files=files))
    text = yaml.safe_dump(values, sort_keys=False, default_flow_style=None, width=116)
    (folder / MANIFEST).write_text(text, encoding="utf-8")


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    fingerprint: str

    def file(self, name: str) -> Path:
        if name not in self.manifest.files:
            raise UsageError(f"{self.folder / MANIFEST} uses {name} but gives no hash for it")
        return self.folder / name

    def graph(self, name: str, runtime: Runtime) -> Graph:
        files = self.manifest.graphs.get(name)
        if files is None:
            raise UsageError(f"{self.folder / MANIFEST} has no graph named {name}")
        cuda, half = (self.file(name) if name else None for name in (files.cuda, files.half))
        return runtime.load(self.file(files.cpu), cuda, half=half, buckets=files.buckets)

    def settings[Settings](self, analyzer: str, kind: type[Settings]) -> Settings:
        return checked(self.manifest.analyzers.get(analyzer), kind, f"{self.folder / MANIFEST}, {analyzer}")


def open_bundle(model: str) -> Bundle:
    """`model` is the name of a shipped bundle, or a folder."""
    shipped = {path.parent.name: path.parent for path in SHIPPED.glob(f"*/{MANIFEST}")}
    folder = shipped.get(model) or Path(model).expanduser()
    if not (folder / MANIFEST).is_file():
        raise UsageError(f"{model} is not a model: give {', '.join(sorted(shipped))} or a folder that holds {MANIFEST}")
    values = read_yaml(folder / MANIFEST)
    if isinstance(values, dict) and isinstance(version := values.get("format"), int) and version != FORMAT:
        raise UsageError(f"{folder} has bundle format {version} and this mistream reads {FORMAT}; upgrade mistream")
    manifest = checked(values, Manifest, folder / MANIFEST)
    for name, expected in manifest.files.items():
        path = folder / name
        if path.name != name or not path.is_file():
            raise UsageError(f"{folder}: {name} is missing from the bundle; copy or install it again")
        if file_hash(path) != expected:
            raise UsageError(f"{path} does not match the hash in its manifest; copy or install the bundle again")
    digest = hashlib.sha256(msgspec.json.encode(manifest, order="sorted")).hexdigest()
    return Bundle(folder, manifest, f"{manifest.name}@{digest[:8]}")
