import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

import pytest

LINE = b'{"role": "counselor", "text": "What brings you in?"}\n'


@pytest.fixture
def stream(command):
    with subprocess.Popen([*command, "stream"], stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as process:
        yield process
        process.kill()


def reply(process, line):
    """The timeout only keeps a deadlock from hanging the suite."""
    process.stdin.write(line)
    pool = ThreadPoolExecutor()
    try:
        return json.loads(pool.submit(process.stdout.readline).result(timeout=120))
    finally:
        pool.shutdown(wait=False)


def test_each_event_arrives_before_the_next_line_is_written(stream):
    assert [reply(stream, LINE)["index"] for _ in range(3)] == [0, 1, 2]
    assert reply(stream, b"{\n")["line"] == 4
    assert reply(stream, b'{"type": "end"}\n')["turns"] == 3


def test_bad_lines_are_reported_and_the_rest_is_analysed(command):
    data = LINE + b'nonsense\n{"speaker": "Zed", "text": "Hi."}\n{"role": "T", "text": "\xff"}\n' + LINE
    done = subprocess.run([*command, "stream"], input=data, capture_output=True)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert [event.get("line", event["type"]) for event in events] == ["turn", 2, 3, 4, "turn", "summary"]
    assert "--counselor" in events[2]["message"]
    assert (done.returncode, done.stderr) == (1, b"")


def test_empty_text_blank_lines_a_bom_and_crlf_are_ordinary(command):
    data = '\ufeff{"role": "T", "text": ""}\r\n\r\n{"role": "client", "text": "café\u2028ok"}'.encode()
    done = subprocess.run([*command, "stream"], input=data, capture_output=True, env=os.environ | {"LC_ALL": "C"})
    assert [json.loads(line).get("text") for line in done.stdout.splitlines()] == ["", "café\u2028ok", None]
    assert done.returncode == 0


def test_a_closed_pipe_ends_quietly(stream):
    reply(stream, LINE)
    stream.stdout.close()
    stream.stdin.write(LINE)
    assert stream.stderr.read() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_quietly(stream):
    reply(stream, LINE)
    stream.send_signal(signal.SIGINT)
    assert (stream.stderr.read(), stream.wait()) == (b"", 130)


def test_running_imports_no_training_library_and_no_terminal_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mistream", "stream"], input=LINE, capture_output=True
    )
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.decode().splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "gensim", "nltk", "pronouncing", "transformers", "mistream_export", "rich"}


def test_nothing_is_written_to_a_clean_home(command, tmp_path):
    # A bare environment: onnxruntime's telemetry keeps quiet by itself when it sees `CI` and the like.
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([*command, "stream"], input=LINE, stdout=PIPE, env=environment, cwd=tmp_path, check=True)
    assert list(tmp_path.iterdir()) == []
