"""A dialogue written in any text format reads back whole, and damage gives a clear error."""

import csv
import html
import io
import json
import re
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mistream import InputError, Problem, Turn
from mistream.reading.transcripts import Transcripts

SAMPLES = Path(__file__).with_name("samples")
NAMES = ("Dana Reyes", "Noël O'Shea")
WORDS = [
    *re.findall(
        r"\S+", "I you the that it really Yeah. what? Honestly: is: 6:30 3 café & a<b -> 50% it's well, no; #1"
    ),
    *['"quit"', "[laughs]", "(sighs)", "<laughter>", "=1+1", "a|b", "*", "x_y", "Summary", "NOTE", "😀", "–", "\\"],
]
speech = st.lists(st.sampled_from(WORDS), min_size=1, max_size=14).map(" ".join)
dialogues = st.lists(speech, min_size=2, max_size=8).map(
    lambda texts: [(NAMES[n % 2], text) for n, text in enumerate(texts)]
)


def clock(n, mark="."):
    return f"{n // 4:02}:{n % 4 * 15:02}:07{mark}250"


def halves(text):
    words = text.split()
    return [" ".join(part) for part in (words[:3], words[3:]) if part]


def cues(talk, label, mark):
    parts = [(n, label(name, part)) for n, (name, text) in enumerate(talk) for part in halves(text)]
    return "".join(
        f"{k}\n{clock(n, mark)} --> {clock(n + 1, mark)}\n{text}\n\n" for k, (n, text) in enumerate(parts, 1)
    )


def each(template):
    return lambda talk: "".join(
        template.format(name=name, text=text, time=clock(n)[:8]) for n, (name, text) in enumerate(talk)
    )


def delimited(delimiter):
    def write(talk):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([("Speaker", "Text"), *talk])
        return text.getvalue()

    return write


def objects(talk, speaker="speaker", text="text"):
    return [{speaker: name, text: words} for name, words in talk]


WRITERS = {
    "teams.vtt": lambda talk: "WEBVTT\n\n" + cues(talk, lambda name, text: f"<v {name}>{html.escape(text)}</v>", "."),
    "zoom.vtt": lambda talk: "WEBVTT\n\n" + cues(talk, "{}: {}".format, "."),
    "whisperx.srt": lambda talk: cues(talk, "[{}]: {}".format, ","),
    "plain.txt": each("{name}: {text}\n"),
    "meet.txt": lambda talk: (
        "Title\nAttendees\nDana\nTranscript\n" + each("{time}\n{name}: {text}\n")(talk) + "Meeting ended after 00:01:24"
    ),
    "otter.txt": each("{name}  {time}\n{text}\n\n"),
    "rev.txt": each("{name} ({time}):\n{text}\n\n"),
    "zoom.txt": each("[{name}] {time}\n{text}\n\n"),
    "teams.txt": each("{time}.0 --> {time}.500\n{name}\n{text}\n"),
    "notes.md": lambda talk: each("**{name}:** {text}\n\n")(
        [(name, re.sub(r"([*\\_])", r"\\\1", text)) for name, text in talk]
    ),
    "comma.csv": delimited(","),
    "semicolon.csv": delimited(";"),
    "tab.tsv": delimited("\t"),
    "records.jsonl": lambda talk: "\n".join(map(json.dumps, objects(talk))),
    "whisperx.json": lambda talk: json.dumps({"segments": objects(talk)}),
    "assemblyai.json": lambda talk: json.dumps({"audio_url": "", "utterances": objects(talk)}),
    "deepgram.json": lambda talk: json.dumps({"results": {"utterances": objects(talk, text="transcript")}}),
    "aws.json": lambda talk: json.dumps(
        {"results": {"items": [], "audio_segments": objects(talk, "speaker_label", "transcript")}}
    ),
    "rev.json": lambda talk: json.dumps(
        {"monologues": [{"speaker": name, "elements": [{"value": text}]} for name, text in talk]}
    ),
    "chat.json": lambda talk: json.dumps(objects(talk, "role", "content"), indent=1),
}
TRANSCRIPTS = Transcripts(counselor="Dana", notify=lambda note: None)


def read(name, data):
    return TRANSCRIPTS.read_from(io.BytesIO(data), Path(name), "s", alone=False)


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=40)
@given(dialogues)
def test_a_dialogue_reads_back_whole(name, talk):
    assert [(turn.speaker, turn.text) for turn in read(name, WRITERS[name](talk).encode())] == talk


BITS = [b"", b"\n", b'"', b":", b",", b"-->", b"<v ", b"{", b"]", b"null", b"[]", b"1e999", b"\xff", b"\0", b"9" * 30]
damages = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 3, 40, 10**6]), st.sampled_from(BITS)), min_size=1, max_size=4
)


def damaged(data, edits):
    for place, length, bit in edits:
        at = int(place * len(data))
        data = data[:at] + bit + data[at + length :]
    return data


def assert_read_or_refused(name, data):
    try:
        records = read(name, data)
    except InputError as error:
        assert "reader failed" not in str(error), repr(error.__cause__)
    else:
        assert records
        assert all(isinstance(record, Turn | Problem) for record in records)


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir() if path.name[0] != "."))
@settings(max_examples=20)
@given(damages)
def test_damaged_bytes_give_turns_or_a_clear_error(name, edits):
    assert_read_or_refused(name, damaged((SAMPLES / name).read_bytes(), edits))


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("word_table.docx", "word/document.xml"),
        ("coding_sheet.xlsx", "xl/worksheets/sheet2.xml"),
        ("coding_sheet.xlsx", "xl/workbook.xml"),
    ],
)
@settings(max_examples=40)
@given(damages)
def test_damage_inside_an_archive_gives_turns_or_a_clear_error(name, part, edits):
    data = io.BytesIO()
    with zipfile.ZipFile(SAMPLES / name) as whole, zipfile.ZipFile(data, "w") as copy:
        for one in whole.namelist():
            copy.writestr(one, damaged(whole.read(one), edits) if one == part else whole.read(one))
    assert_read_or_refused(name, data.getvalue())


def with_value(value, path, stray):
    if not path or not value or not isinstance(value, dict | list):
        return stray
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key = keys[path[0] % len(keys)]
    value[key] = with_value(value[key], path[1:], stray)
    return value


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.glob("*.json*")))
@settings(max_examples=25)
@given(
    st.lists(st.integers(0, 50), max_size=8),
    st.sampled_from([None, 1, -1.5, 10**400, "", "x", "\ud800", [], {}, [[]], True]),
)
def test_a_wrong_value_in_json_gives_turns_or_a_clear_error(name, path, stray):
    text = (SAMPLES / name).read_text(encoding="utf-8")
    if name.endswith(".json"):
        text = json.dumps(with_value(json.loads(text), path, stray))
    else:
        text = "\n".join(map(json.dumps, with_value(list(map(json.loads, text.splitlines())), [3, *path], stray)))
    assert_read_or_refused(name, text.encode())
