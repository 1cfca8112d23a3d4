"""The server's tokens: taken from the environment, or made at start."""

import os
import re
import secrets
import time
from dataclasses import dataclass, field

from mistream.errors import UsageError

SIGN_IN_MINUTES = 15
_TOKEN = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class Key:
    """A token, and what the start-up link shows for it: the user's own token is never printed, but a passing code."""

    token: str = field(repr=False)
    code: str = field(repr=False)
    write: bool
    code_expires: float

    @property
    def generated(self) -> bool:
        return self.token == self.code


def _key(variable: str, write: bool) -> Key:
    code = secrets.token_hex(24)
    token = os.environ.get(variable, "").strip() or code
    if not _TOKEN.fullmatch(token):
        raise UsageError(f"{variable} may hold only ASCII letters, digits and punctuation")
    return Key(token, code, write, time.time() + 60 * SIGN_IN_MINUTES)


def make_keys() -> tuple[Key, Key]:
    """The full key and the observers' one."""
    full, observer = _key("MISTREAM_TOKEN", True), _key("MISTREAM_OBSERVER_TOKEN", False)
    if full.token == observer.token:
        raise UsageError("MISTREAM_OBSERVER_TOKEN must differ from MISTREAM_TOKEN")
    return full, observer
