"""The snapshot format: open sessions as JSON, with the model and state versions that they belong to."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec

from mistream.bundle import Bundle
from mistream.contract import Role, Turn
from mistream.errors import UsageError
from mistream.failures import PREFIX
from mistream.pipeline import Pipeline
from mistream.session import Remembered, Session
from mistream.state import dump_state, load_state

FORMAT = 1


class _Turn(msgspec.Struct):
    turn: Turn
    index: int
    states: msgspec.Raw
    event: msgspec.Raw


class _Session(msgspec.Struct):
    states: msgspec.Raw
    turns: int
    speakers: dict[str, Role]
    history: list[_Turn]


class _Header(msgspec.Struct):
    format: int


class _Snapshot(_Header):
    model: str
    state_versions: dict[str, int]
    sessions: dict[str, _Session]


def _stored(session: Session) -> _Session:
    history = [
        _Turn(replace(old.turn, line=None), old.index, msgspec.Raw(dump_state(old.states)), msgspec.Raw(old.event))
        for old in session.history
    ]
    return _Session(msgspec.Raw(dump_state(session.states)), session.turns, session.speakers, history)


def _restored(stored: _Session) -> Session:
    history = [
        Remembered(old.turn, old.index, load_state(bytes(old.states).decode()), bytes(old.event))
        for old in stored.history
    ]
    return Session(load_state(bytes(stored.states).decode()), stored.turns, stored.speakers, history)


def dump_sessions(sessions: Mapping[str, Session], model: str, state_versions: dict[str, int]) -> bytes:
    stored = {name: _stored(session) for name, session in sessions.items()}
    return msgspec.json.encode(_Snapshot(FORMAT, model, state_versions, stored))


def load_sessions(data: bytes | str, bundle: Bundle, pipeline: Pipeline) -> dict[str, Session]:
    """An analyzer that only the snapshot or only the engine has is an error: its totals would be wrong."""
    model, state_versions = bundle.fingerprint, pipeline.state_versions
    try:
        if (version := msgspec.json.decode(data, type=_Header).format) != FORMAT:
            raise UsageError(f"the snapshot has format {version} and this mistream reads {FORMAT}; upgrade mistream")
        snapshot = msgspec.json.decode(data, type=_Snapshot)
        sessions = {name: _restored(stored) for name, stored in snapshot.sessions.items()}
        for session in sessions.values():
            counts = {
                key for key in session.states if key.startswith(PREFIX) and type(session.states[key]) in (int, str)
            }
            if session.states.keys() - counts != snapshot.state_versions.keys():
                raise ValueError
    except ValueError, TypeError, AttributeError, RecursionError:
        raise UsageError("the snapshot is damaged, or is not a mistream snapshot") from None
    if snapshot.model not in (model, *bundle.manifest.formerly, *bundle.manifest.succeeds):
        raise UsageError(
            f"the snapshot is of model {snapshot.model}, not {model}; use that model or feed the turns again"
        )
    if unlike := sorted({name for name, _ in snapshot.state_versions.items() ^ state_versions.items()}):
        raise UsageError(
            f"the snapshot and this engine differ in the state of {', '.join(unlike)}; "
            "run the analyzers that it was made with, or feed the turns again"
        )
    if snapshot.model in bundle.manifest.succeeds:
        for session in sessions.values():
            for states in [session.states, *(old.states for old in session.history if old.states)]:
                pipeline.carry_over(states)
    return sessions
