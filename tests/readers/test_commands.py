import csv
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import mistream
from mistream import Turn
from mistream.cli import inputs, main
from mistream.reading.folders import session_names
from mistream.reading.formats import Formats

TALK = "T: What brings you in?\nC: My doctor.\n"


def analyze(*arguments):
    result = CliRunner().invoke(main, ["analyze", "--device", "cpu", *map(str, arguments)], catch_exceptions=False)
    return result, [json.loads(line) for line in result.stdout.splitlines()]


def stream(command, data, *arguments, **options):
    done = subprocess.run([*command, "stream", *arguments], input=data, capture_output=True, timeout=120, **options)
    assert b"Traceback" not in done.stderr
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]


def of_type(events, kind, key):
    return [event[key] for event in events if event["type"] == kind]


def test_a_folder_is_read_past_its_bad_files_and_namesakes_stay_apart(tmp_path, monkeypatch):
    table = "session,speaker,text\ns,T,Hi\n"
    files = {
        "x/a.txt": TALK,
        "y/a.txt": TALK,
        "b.docx": "no",
        "c.csv": table,
        "d.csv": table,
        "~$e.docx": "",
        "f.mp3": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(inputs, "_PROGRESS_SECONDS", 0)
    result, events = analyze(tmp_path, tmp_path / "c.csv", tmp_path / "missing.txt")
    assert result.exit_code == 1
    assert of_type(events, "summary", "session") == ["s", "d/s", "x/a", "y/a"]
    assert of_type(events, "error", "file") == [str(tmp_path / "b.docx"), str(tmp_path / "missing.txt")]
    assert ".mp3 (1)" in result.stderr
    assert "file 5 of 6, a.txt: 2 of 2 records" in result.stderr


def test_a_session_is_named_by_its_file_and_only_a_clash_adds_to_that(tmp_path):
    names = ["p/a.vtt", "p/a.docx", "p/b.txt", "p/week/c.txt", "q/week/c.txt"]
    assert list(session_names([tmp_path / name for name in names]).values()) == [
        "a.vtt",
        "a.docx",
        "b",
        "p/week/c",
        "q/week/c",
    ]


def test_a_file_past_the_limit_and_an_empty_folder_are_refused(tmp_path):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(101 << 20)
    (tmp_path / "none").mkdir()
    big, empty = of_type(analyze(tmp_path / "big.txt", tmp_path / "none")[1], "error", "message")
    assert "limit of 100 MB" in big
    assert "holds no transcript" in empty


def test_the_format_can_be_named(tmp_path):
    (tmp_path / "a.csv").write_text(TALK)
    assert len(mistream.read(tmp_path / "a.csv", input_format="text")) == 2
    assert analyze(tmp_path / "a.csv", "--input-format", "pdf")[0].exit_code == 2


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("by", ["turn", "utterance"])
def test_an_exported_sheet_reads_back(suffix, by, tmp_path):
    said = [
        {
            "session": "=s",
            "speaker": "@dana",
            "role": "counselor",
            "text": "=1+1. You did well. How?",
            "start": 1.5,
            "end": 4,
        },
        {"session": "=s", "speaker": "@dana", "role": "counselor", "text": '\'- so, "café"\nthen'},
        {"session": "=s", "speaker": "C", "role": "other", "text": "007"},
        {"session": "2", "speaker": "Sam", "role": "client", "text": ""},
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, said)))
    assert analyze(tmp_path / "in.jsonl", "--by", by, "-o", tmp_path / f"out.{suffix}")[0].exit_code == 0
    back = [(t.session, t.speaker, t.role, t.text, t.start, t.end) for t in mistream.read(tmp_path / f"out.{suffix}")]
    assert back == [
        (*(one.get(key) for key in ("session", "speaker", "role", "text", "start", "end")),) for one in said
    ]


def test_corrected_codes_are_read_and_a_cleared_cell_means_no_code(tmp_path):
    (tmp_path / "in.txt").write_text(TALK)
    analyze(tmp_path / "in.txt", "-o", sheet := tmp_path / "out.csv")
    header, *rows = csv.reader(sheet.read_text(encoding="utf-8-sig").splitlines())
    rows[0][header.index("codes")], rows[1][header.index("codes")] = "AF QUC", ""
    sheet.write_text("\n".join(";".join(row) for row in [header, *rows]))
    assert [turn.codes for turn in mistream.read(sheet)] == [("AF", "QUC"), ()]


def test_an_enabled_plugin_adds_a_format(tmp_path, monkeypatch):
    (tmp_path / "shout.py").write_text(
        "from mistream import Reader, Turn, hookimpl\n"
        "def read(source): return [Turn(source.text.lower(), speaker='T', session=source.session)]\n"
        "@hookimpl\ndef mistream_readers(): return [Reader('shout', lambda source: source.text.isupper(), read)]\n"
    )
    (info := tmp_path / "shout-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: shout\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[mistream]\nshout = shout\n")
    (tmp_path / "a.txt").write_text("WHY NOT")
    monkeypatch.syspath_prepend(tmp_path)
    assert mistream.read(tmp_path / "a.txt", enable="shout") == [
        Turn("why not", speaker="T", role="counselor", session="a")
    ]
    with pytest.raises(mistream.InputError, match="no speakers"):
        mistream.read(tmp_path / "a.txt")


def test_a_reader_that_prints_and_exits_costs_only_its_file(capfd):
    def read(source):
        os.write(1, b"noise")
        raise SystemExit(source.text)

    with pytest.raises(mistream.InputError, match=r"^the rude reader failed with SystemExit$"):
        Formats().read(mistream.Source(Path("a.txt"), b"speech", session="a"), mistream.Reader("rude", bool, read))
    assert capfd.readouterr() == ("", "noise")


def test_the_readable_view_survives_a_terminal_that_lacks_a_character(command, tmp_path):
    (path := tmp_path / "a.txt").write_text("T: Hello, Zoë.\nC: Hello.\n", encoding="utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*command, "analyze", path, "--format", "text"], capture_output=True, env=environment)
    assert done.returncode == 0
    assert rb"Hello, Zo\xeb." in done.stdout


def settled(events):
    turns = {event["index"]: event for event in events if event["type"] == "turn" and not event.get("partial")}
    return [(turn["role"], turn["text"]) for turn in turns.values()]


@pytest.mark.parametrize(
    ("name", "form", "counselor"), [("deepgram_live.jsonl", "deepgram", "0"), ("teams.vtt", "vtt", "dana")]
)
def test_stream_reads_other_formats(name, form, counselor, command, samples, expected):
    status, events = stream(command, (samples / name).read_bytes(), "--input-format", form, "--counselor", counselor)
    assert (status, settled(events), events[-1]["turns"]) == (0, expected, 10)


def test_stream_does_not_code_a_session_that_is_not_english(command):
    texts = {"a": "Mi médico me dijo que tengo que dejar de beber por mi salud y mis hijos.", "b": "My doctor sent me."}
    data = "\n".join(json.dumps({"session": name, "role": "client", "text": text}) for name, text in texts.items())
    status, events = stream(command, data.encode())
    assert (status, of_type(events, "error", "session"), of_type(events, "turn", "session")) == (1, ["a"], ["b"])


def test_stream_hands_records_and_feeds_to_a_server(command, samples, expected):
    env = os.environ | {"MISTREAM_TOKEN": "a-token-for-this-test-only-0123456789"}
    serve = [*command, "serve", "--port", "0", "--no-store"]
    with subprocess.Popen(serve, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http://127.0.0.1:\d+", line)))
            feed = (samples / "assemblyai_live_speaker_revision.jsonl").read_bytes()
            status, events = stream(
                command, feed, "--to", url, "--input-format", "assemblyai", "--counselor", "A", env=env
            )
            assert (status, settled(events), events[-1]["turns"]) == (0, expected, 10)
            data = b'{"speaker": "Sam", "text": "Hi"}\n{"speaker": "Dana", "text": "Hello"}'
            status, events = stream(command, data, "--to", url, "--session", "two", "--counselor", "Dana", env=env)
            assert (status, settled(events)) == (0, [("client", "Hi"), ("counselor", "Hello")])
        finally:
            server.terminate()
