import json
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from websockets.sync.client import connect

from mistream import Engine, Problem, Result, Turn, per_turn
from mistream.cli.retelling import live_events
from mistream.examples import FOLDER, example_turns
from mistream.reading.live import Retold
from mistream.schema import event_schema, record_schema
from mistream.wire import decode_record

SAMPLES = Path(__file__).parents[1] / "readers" / "samples"
EVENT, RECORD = Draft202012Validator(event_schema()), Draft202012Validator(record_schema())


def check(events, plugins=()):
    """Stricter than the published schema: a field that it does not describe is an error too."""
    schema = event_schema()
    for name, shape in schema["$defs"].items():
        shape["additionalProperties"] = False
        shape["properties"] |= dict.fromkeys(plugins if name.endswith("Results") else (), True)
    for event in events:
        kind = schema["discriminator"]["mapping"][event["type"]]
        Draft202012Validator({"$defs": schema["$defs"], "$ref": kind}).validate(event)
        EVENT.validate(event)
    return {event["type"] for event in events} | {key for event in events for key in event}


def as_sent(events):
    return json.loads(json.dumps(list(events)))


def output(command, *arguments, stdin=b""):
    done = subprocess.run([*command, *map(str, arguments)], input=stdin, capture_output=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(("arguments", "schema"), [([], EVENT), (["event"], EVENT), (["record"], RECORD)])
def test_the_command_prints_a_valid_schema(command, arguments, schema):
    printed = json.loads(subprocess.run([*command, "schema", *arguments], capture_output=True, check=True).stdout)
    Draft202012Validator.check_schema(printed)
    assert printed == as_sent([schema.schema])[0]


@pytest.mark.parametrize("model", ["default", "paper"])
def test_real_events_fit(model):
    turns = [replace(turn, id=number) for number, turn in enumerate(example_turns("listening"))]
    records = [
        *turns,
        replace(turns[2], text="You should just stop."),
        replace(turns[0], id="soon", partial=True),
        *example_turns("lecturing"),
        *[Turn("Why?", role="counselor", codes=("QUC", "CO"), session="coded")] * 6,
        Turn("", role="client", session="silent"),
        Turn("[laughs] Time is up.", role="other", session="silent"),
        {"text": "Who says this?"},
        {"type": "end", "session": "unknown"},
    ]
    events = as_sent(Engine(model=model, device="cpu", enable=["cues"]).run(records))
    assert check(events) >= {"turn", "summary", "error", "partial", "revised", "codes", "id", "start"}
    assert any(event["results"]["cues"] for event in events if event["type"] == "turn")


def test_plugins_results_and_failures_fit():
    plugins = [
        per_turn("listed", summarize=lambda state: "fine")(lambda row: Result([1, {"a": None}])),
        per_turn("failing")(lambda row: 1 / 0),
        per_turn("unsummed", summarize=lambda state: 1 / 0)(lambda row: Result(1)),
    ]
    events = as_sent(Engine(device="cpu", analyzers=plugins).run(example_turns("lecturing")))
    assert check(events, [plugin.name for plugin in plugins]) >= {"analyzer", "switched_off"}


def test_the_commands_events_fit(command, tmp_path):
    (tmp_path / "bad.jsonl").write_text("{")
    files = FOLDER / "listening.jsonl", tmp_path / "bad.jsonl"
    assert check(output(command, "analyze", *files, "--to", 60)) >= {"segment", "file"}
    feed = (SAMPLES / "assemblyai_live_speaker_revision.jsonl").read_bytes()
    assert "revised" in check(output(command, "stream", "--input-format", "assemblyai", "--counselor", "A", stdin=feed))


def test_a_retraction_fits(engine):
    turns = [Turn("Hello.", role="client", id=number) for number in range(2)]
    events = [event for batch in live_events(engine, [turns, [Retold("default", turns[:1], [])]]) for event in batch]
    assert "retraction" in check(as_sent(events))


def test_the_servers_events_fit(command):
    serve, environment = [*command, "serve", "--port", "0", "--no-store"], os.environ | {"MISTREAM_TOKEN": "token"}
    headers = {"Authorization": "Bearer token"}
    with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"127\.0\.0\.1:\d+", server.stdout.readline())[0] + "/v1/sessions/s"
            with (
                httpx.Client(headers=headers, trust_env=False, timeout=60) as client,
                connect(f"ws://{url}/stream?summaries=true", additional_headers=headers, proxy=None) as socket,
            ):
                turns = [{"role": "counselor", "text": "Why?", "id": name, "codes": ["Q"]} for name in "ab"]
                records = [*turns, turns[0] | {"text": "You care.", "codes": ["CR"]}, {"text": 1}]
                events = [client.post(f"http://{url}/turns", json=record).json() for record in records]
                events.append(client.post(f"http://{url}/end").json())
                client.delete(f"http://{url}")
                while events[-1]["type"] != "deleted":
                    events.append(json.loads(socket.recv(60)))
        finally:
            server.terminate()
    assert check(events) >= {"turn", "further", "error", "summary", "open", "deleted"}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda event: event.pop("index"),
        lambda event: event.update(role="therapist"),
        lambda event: event.update(type="summary"),
        lambda event: event["results"]["misc"].update(codes=["XYZ"]),
        lambda event: event["results"]["empathy"].update(score=7),
        lambda event: event["results"]["humor"].pop("score"),
    ],
)
def test_a_wrong_event_does_not_fit(engine, spoil):
    (event,) = as_sent(engine.feed(Turn("What brings you in?", role="counselor")))
    assert EVENT.is_valid(event)
    spoil(event)
    assert not EVENT.is_valid(event)


def test_the_example_records_fit():
    for line in b"".join(path.read_bytes() for path in FOLDER.glob("*.jsonl")).splitlines():
        RECORD.validate(json.loads(line))


ODD = st.sampled_from([None, "", " ", "x" * 1001, 0, 2.5, 1e13 + 0.5, True, [], {}])
USUAL = {"type": "end", "text": "Hi.", "speaker": "Dana", "role": "client", "session": "s", "start": 1, "end": 2.5}
USUAL |= {"id": "t1", "partial": True, "codes": ["QUO"], "unknown": 1}


@given(st.data())
def test_the_record_schema_agrees_with_the_wire(data):
    record = data.draw(st.fixed_dictionaries({}, optional={name: st.just(value) for name, value in USUAL.items()}))
    for name in USUAL:
        for tried in (record, record | {name: data.draw(ODD)}):
            assert RECORD.is_valid(tried) != isinstance(decode_record(json.dumps(tried).encode()), Problem)
