"""`mistream reproduce`. It imports torch only when it runs."""

from pathlib import Path

import click

from mistream_export.options import corpora_option, threads_option, train_extra, use_threads, work_option


@click.command()
@click.argument("paper", type=click.Choice(["empathy", "humor"]))
@click.option("--recipe", metavar="RECIPE.yaml", default="paper", show_default=True, help="A file, or paper-full.")
@click.option(
    "--glove",
    type=click.Path(exists=True, dir_okay=False),
    help="100-d GloVe vectors, as text, for humor. Without them, vectors are trained with gensim.",
)
@click.option(
    "--images", type=click.Path(file_okay=False, path_type=Path), help="The folder for humor's plots.  [default: WORK]"
)
@corpora_option(required=True)
@work_option
@threads_option
def reproduce(
    paper: str, recipe: str, glove: str | None, images: Path | None, corpora: Path, work: Path, threads: int | None
) -> None:
    """Train a paper's systems on the public corpora, and print its tables with intervals."""
    from msgspec.structs import replace

    from mistream_export.paper.recipe import load_paper_recipe

    settings = load_paper_recipe(recipe)
    with train_extra():
        from mistream_export.paper import empathy_tables, humor_tables
        from mistream_export.paper.bundle import open_run

    use_threads(threads)
    if paper == "empathy":
        conversations, cache = open_run(settings, corpora, work, "test")
        click.echo(empathy_tables.tables(conversations, settings, cache))
    else:
        settings = replace(settings, glove=glove or settings.glove)
        conversations, cache = open_run(settings, corpora, work)
        click.echo(humor_tables.tables(conversations, settings, cache, images or work))
        click.echo(f"The plots are in {images or work}.", err=True)
