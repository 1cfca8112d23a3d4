import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from mistream import UsageError
from mistream.scaffold import write_package


def test_the_package_installs_passes_its_tests_and_runs(tmp_path, command):
    folder, site = write_package("long-words", tmp_path), tmp_path / "site"
    install = ["pip", "install", "--no-index", "--no-build-isolation", "--target", site, folder]
    environment = os.environ | {"PYTHONPATH": str(site)}
    for arguments in (install, ["pytest"], ["ruff", "check", "mistream_long_words", "tests"]):
        done = subprocess.run([sys.executable, "-m", *arguments], cwd=folder, env=environment, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
    record = b'{"role": "client", "text": "Absolutely not."}'
    stream = [*command, "stream", "--enable", "long-words"]
    done = subprocess.run(stream, input=record, cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert json.loads(done.stdout.splitlines()[0])["results"]["long-words"] == {"count": 1, "total": 1}


@pytest.mark.parametrize(
    ("name", "analyzer", "module"),
    [
        ("json", "json", "mistream_json"),
        ("class", "class", "mistream_class"),
        ("talk_2", "talk_2", "mistream_talk_2"),
        ("mistream-pace", "pace", "mistream_pace"),
    ],
)
def test_a_name_shadows_no_module_and_nothing_is_fetched_as_mistream(tmp_path, name, analyzer, module):
    folder = write_package(name, tmp_path / "new")
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert folder == tmp_path / "new" / name
    assert project["entry-points"] == {"mistream": {analyzer: module}}
    assert (folder / module / "__init__.py").is_file()
    assert (project["dependencies"], project["optional-dependencies"]) == ([], {"test": ["pytest"]})


@pytest.mark.parametrize("name", ["", "..", "../up", "a/b", "2fast", "My Plugin", "café", "a-", "a.b", "a\n", "x" * 41])
def test_an_odd_name_is_refused_with_the_rule(tmp_path, name):
    with pytest.raises(UsageError, match="lower-case letters"):
        write_package(name, tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["misc", "mistream-humor", "mistream", "plugins", "export"])
def test_a_clashing_name_is_refused(tmp_path, name):
    with pytest.raises(UsageError, match="is taken"):
        write_package(name, tmp_path)


def test_an_existing_folder_is_left_as_it_was(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "README.md").write_text("Mine.")
    with pytest.raises(UsageError, match="already exists"):
        write_package("mine", tmp_path)
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["Mine."]


def test_a_failed_write_leaves_no_half_package(tmp_path, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    with pytest.raises(OSError, match="No space"):
        write_package("mine", tmp_path)
    assert list(tmp_path.iterdir()) == []
