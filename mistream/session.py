"""What the engine keeps of one open session."""

from dataclasses import dataclass, field

from mistream.contract import Role, State, Turn

REACH = 50  # turns that a retry or revision can reach back
_CHECKPOINT_EVERY = 16  # turns. A revision replays from the checkpoint before it, so few states need keeping.


@dataclass(slots=True)
class Remembered:
    turn: Turn
    index: int
    states: dict[str, State] | None  # on a checkpoint, the analyzers' states before this turn
    event: bytes = b""  # as JSON, which is compact and out of the caller's reach


@dataclass(slots=True)
class Session:
    states: dict[str, State]
    turns: int = 0
    speakers: dict[str, Role] = field(default_factory=dict)
    history: list[Remembered] = field(default_factory=list)  # empty unless a recent turn has an id
    replaying: bool = False

    def find(self, turn: Turn) -> int | None:
        """The place in the history of the turn with the same id."""
        if turn.id is None:
            return None
        return next((place for place, old in enumerate(self.history) if old.turn.id == turn.id), None)

    def count(self, turn: Turn) -> Remembered | None:
        """Takes the next turn. If a retry or revision could need it, gives its new entry in the history."""
        self.turns += 1
        if turn.id is None and not self.history and not self.replaying:
            return None
        if len(self.history) >= REACH + _CHECKPOINT_EVERY:
            del self.history[:_CHECKPOINT_EVERY]
            if turn.id is None and all(old.turn.id is None for old in self.history):
                self.history.clear()
                return None
        entry = Remembered(turn, self.turns - 1, None if len(self.history) % _CHECKPOINT_EVERY else {})
        self.history.append(entry)
        return entry

    def rewound(self, place: int) -> tuple[Session, list[Remembered]]:
        """A copy of the session as it was at the last checkpoint up to `place`, and the turns since then."""
        first = place - place % _CHECKPOINT_EVERY
        checkpoint = self.history[first]
        session = Session(dict(checkpoint.states or {}), checkpoint.index, self.speakers, self.history[:first], True)
        return session, self.history[first:]
