import pytest

from mistream_export.paper import lexicon
from mistream_export.paper.recipe import load_paper_recipe


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("paper-work")


@pytest.fixture(scope="session")
def tiny_recipe():
    return load_paper_recipe("paper-tiny")


@pytest.fixture(scope="session")
def wordnet():
    return lexicon.open_wordnet()
