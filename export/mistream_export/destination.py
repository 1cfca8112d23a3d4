"""The folder that a training run ends in: it replaces nothing, and is filled only when the bundle is whole."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from mistream.errors import UsageError


def check_free(output: Path) -> None:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UsageError(f"{output} is in the way; remove it or choose another --output")


@contextlib.contextmanager
def building(work: Path, output: Path) -> Iterator[Path]:
    """A scratch folder in `work`, whose files go to `output` if all goes well."""
    work.mkdir(parents=True, exist_ok=True)
    output.parent.mkdir(parents=True, exist_ok=True)  # Better to fail now than after the training.
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        yield Path(scratch)
        files = list(Path(scratch).iterdir())
        if any((output / file.name).exists() for file in files):
            raise UsageError(
                f"{output} was filled during the training; run this again with another --output, "
                "and it goes on from its checkpoints"
            )
        output.mkdir(exist_ok=True)  # One that the user made keeps its permissions.
        for file in files:
            shutil.move(file, output)
