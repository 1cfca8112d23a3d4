import subprocess
import sys

import pytest
from click.testing import CliRunner

from mistream.cli import main


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_the_demo_codes_a_conversation_and_says_that_it_is_fiction():
    result = run("demo")
    assert result.exit_code == 0
    assert all(words in result.output for words in ["fiction", "QUO Open question", "shared laughter", "24 turns"])


def test_doctor_names_the_model_and_the_provider(engine):
    result = run("doctor", "--device", "cpu")
    assert result.exit_code == 0
    assert engine.model in result.output
    assert "CPUExecutionProvider" in result.output


@pytest.mark.parametrize(
    "arguments", [["nonsense"], ["demo", "--model", "absent"], ["stream", "--config", "absent.yaml"]]
)
def test_wrong_usage_exits_with_2_and_names_the_cause(arguments):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert arguments[-1] in result.stderr


def test_help_lists_the_commands_without_loading_numpy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mistream", "--help"], capture_output=True, text=True
    )
    assert all(name in done.stdout for name in ["analyze", "demo", "doctor", "evaluate", "stream", "train"])
    assert "numpy" not in done.stderr


def test_a_missing_extra_is_named(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from mistream.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "train", "tiny", "--corpora", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "[train]" in done.stderr
