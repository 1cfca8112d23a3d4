import itertools
import json
import runpy
import subprocess
import time
from pathlib import Path

import pytest

from mistream.examples import FOLDER

ROOT = Path(__file__).parents[2]
# It notes each load and each turn where the test can see them, and holds a turn that says so while a gate is shut.
SPY = """
import os, time
from pathlib import Path
from mistream import AnalyzerSpec, Result, hookimpl

NOTES = Path({notes!r})

def note(name, line):
    with (NOTES / name).open("a") as file:
        print(line, file=file)

class Spy:
    def __init__(self, context):
        note("loads", os.getpid())

    def initial_state(self):
        return None

    def step(self, rows):
        for session in {{row.turn.session for row in rows}}:
            note("sessions", session)
        note("steps", os.getpid())
        if any("Wait." in row.turn.text for row in rows) and (NOTES / "shut").exists():
            note("waiting", os.getpid())
            while (NOTES / "shut").exists():
                time.sleep(0.02)
        if any("Break." in row.turn.text for row in rows):
            raise ValueError(rows[0].turn.text)
        return [Result(len(row.turn.text)) for row in rows]

@hookimpl
def mistream_analyzers():
    return [AnalyzerSpec("spy", Spy)]
"""


class Spy:
    def __init__(self, folder):
        folder.mkdir()
        self.gate, self.file = folder / "shut", folder / "spy.py"
        self.file.write_text(SPY.format(notes=str(folder)))
        self.flags = ["--plugin", self.file]

    def take(self, name):
        path = self.file.with_name(name)
        lines = path.read_text().splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return lines

    def waiting(self, process):
        """The id of the process that is held at the gate."""
        path, deadline = self.file.with_name("waiting"), time.monotonic() + 120
        while not (path.exists() and path.read_text().endswith("\n")):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        return int(self.take("waiting")[0])


@pytest.fixture
def spy(tmp_path):
    return Spy(tmp_path / "spy")


@pytest.fixture(scope="session")
def local_cluster():
    pytest.importorskip("distributed")
    return runpy.run_path(str(ROOT / "benchmarks" / "local_cluster.py"))["LocalCluster"]


@pytest.fixture(scope="session")
def turns():
    """Gives so many turns of the example conversations for each session, interleaved."""
    said = [
        json.loads(line) for path in sorted(FOLDER.glob("*.jsonl")) for line in path.read_text("utf-8").splitlines()
    ]
    return lambda count, *sessions: [
        said[(index + 2 * place) % len(said)] | {"start": index * 10.0} | ({"session": session} if session else {})
        for index, (place, session) in itertools.product(range(count), enumerate(sessions or [None]))
    ]


@pytest.fixture
def save(tmp_path):
    def write(name, records):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{r if isinstance(r, str) else json.dumps(r)}\n" for r in records))
        return path

    return write


@pytest.fixture
def start(command, tmp_path):
    """Starts `analyze` in the test's folder."""
    processes = []

    def popen(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        line = [*command, "analyze", "--device", "cpu", *map(str, arguments)]
        processes.append(subprocess.Popen(line, cwd=tmp_path, **pipes, **options))
        return processes[-1]

    yield popen
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    """Runs `analyze` in this process, in the test's folder."""
    from click.testing import CliRunner

    from mistream.cli import main

    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(
        main, ["analyze", "--device", "cpu", *map(str, arguments)], catch_exceptions=False
    )
