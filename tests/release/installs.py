"""Installs the last commit as users do, and uses it. It takes minutes, so only `make test-install` collects it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = {"mistream": "", "mistream_plugins": "plugins/", "mistream_export": "export/"}  # each with its parent


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=800, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Install:
    """A new environment, and a folder to work in that has a Zoom transcript."""

    def __init__(self, folder, clone):
        self.folder, self.bin, self._constraints = folder, folder / "venv" / "bin", clone / "constraints.txt"
        self.options = {"cwd": folder, "env": {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}}
        run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
        shutil.copy(clone / "tests/readers/samples/zoom_cloud.transcript.vtt", folder / "session.vtt")

    def pip(self, *arguments):
        return run(sys.executable, "-m", "pip", "--python", self.bin / "python", *arguments, **self.options)

    def add(self, *requirements):
        self.pip("install", "--no-compile", "--constraint", self._constraints, *requirements)

    def mistream(self, *arguments):
        return run(self.bin / "mistream", *arguments, **self.options)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """Leftovers in the checkout could hide a file that a build lacks."""
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--quiet", ROOT, folder)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def wheel(clone):
    run(sys.executable, "-m", "build", clone)  # The sdist, and then the wheel from it.
    (wheel,) = clone.glob("dist/*.whl")
    return wheel


@pytest.fixture(scope="module", params=["wheel", "git"])
def install(request, clone, wheel, tmp_path_factory):
    install = Install(tmp_path_factory.mktemp(request.param), clone)
    install.add(wheel if request.param == "wheel" else f"git+{clone.as_uri()}")
    yield install
    shutil.rmtree(install.folder)


def test_the_wheel_holds_the_packages_whole_and_nothing_else(clone, wheel):
    committed = {
        name.removeprefix(parent)
        for package, parent in PACKAGES.items()
        for name in run("git", "ls-files", parent + package, cwd=clone).splitlines()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == committed


def test_no_extra_is_installed(install):
    names = {package["name"].lower() for package in json.loads(install.pip("list", "--format", "json"))}
    assert "mistream" in names
    assert not names & {"torch", "transformers", "gensim", "nltk", "distributed"}


@pytest.mark.parametrize("model", ["default", "paper"])
def test_demo(install, model):
    assert f"listening: 24 turns, model {model}@" in install.mistream("demo", "--model", model)


def test_analyze(install):
    *turns, summary = map(json.loads, install.mistream("analyze", "session.vtt").splitlines())
    assert [turn["role"] for turn in turns] == ["counselor", "client"] * 5
    assert summary["results"].keys() == {"misc", "empathy", "humor", "fidelity"}


def test_report(install):
    install.mistream("report", "session.vtt", "-o", "feedback.html")
    assert "Thanks for coming in today." in (install.folder / "feedback.html").read_text("utf-8")


def test_serve(install):
    command = [install.bin / "mistream", "serve", "--port", "0", "--store", "sessions.db"]
    options = install.options | {"env": install.options["env"] | {"MISTREAM_TOKEN": "token"}}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            with httpx.Client(
                base_url=url, headers={"Authorization": "Bearer token"}, timeout=60, trust_env=False
            ) as api:
                event = api.post("/v1/sessions/s1/turns", json={"role": "counselor", "text": "What brings you in?"})
                assert event.json()["results"]["misc"]["codes"]
                assert "What brings you in?" in api.get("/v1/sessions/s1/report").text
                for page in ("/", "/docs"):
                    files = re.findall(r'(?:src|href)="([^"]*static/[^"]+)"', api.get(page).text)
                    assert {api.get(file).status_code for file in files} == {200}
        finally:
            server.terminate()


def test_the_example_plugins_install_and_give_results(install, clone):
    examples = sorted(path.parent for path in clone.glob("examples/*/pyproject.toml"))
    assert examples
    install.add(*examples)
    for example in examples:
        name = tomllib.loads((example / "pyproject.toml").read_text("utf-8"))["project"]["name"]
        events = map(json.loads, install.mistream("analyze", "session.vtt", "--enable", name).splitlines())
        assert {key for event in events for key in event["results"]} > {"misc", "empathy", "humor", "fidelity"}
