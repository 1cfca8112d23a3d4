from pathlib import Path

import pytest

import mistream

SAMPLES = Path(__file__).with_name("samples")
NOT_READ = {"README.md", ".gitattributes", "expected.jsonl", "whisper_no_speakers.json"}
NAMES = sorted(path.name for path in SAMPLES.iterdir() if path.name not in NOT_READ)
TEXTS = [name for name in NAMES if not name.endswith(("docx", "xlsx")) and "cp1252" not in name]


def straight(turns):
    return [(role, text.replace("’", "'")) for role, text in turns]


def test_there_are_32_samples_with_speakers():
    assert len(NAMES) == 32


@pytest.mark.parametrize("name", NAMES)
def test_a_sample_gives_the_expected_turns_with_or_without_its_extension(name, said, expected):
    content = (SAMPLES / name).read_bytes()
    assert straight(said(name, content)) == expected
    assert straight(said("download", content)) == expected


def test_a_transcript_without_speakers_says_why_it_is_not_read():
    with pytest.raises(mistream.InputError, match=r"whisper_no_speakers.json: it names no speakers.*diarization"):
        mistream.read(SAMPLES / "whisper_no_speakers.json")


@pytest.mark.parametrize(
    "name", [name for name in NAMES if name.endswith((".vtt", ".srt")) or "_batch" in name or "_live" in name]
)
def test_times_are_kept_in_seconds(name):
    turns = mistream.read(SAMPLES / name)
    assert [(turn.start, turn.end) for turn in (turns[1], turns[9])] == [(11.04, 20.12), (77.04, 82.92)]


@pytest.mark.parametrize("name", ["otter.txt", "rev.txt", "teams.docx", "word_table.docx", "coding_sheet.xlsx"])
def test_whole_seconds_are_kept(name):
    assert [turn.start for turn in mistream.read(SAMPLES / name)] == [3, 11, 21, 29, 31, 35, 48, 59, 69, 77]


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_encodings_and_line_ends_make_no_difference(name, encoding, line_end, said, expected):
    text = (SAMPLES / name).read_text(encoding="utf-8-sig")
    assert said(name, text.replace("\n", line_end).encode(encoding)) == expected


def test_what_was_skipped_is_said_in_one_line_that_quotes_nothing(read, notes):
    read("meet.docx", (SAMPLES / "meet_gemini.docx").read_bytes(), counselor="dana")
    (note,) = notes
    assert "summary" in note
    assert "footer" in note
    assert "routine" not in note
