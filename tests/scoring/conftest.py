import json

import pytest
from click.testing import CliRunner

from mistream.cli import main


@pytest.fixture
def cli():
    """Runs `mistream` in this process, and checks its exit status."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return run


@pytest.fixture
def saved(tmp_path):
    """Saves records as a JSONL file."""

    def save(records, name="talk.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return save
