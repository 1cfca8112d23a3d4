"""`mistream plugins`, and plugins under the other commands."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from mistream.cli import main
from plugged import FAILING, HEAD, HOOK, WORDS, install, written  # noqa: F401

# ruff: noqa: F811
LINE = b'{"role": "counselor", "text": "What brings you in?"}\n'
NOISY = f"""{HEAD}
import atexit, ctypes, os, subprocess, sys, threading, time

def noise(when):
    print(f"{{when}} print")
    sys.__stdout__.write(f"{{when}} original\\n")
    os.write(1, f"{{when}} descriptor\\n".encode())
    ctypes.CDLL(None).puts(f"{{when}} C".encode())
    subprocess.run(["echo", when, "child"])

def build(context):
    noise("build")
    return per_turn("noisy", summarize=lambda _: noise("summary"))(lambda _: Result(noise("step"))).build(context)

def chatter():
    while threading.main_thread().is_alive():
        print("thread")
        time.sleep(0.001)

threading.Thread(target=chatter).start()
noise("import")
atexit.register(noise, "exit")
noisy = AnalyzerSpec("noisy", build)
{HOOK}"""


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def listed(*flags, status=0):
    result = run("plugins", "--format", "json", *flags)
    assert result.exit_code == status, result.stderr
    return {plugin["name"]: f"{plugin['status']}: {plugin['why']}" for plugin in json.loads(result.stdout)}


def test_the_listing_says_what_runs_and_why_the_rest_does_not():
    found = listed("--disable", "misc")
    assert (found["humor"], found["misc"]) == ("enabled: by default", "off: disabled")
    assert found["empathy"] == "off: it requires misc, which is off"
    assert listed()["cues"] == "off: run it with --enable cues"


def test_a_plugin_is_listed_without_being_imported_until_it_is_enabled(install):
    install("words", WORDS)
    assert listed()["words"] == "off: not imported; run it with --enable words"
    assert "words_module" not in sys.modules
    (line,) = [line for line in run("plugins", "--enable", "words").stdout.splitlines() if line.startswith("words")]
    assert line.split()[:4] == ["words", "enabled", "words", "1"]


@pytest.mark.parametrize(
    ("source", "module", "why"),
    [
        ("import absent.part", None, "imports absent.part, which is not installed"),
        ("def (", None, "SyntaxError"),
        ("raise RuntimeError('no licence')", None, "no licence"),
        ("", "broken_module.inner", "broken_module.inner is missing"),
        ("", "nowhere", "nowhere is missing"),
    ],
)
def test_an_evident_fault_is_found_without_running_the_plugin(install, tmp_path, source, module, why):
    install("broken", f"open({str(tmp_path / 'ran')!r}, 'w').close()\n{source}", module)
    found = listed()["broken"]
    assert found.startswith("broken: ")
    assert why in found
    assert not (tmp_path / "ran").exists()


def test_an_optional_import_is_no_fault(install):
    install("words", f"try:\n    import absent\nexcept ImportError:\n    pass\n{WORDS}")
    assert listed()["words"].startswith("off")


@pytest.mark.parametrize("flags", [["--check"], ["--enable", "hidden", "--enable", "words"]])
def test_a_hidden_fault_is_found_on_request_and_spoils_no_other_line(install, flags):
    install("hidden", "1 / 0")
    install("words", WORDS)
    assert listed()["hidden"].startswith("off")
    found = listed(*flags, status=1)
    assert found["hidden"] == "broken: failed to load: ZeroDivisionError at hidden_module.py:1: division by zero"
    assert not found["words"].startswith("broken")


@pytest.mark.parametrize(
    ("spec", "why"),
    [
        ("AnalyzerSpec('a', lambda _: 1 / 0)", "failed to start"),
        ("AnalyzerSpec('a', len, requires=['absent'])", "requires absent"),
        ("AnalyzerSpec('misc', len)", "two analyzers"),
    ],
)
def test_an_enabled_plugin_that_cannot_start_is_broken(tmp_path, spec, why):
    files = [written(tmp_path, "a.py", f"{HEAD}a = {spec}{HOOK}"), written(tmp_path, "words.py", WORDS)]
    found = listed("--plugin", files[0], "--plugin", files[1], status=1)
    assert found["a.py"].startswith("broken")
    assert why in found["a.py"]
    assert (found["words.py"], found["misc"]) == ("enabled: given as a file", "enabled: by default")


def test_a_new_package_is_written_here_and_runs_as_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("plugins", "new", "mine").exit_code == 0
    assert "mine: " in run("demo", "--plugin", "mine/mistream_mine/__init__.py").stdout
    assert run("plugins", "new", "mine").exit_code == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs echo and the C library")
@pytest.mark.parametrize("arguments", [["stream"], ["analyze", "talk.jsonl"]])
def test_nothing_that_a_plugin_prints_is_among_the_events(command, tmp_path, arguments):
    written(tmp_path, "noisy.py", NOISY)
    written(tmp_path, "talk.jsonl", LINE.decode())
    done = subprocess.run([*command, *arguments, "--plugin", "noisy.py"], input=LINE, capture_output=True, cwd=tmp_path)
    assert [json.loads(line)["type"] for line in done.stdout.splitlines()] == ["turn", "summary"]
    for when in ("import", "build", "step", "summary", "exit"):
        for how in ("print", "original", "descriptor", "C", "child"):
            assert f"{when} {how}" in done.stderr.decode()
    assert b"thread" in done.stderr
    assert done.returncode == 0


def test_a_plugin_that_exits_does_not_end_the_stream(command, tmp_path):
    path = written(tmp_path, "leaving.py", FAILING.replace("1 / 0", "exit()"))  # This also closes sys.stdin.
    done = subprocess.run([*command, "stream", "--plugin", path, "--timings"], input=LINE * 7, capture_output=True)
    summary = json.loads(done.stdout.splitlines()[-1])
    assert (summary["turns"], [*summary["switched_off"]], done.returncode) == (7, ["failing"], 1)
    table = [line.split() for line in done.stderr.decode().splitlines()]
    assert table[0] == ["analyzer", "turns", "seconds", "ms/turn"]
    assert {row[0]: row[1] for row in table[1:]}.items() >= {"misc": "7", "failing": "7"}.items()


@pytest.mark.parametrize("arguments", [["stream", "--input-format", "pipes"], ["analyze", "talk.pipes"]])
def test_a_file_can_offer_a_reader(command, tmp_path, arguments):
    reader = """from mistream import Reader, Turn, hookimpl

def read(source):
    return [Turn(text, role="client", session=source.session) for text in source.data.decode().split("|")]

@hookimpl
def mistream_readers():
    return [Reader("pipes", lambda source: source.path.suffix == ".pipes", read)]
"""
    written(tmp_path, "pipes.py", reader)
    data = written(tmp_path, "talk.pipes", "Hello.|Fine.").read_bytes()
    done = subprocess.run([*command, *arguments, "--plugin", "pipes.py"], input=data, capture_output=True, cwd=tmp_path)
    assert [json.loads(line).get("text") for line in done.stdout.splitlines()] == ["Hello.", "Fine.", None], done.stderr


def test_a_plugin_is_not_silently_left_behind_when_sending_to_a_server(tmp_path):
    result = run("stream", "--to", "http://127.0.0.1:0", "--plugin", written(tmp_path, "words.py", WORDS))
    assert result.exit_code == 2
    assert "`serve`" in result.stderr
