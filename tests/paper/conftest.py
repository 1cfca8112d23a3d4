import pytest

from mistream.config import checked, read_yaml
from mistream_export.paper import lexicon
from mistream_export.paper.recipe import PaperRecipe
from mistream_export.recipe import recipe_path


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("paper-work")


@pytest.fixture(scope="session")
def tiny_recipe():
    return checked(read_yaml(recipe_path("paper-tiny")), PaperRecipe, "paper-tiny")


@pytest.fixture(scope="session")
def wordnet():
    return lexicon.open_wordnet()
