import io
import json
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mistream
from mistream import Problem, Turn
from mistream.cli.retelling import live_events
from mistream.reading.live import LiveFeed, Retold
from mistream.reading.transcripts import Transcripts
from mistream_plugins.readers import assemblyai, aws, deepgram

FEEDS = {
    "deepgram_live.jsonl": (deepgram, "0"),
    "aws_live.jsonl": (aws, "0"),
    "assemblyai_live.jsonl": (assemblyai, "a"),
    "assemblyai_live_speaker_revision.jsonl": (assemblyai, "a"),
}
TEXTS = ["What brings you in?", "I drink too much.", "Yeah.", "You want that to change."]


def numbered(messages):
    return [[(n, one if isinstance(one, bytes) else json.dumps(one).encode())] for n, one in enumerate(messages, 1)]


def follow(service, blocks, counselor="a", idle=60):
    return LiveFeed(service.Feed(), "s", {counselor: "counselor"} if counselor else {}, idle).follow(blocks)


def records(service, messages, **options):
    return [record for batch in follow(service, numbered(messages), **options) for record in batch]


def events(engine, service, messages, counselor="a"):
    found = [event for batch in live_events(engine, follow(service, numbered(messages), counselor)) for event in batch]
    return found + engine.end("s")


def final(events):
    """What a consumer holds at the end."""
    held = {}
    for event in events:
        if event["type"] == "retraction":
            del held[event["index"]]
        elif not event.get("partial"):
            assert event.get("revised", False) == (event.get("index") in held)
            held[event.get("index")] = {
                key: value for key, value in event.items() if key not in ("id", "revised", "session")
            }
    return held


def turn(order, speaker, text, end=True, formatted=True):
    fields = {"turn_order": order, "speaker_label": speaker, "transcript": text}
    return {"type": "Turn", "end_of_turn": end, "turn_is_formatted": formatted, **fields}


def revision(order, speaker):
    return {"type": "SpeakerRevision", "revisions": [{"turn_order": order, "speaker_label": speaker}]}


def finished(engine, speakers):
    pieces = (
        Turn(TEXTS[n % 4], speaker=who, role="counselor" if who == "A" else "client") for n, who in enumerate(speakers)
    )
    return final(engine.run(mistream.join_turns(pieces)))


@pytest.mark.parametrize("name", FEEDS)
def test_final_results_equal_those_of_the_finished_transcript(name, engine, samples, expected):
    service, counselor = FEEDS[name]
    live = events(engine, service, (samples / name).read_bytes().splitlines(), counselor)
    assert any(event.get("partial") for event in live)
    assert final(live) == final(engine.run(mistream.read(samples / name)))
    assert [(final(live)[index]["role"], final(live)[index]["text"]) for index in range(10)] == expected


@pytest.mark.parametrize("name", FEEDS)
def test_messages_that_come_twice_count_once(name, engine, samples):
    service, counselor = FEEDS[name]
    lines = (samples / name).read_bytes().splitlines()
    again = [line for n in range(len(lines)) for line in (lines[n], lines[max(n - 2, 0)])]
    assert final(events(engine, service, again, counselor)) == final(events(engine, service, lines, counselor))


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from("AB"), st.none() | st.integers(0, 9)), min_size=1, max_size=10))
def test_any_corrections_of_speaker_end_at_the_finished_transcript(shared_engine, steps):
    speakers, messages = [], []
    for speaker, corrected in steps:
        if corrected is None or not speakers:
            order = len(speakers)
            messages += [turn(order, speaker, "well", end=False), turn(order, speaker, TEXTS[order % 4])]
            speakers.append(speaker)
        else:
            speakers[corrected % len(speakers)] = speaker
            messages.append(revision(corrected % len(speakers), speaker))
    live = [event for event in events(shared_engine, assemblyai, messages) if event["type"] != "error"]
    assert final(live) == finished(shared_engine, speakers)


def test_a_correction_reaches_back_further_than_fifty_turns(engine):
    speakers = list("AB" * 40)
    messages = [turn(n, speaker, TEXTS[n % 4]) for n, speaker in enumerate(speakers)]
    speakers[1] = "A"
    assert final(events(engine, assemblyai, [*messages, revision(1, "A")])) == finished(engine, speakers)


def test_for_a_server_a_turn_that_is_no_more_is_emptied():
    *_, retold = records(assemblyai, [turn(0, "A", "a"), turn(1, "B", "b"), revision(1, "A")])
    assert isinstance(retold, Retold)
    assert [(one.id, one.role, one.text) for one in retold.revisions] == [(0, "counselor", "a b"), (1, "other", "")]


def test_a_turn_with_no_end_signal_is_closed_when_the_feed_goes_quiet():
    closed = threading.Event()

    def blocks():
        yield from numbered([turn(0, "A", "so what", end=False)])
        closed.wait(30)

    batches = follow(assemblyai, blocks(), idle=0.01)
    assert [(one.text, one.partial) for one in (*next(batches), *next(batches))] == [
        ("so what", True),
        ("so what", False),
    ]
    closed.set()
    assert not any(batches)


def test_a_new_connection_goes_on_instead_of_revising():
    messages = [{"type": "Begin", "id": "x"}, turn(0, "A", "a"), {"type": "Begin", "id": "y"}, turn(0, "B", "b")]
    assert [(one.id, one.text) for one in records(assemblyai, messages)] == [(0, "a"), (1, "b")]


def test_a_third_speaker_is_other_and_an_unknown_one_goes_on():
    found = records(assemblyai, [turn(n, who, "so") for n, who in enumerate(["A", "B", "C", "UNKNOWN"])])
    assert [(one.role, one.text) for one in found][1:] == [("client", "so"), ("other", "so"), ("other", "so so")]


@pytest.mark.parametrize(
    ("speakers", "counselor", "message"),
    [
        ("AB", None, "speaker B in a live feed; pass --counselor"),
        ("AB", "dana", "one of A, B"),
        ([None], "a", "diarization"),
    ],
)
def test_a_feed_whose_roles_cannot_be_known_says_so(speakers, counselor, message):
    *_, problem = records(assemblyai, [turn(n, who, "so") for n, who in enumerate(speakers)], counselor=counselor)
    assert message in problem.message


def test_a_bad_message_is_reported_by_line_and_the_feed_goes_on():
    found = records(assemblyai, [b"{no", {"type": "Turn"}, b"\xff\xff\xff\xff\xff", [1], turn(0, "A", "so")])
    assert [(type(one), one.line) for one in found] == [
        (Problem, 1),
        (Problem, 2),
        (Problem, 3),
        (Problem, 4),
        (Turn, 5),
    ]


def test_a_saved_feed_keeps_words_that_were_never_confirmed():
    data = "\n".join(map(json.dumps, [turn(0, "A", "so"), turn(1, "B", "well", end=False)])).encode()
    turns = Transcripts(counselor="A").read_from(io.BytesIO(data), Path("a.jsonl"), "s")
    assert [one.text for one in turns] == ["so", "well"]
