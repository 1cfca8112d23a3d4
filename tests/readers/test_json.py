import json

import pytest

from mistream import End, InputError, Problem, Turn

T, C = "counselor", "client"


def lines(*values):
    return "".join((value if isinstance(value, str) else json.dumps(value)) + "\n" for value in values)


def test_bad_lines_are_reported_by_number_and_the_rest_is_read(read):
    text = lines(
        {"speaker": "C", "text": "a"}, "{bad", "", {"speaker": "T", "text": ""}, {"speaker": "Bo", "text": "b"}
    )
    records = read("a.jsonl", text.encode() + b'{"speaker": "T", "text": "caf\xe9"}\n')
    assert [(type(record), record.line) for record in records] == [
        (Turn, 1),
        (Problem, 2),
        (Turn, 4),
        (Problem, 5),
        (Problem, 6),
    ]
    assert records[0].role == C
    assert "UTF-8" in records[-1].message


def test_a_flag_settles_a_stranger_among_stated_roles(said):
    text = lines({"role": "therapist", "text": "a"}, {"speaker": "Bo", "text": "b"})
    assert said("a.jsonl", text, client="bo") == [(T, "a"), (C, "b")]


def test_mistreams_own_events_read_back(read, engine):
    turns = [
        Turn("Why?", speaker="Dana", role=T, session="s", start=1.5),
        Turn("Eh.", speaker="Sam", role=C, session="s"),
    ]
    assert read("a.jsonl", lines(*engine.run([*turns, Problem("bad")]))) == [*turns, End("s")]


def test_records_may_stand_in_a_list(said):
    assert said("a.json", json.dumps({"turns": [{"speaker": "T", "text": "a"}, {"speaker": "C", "text": "b"}]})) == [
        (T, "a"),
        (C, "b"),
    ]


def test_chat_logs_may_hold_a_conversation_on_each_line(read):
    chat = {
        "messages": [
            {"role": "assistant", "content": "a"},
            {"role": "tool", "content": "x"},
            {"role": "user", "content": "b"},
        ]
    }
    turns = read("a.jsonl", lines(chat, chat), counselor="user")
    assert [(turn.session, turn.role, turn.text) for turn in turns] == [
        ("a/1", C, "a"),
        ("a/1", T, "b"),
        ("a/2", C, "a"),
        ("a/2", T, "b"),
    ]


def test_whisperx_may_write_nan(read):
    (turn,) = read("a.json", '{"segments": [{"text": " Hi", "speaker": "T", "start": NaN, "end": 2}]}')
    assert (turn.text, turn.start, turn.end) == ("Hi", None, 2)


def test_older_aws_transcripts_name_speakers_only_in_their_segments(said, samples, expected):
    document = json.loads((samples / "aws_batch.json").read_bytes())
    del document["results"]["audio_segments"]
    for item in document["results"]["items"]:
        item.pop("speaker_label", None)
    assert said("a.json", json.dumps(document)) == expected


def test_deepgram_channels_are_speakers(said):
    def channel(*words):
        return {"alternatives": [{"words": [{"word": word, "start": at, "end": at + 0.4} for word, at in words]}]}

    document = {"results": {"channels": [channel(("how", 0), ("so", 0.5), ("ok", 5)), channel(("well", 0.2))]}}
    assert said("a.json", json.dumps(document), counselor="0") == [(T, "how so"), (C, "well"), (T, "ok")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1}', "not a transcript"),
        ('{\n"segments": [', "not valid JSON.*line 2"),
        ('{"segments": [{"text": 5}]}', r"segments\[0\].text"),
        ("[" * 100_000, "nested too deeply"),
        (" \n", "it is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_json_that_cannot_be_used_names_the_cause(text, cause, read):
    with pytest.raises(InputError, match=cause):
        read("a.json", text)
