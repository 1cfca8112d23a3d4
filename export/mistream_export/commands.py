"""`mistream train` and `mistream evaluate`. They import torch only when they run."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from mistream.cli.options import engine_options, open_engine
from mistream.errors import UsageError

_corpora = click.option(
    "--corpora",
    envvar="MISTREAM_CORPORA",
    show_envvar=True,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of the public corpora.",
)
_work = click.option(
    "--work",
    default="runs",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Where checkpoints are kept. A stopped run goes on from there.",
)


@contextlib.contextmanager
def _train_extra() -> Iterator[None]:
    import mistream.runtime  # noqa: F401 - It turns onnxruntime's telemetry off before any library can import it.

    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(f"this command needs {error.name}; install the extra with: pip install '.[train]'") from None


@click.command()
@click.argument("recipe", metavar="RECIPE.yaml")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The bundle's folder.  [default: WORK/NAME]")
@_corpora
@_work
@click.option("--threads", metavar="N", type=click.IntRange(1), help="CPU threads to use.")
def train(recipe: str, output: Path | None, corpora: Path, work: Path, threads: int | None) -> None:
    """Train a model bundle from a recipe: a file, `default` or `tiny`."""
    from mistream_export.recipe import load_recipe

    settings = load_recipe(recipe)
    with _train_extra():
        import torch

        from mistream_export.training import run

    if threads:
        torch.set_num_threads(threads)
    output = output or work / settings.name
    run.train(settings, corpora, work, output)
    click.echo(f"Wrote {output}. Use it with --model {output}")


@click.command()
@_corpora
@click.option("--split", type=click.Choice(["valid", "test"]), default="test", show_default=True)
@click.option(
    "--baseline",
    "baselines",
    type=click.Choice(["tfidf", "roberta"]),
    multiple=True,
    default=["tfidf"],
    show_default=True,
    help="Also score this baseline. RoBERTa is first fine-tuned, which takes about half an hour on one core.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@_work
@engine_options
def evaluate(corpora: Path, split: str, baselines: tuple[str, ...], as_json: bool, work: Path, **flags: Any) -> None:
    """Score a model against people's labels, with bootstrap intervals."""
    with _train_extra():
        from mistream_export.evaluation import scorecard

    card = scorecard.score(open_engine(**flags), corpora, split, baselines, work)
    click.echo(scorecard.as_json(card) if as_json else scorecard.as_markdown(card))
