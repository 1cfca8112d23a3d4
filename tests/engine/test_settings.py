import shutil
from dataclasses import dataclass

import pytest

from mistream import AnalyzerSpec, Engine, Result, UsageError, per_turn
from mistream.bundle import SHIPPED, open_bundle
from mistream.config import load_config


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keywords_override_the_file(tmp_path, encoding):
    path = tmp_path / "settings.yaml"
    path.write_text("counselor: Zoë\nthreads: 2\ndisable: [humor]\nenable:\n", encoding, newline="\r\n")
    config = load_config(path, threads=1, device=None)
    assert (config.counselor, config.threads, config.disable, config.device) == (("Zoë",), 1, ("humor",), "auto")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("thread: 2", "unknown field `thread`"),
        ("threads: many", "threads"),
        ("device: tpu", "device"),
        ("[1, 2", "not valid YAML"),
        ("disable: humour", "no analyzer or plugin is named humour"),
        ("{disable: misc, enable: empathy}", "empathy is enabled but requires misc"),
        ("options: {humor: {speed: 3}}", "humor has no option speed"),
        ("options: {absent: {}}", "absent"),
        ("model: nowhere", "nowhere is not a model"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    (path := tmp_path / "settings.yaml").write_text(text)
    with pytest.raises(UsageError, match=message):
        Engine(path)


def test_disabling_an_analyzer_drops_those_that_require_it():
    assert Engine(disable="misc").analyzers == ["encoder", "humor"]


def test_an_analyzer_gets_typed_options():
    @dataclass
    class Options:
        size: int = 1

    def build(context):
        return per_turn("sized")(lambda _: Result(context.options.size)).build(context)

    spec = AnalyzerSpec("sized", build, options=Options)
    (event,) = Engine(analyzers=[spec], options={"sized": {"size": 3}}).feed({"role": "client", "text": ""})
    assert event["results"]["sized"] == 3
    with pytest.raises(UsageError, match="size"):
        Engine(analyzers=[spec], options={"sized": {"size": "big"}})


def test_a_bundle_is_checked_against_its_manifest(tmp_path):
    folder = shutil.copytree(SHIPPED / "default", tmp_path / "copy")
    assert open_bundle(str(folder)).fingerprint == open_bundle("default").fingerprint
    with (folder / "tagger.onnx").open("ab") as file:
        file.write(b"\0")
    with pytest.raises(UsageError, match=r"tagger\.onnx does not match"):
        open_bundle(str(folder))
    (folder / "tagger.onnx").unlink()
    with pytest.raises(UsageError, match=r"tagger\.onnx is missing"):
        open_bundle(str(folder))


def test_the_shipped_bundles_stay_within_45_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.glob("*/*")) <= 45e6
