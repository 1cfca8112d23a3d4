"""What the training commands share: their flags, and the check for the `train` extra."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from mistream.errors import UsageError


def corpora_option[Command: Callable[..., object]](required: bool) -> Callable[[Command], Command]:
    return click.option(
        "--corpora",
        envvar="MISTREAM_CORPORA",
        show_envvar=True,
        required=required,
        type=click.Path(exists=required, file_okay=False, path_type=Path),
        help="The folder of the public corpora.",
    )


work_option = click.option(
    "--work",
    default="runs",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Where checkpoints are kept. A stopped run goes on from there.",
)
threads_option = click.option("--threads", metavar="N", type=click.IntRange(1), help="CPU threads to use.")


@contextlib.contextmanager
def train_extra() -> Iterator[None]:
    import mistream.runtime  # noqa: F401 - It turns onnxruntime's telemetry off before any library can import it.

    try:
        yield
    except ModuleNotFoundError as error:
        cure = "run `make gensim`" if error.name == "gensim" else "install the extra with: pip install '.[train]'"
        raise UsageError(f"this command needs {error.name}; {cure}") from None


def use_threads(threads: int | None) -> None:
    import torch

    if threads:
        torch.set_num_threads(threads)
