import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from mistream import Engine

# A background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_engine():
    return Engine(device="cpu")


@pytest.fixture
def engine(shared_engine):
    """The default engine, with no open session."""
    for session in list(shared_engine.sessions):
        shared_engine.forget(session)
    return shared_engine


@pytest.fixture(scope="session")
def command():
    return [sys.executable, "-m", "mistream"]


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("MISTREAM_CORPORA"):
        pytest.skip("MISTREAM_CORPORA is not set")
    return Path(os.environ["MISTREAM_CORPORA"])
