"""`mistream train`, `mistream fetch` and `mistream evaluate`. They import torch only when they run."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.inputs import input_options, notify
from mistream.cli.options import engine_options, open_engine
from mistream.errors import MistreamError, UsageError
from mistream_export.options import corpora_option, threads_option, train_extra, use_threads, work_option

if TYPE_CHECKING:
    from mistream_export.recipe import OwnRecipe


def _data_options[Command: Callable[..., Any]](command: Command) -> Command:
    """The files and reading flags of `mistream analyze`, but with the files optional."""
    command = input_options(command)
    paths = next(param for param in vars(command)["__click_params__"] if param.name == "paths")
    paths.required, paths.metavar = False, "[DATA]..."
    return command


def _train_own(recipe: OwnRecipe, work: Path, output: Path, threads: int | None, flags: dict[str, Any]) -> None:
    from mistream.bundle import open_bundle
    from mistream_export.own.card import data_table
    from mistream_export.own.plan import make_plan
    from mistream_export.own.sessions import listed, read_data

    paths, ratings = flags.pop("paths") or [*map(Path, recipe.data)], flags.pop("ratings") or recipe.ratings
    if not paths:
        raise UsageError("give your coded files after the recipe, as in: mistream train adapt coded.csv")
    open_bundle(recipe.base)
    data = read_data(paths, Path(ratings) if ratings else None, flags, notify)
    plan = make_plan(data.sessions, recipe)
    click.echo(f"{data_table(plan)}\n")
    notify(f"held out, by {plan.unit}: {listed(session.session for session in plan.of('test'))}")
    for name, why in plan.untaught.items():
        if name != "client" or recipe.kind == "fresh":  # An adapted model learns from however few codes.
            notify(f"the model cannot learn {'client codes' if name == 'client' else name} here: {why}")
    use_threads(threads)
    from mistream_export.own import fitting

    click.echo(f"{fitting.train(recipe, plan, data.exported, work, output)}\n")


@click.command()
@click.argument("recipe", metavar="RECIPE.yaml")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The bundle's folder.  [default: WORK/NAME]")
@work_option
@threads_option
@corpora_option(required=False)
@click.option(
    "--ratings",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A table of your sessions, with their empathy ratings or their counselors.",
)
@click.option("--counselor", metavar="NAME", multiple=True, help="A speaker who is a counselor.")
@click.option("--client", metavar="NAME", multiple=True, help="A speaker who is a client.")
@_data_options
def train(
    recipe: str, output: Path | None, work: Path, threads: int | None, corpora: Path | None, **flags: Any
) -> None:
    """Train a model bundle from a recipe: a YAML file, or a shipped one by name.

    \b
    adapt DATA...  adapts the default model to your own coded sessions
    fresh DATA...  fits a model to them alone, free of the default's terms
    default, paper rebuild the shipped models from the public corpora
    """
    from mistream.config import read_yaml
    from mistream_export.destination import check_free
    from mistream_export.paper.recipe import PaperRecipe, load_paper_recipe
    from mistream_export.recipe import OwnRecipe, load_recipe, recipe_path

    values = read_yaml(recipe_path(recipe))
    is_paper = isinstance(values, dict) and values.get("kind") == "paper"
    settings = load_paper_recipe(recipe) if is_paper else load_recipe(recipe)
    output = output or work / settings.name
    check_free(output)
    with train_extra():
        if isinstance(settings, OwnRecipe):
            _train_own(settings, work, output, threads, flags)
        elif any(flags.values()):
            raise UsageError(f"{recipe} trains on the public corpora; for your own data use the recipe adapt or fresh")
        elif corpora is None or not corpora.is_dir():
            raise UsageError(f"{recipe} needs the public corpora: run `mistream fetch DIR`, then pass --corpora DIR")
        else:
            use_threads(threads)
            if isinstance(settings, PaperRecipe):
                from mistream_export.paper import bundle

                bundle.train(settings, corpora, work, output)
            else:
                from mistream_export.training import run

                run.train(settings, corpora, work, output)
    click.echo(f"Wrote {output}. Use it with --model {output}")


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--mirror", metavar="URL", default="https://github.com", show_default=True, help="A host with GitHub's layout."
)
def fetch(folder: Path, mirror: str) -> None:
    """Download the public corpora, for `train` and `evaluate`. Some are for non-commercial use only."""
    from mistream_export import fetching

    if not mirror.startswith(("https://", "http://")):
        raise UsageError("--mirror must start with https:// or http://")
    if not fetching.fetch(folder, mirror, notify):
        raise MistreamError(f"{folder} is not complete; run this again to fetch only what is missing")
    click.echo(f"The corpora are in {folder}. Use them with --corpora {folder}")


@click.command()
@corpora_option(required=True)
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
@work_option
@engine_options
def evaluate(corpora: Path, split: str, baselines: tuple[str, ...], as_json: bool, work: Path, **flags: Any) -> None:
    """Score a model against people's labels, with bootstrap intervals."""
    with train_extra():
        from mistream_export.evaluation import scorecard

    card = scorecard.score(open_engine(**flags), corpora, split, baselines, work)
    click.echo(scorecard.as_json(card) if as_json else scorecard.as_markdown(card))
