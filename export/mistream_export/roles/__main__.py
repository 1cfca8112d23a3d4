"""`python -m mistream_export.roles train|evaluate`."""

import json
from pathlib import Path

import click

from mistream import RoleModel
from mistream_export.corpora import load
from mistream_export.corpora.conversation import Conversation
from mistream_export.options import corpora_option
from mistream_export.roles.scoring import score
from mistream_export.roles.training import fit
from mistream_plugins.readers import role_model


def _counselling(folder: Path, *splits: str) -> list[Conversation]:
    return [conversation for conversation in load(folder, splits) if conversation.corpus != "swda"]


@click.group()
def main() -> None:
    """The model that tells the counselor from the client."""


@main.command()
@corpora_option(required=True)
def train(corpora: Path) -> None:
    """Fit it on `train` and `valid`, in place of the shipped one."""
    conversations = _counselling(corpora, "train", "valid")
    model = {"format": 1, "trained_on": sorted({one.corpus for one in conversations}), "weights": fit(conversations)}
    path = Path(role_model.__file__).with_name(role_model.WEIGHTS)
    path.write_text(json.dumps(model, separators=(",", ":")) + "\n", encoding="utf-8")
    click.echo(f"wrote {path}")


@main.command()
@corpora_option(required=True)
def evaluate(corpora: Path) -> None:
    """Score the shipped one on `test`."""
    for corpus, counts in score(_counselling(corpora, "test"), RoleModel(role_model.first_is_counselor)).items():
        click.echo(f"{corpus:<10} right {counts['right']}, unsure {counts['unsure']}, swapped {counts['swapped']}")


if __name__ == "__main__":
    main()
