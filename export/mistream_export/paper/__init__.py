"""The systems of Gibson et al. (2016) and Ramakrishna et al. (2018), as published."""

from pathlib import Path
from typing import Any


def train(recipe_values: dict[str, Any], corpora: Path, work: Path, output: Path) -> None:
    """Trains both systems from a recipe of `kind: paper` and writes them as one bundle."""
    from mistream.config import checked
    from mistream_export.paper.bundle import train_bundle
    from mistream_export.paper.recipe import PaperRecipe

    train_bundle(checked(recipe_values, PaperRecipe, "the recipe"), corpora, work, output)
