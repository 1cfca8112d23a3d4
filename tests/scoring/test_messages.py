"""What the commands say when something is wrong."""

import pytest

from mistream.coding import normalize
from mistream.errors import InputError

TURN = {"role": "counselor", "text": "What brings you in?"}


@pytest.mark.parametrize("flags", ["analyze", "analyze --format text", "analyze -o out.csv", "report -o out.html"])
def test_a_files_error_is_told_once_on_stderr_and_stands_alone(cli, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    (line,) = cli(*flags.split(), "missing.vtt", status=1).stderr.splitlines()
    assert line.startswith("missing.vtt: it cannot be opened")


def test_the_last_line_names_the_files_with_errors(cli, saved, tmp_path):
    bad = saved([TURN, {}, {}], "a.jsonl")
    saved([TURN], "b.jsonl")
    last = cli("analyze", tmp_path, "--by", "session", status=1).stderr.splitlines()[-1]
    assert last == f"mistream: errors in 1 of 2 files, as told above: {bad}"


@pytest.mark.parametrize(
    ("entry", "cure"),
    [
        ("Afirm", "did you mean Affirm (AF)?"),
        ("Q, persaude", "did you mean Persuade (PERSUADE)?"),
        ("Complex reflecton", "did you mean Complex reflection (REC)?"),
        ("XYZ", "or NC for none"),
        ("I keep the bottles in the shed", "or NC for none"),
    ],
)
def test_an_unknown_code_gets_the_nearest_or_examples(entry, cure):
    with pytest.raises(InputError) as raised:
        normalize([entry])
    assert str(raised.value).endswith(cure)
    assert "BOTTLES" not in str(raised.value).upper()


def test_a_second_coder_without_codes_is_named(cli, saved):
    first, second = saved([TURN | {"codes": ["Q"]}], "ann.jsonl"), saved([TURN], "bo.jsonl")
    assert "no codes from the second coder" in cli("agreement", first, "--against", second, status=1).stderr


def test_stream_to_says_which_flags_it_ignores(cli, monkeypatch):
    monkeypatch.setattr("mistream.server.forwarding.forward", lambda *_, **__: iter(()))
    assert "--model, --disable to `serve`" in cli("stream", "--to", "x", "--model", "m", "--disable", "humor").stderr
    assert cli("stream", "--to", "x", "--counselor", "Dana").stderr == ""
