import dataclasses
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from mistream import AnalyzerSpec, Context, Result, Row
from mistream.loading import Hooks

PAGE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text("utf-8")
CODE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("hook", [name for name in vars(Hooks) if not name.startswith("_")])
def test_every_hook_has_an_entry_and_an_example(hook):
    assert f"\n| `{hook}(" in PAGE
    assert any(f"@hookimpl\ndef {hook}(" in block for block in CODE)


@pytest.mark.parametrize(
    ("kind", "prefix"), [(AnalyzerSpec, ""), (Row, "row."), (Result, "Result."), (Context, "context.")]
)
def test_every_field_of_the_contract_has_an_entry(kind, prefix):
    entries = "".join(re.findall(r"^\|[^|]*", PAGE, re.MULTILINE))
    assert [field.name for field in dataclasses.fields(kind) if f"`{prefix}{field.name}`" not in entries] == []


def test_the_tutorials_file_does_what_the_page_says(tmp_path):
    (tmp_path / "hedges.py").write_text(CODE[0])
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    demo, stream, check = (
        subprocess.run(line, shell=True, cwd=tmp_path, env=environment, capture_output=True, check=True).stdout
        for line in re.findall(r"^(?:mistream|echo|python) .*hedges.*$", PAGE, re.MULTILINE)
    )
    assert b"hedges" in demo
    assert [json.loads(line)["results"]["hedges"] for line in stream.splitlines()] == [{"count": 2}, {"total": 2}]
    assert check == b""


def test_the_pages_reader_reads(tmp_path, command):
    (tmp_path / "page.py").write_text("\n".join([CODE[0], "from mistream import Turn", CODE[-1]]))
    (tmp_path / "a.pipes").write_text("T|Go on.\nC|Perhaps.\n")
    done = subprocess.run([*command, "analyze", "a.pipes", "--plugin", "page.py"], cwd=tmp_path, capture_output=True)
    assert [json.loads(line).get("text") for line in done.stdout.splitlines()] == ["Go on.", "Perhaps.", None]
