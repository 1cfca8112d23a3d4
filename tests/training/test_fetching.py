import functools
import hashlib
import http.server
import threading
import zipfile

import pytest
import xlsxwriter
from click.testing import CliRunner

from mistream.cli import main
from mistream_export import fetching
from mistream_export.corpora import load_for_training
from mistream_export.corpora.casaa import read_casaa
from mistream_export.corpora.conversation import read_table
from mistream_export.corpora.switchboard import read_switchboard


def _workbook(path):
    sheets = {
        "task division": [["No", "Title", "CCT", "SST", "Partnership", "Empathy"], [3, "Made up", 1, 2, 3, 4], [5]],
        "3": [["#", "Who", "Said", "Code", "Note"], [1, "P ", "What now,\nthen?", "Q", "x"], [], [2, "C", "Rest."]],
        "5": [["#", "Who", "Said", "Code"], [1, "P", "Unrated.", "GI"]],
    }
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)


@pytest.fixture
def mirror(tmp_path, monkeypatch, write_table):
    """A local server with a made-up file for each source, and the command that fetches from it."""
    served, sources = tmp_path / "served", read_table(fetching.SOURCES)
    for source in sources:
        commit, many = source["commit"], "*" in source["path"]
        path = served / source["repository"] / (f"archive/{commit}.zip" if many else f"raw/{commit}/{source['path']}")
        path.parent.mkdir(parents=True, exist_ok=True)
        if many:
            with zipfile.ZipFile(path, "w") as archive:
                call = "conversation_no,caller,act_tag,text\n7,A,sd,Hello <laughter>. /\n"
                archive.writestr(f"Corpus-{commit}/swda_data/sw00utt/sw_0001_7.utt.csv", call)
                archive.writestr(f"Corpus-{commit}/README.md", "not a call")
            continue
        _workbook(path) if path.suffix == ".xlsx" else path.write_text(f"{path.stem}\n")
        source["sha256"] = hashlib.sha256(path.read_bytes()).hexdigest()
    monkeypatch.setattr(fetching, "SOURCES", write_table(tmp_path / "sources.csv", sources))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        words = ["fetch", str(tmp_path / "corpora"), "--mirror", f"http://127.0.0.1:{server.server_port}"]
        yield served, lambda: CliRunner().invoke(main, words, catch_exceptions=False)
        server.shutdown()


def test_the_files_are_laid_out_as_the_readers_expect(mirror, tmp_path):
    assert mirror[1]().exit_code == 0
    folder = tmp_path / "corpora"
    assert load_for_training(folder)  # It opens every file.
    assert len(list(folder.glob("annosum/*.csv"))) == 2
    (rated,) = read_casaa(folder)
    assert (rated.session, rated.empathy) == ("3", 4)
    assert [(turn.role, turn.text, turn.miti) for turn in rated.turns] == [
        ("counselor", "What now,\nthen?", {"Q"}),
        ("client", "Rest.", None),
    ]
    (call,) = read_switchboard(folder)
    assert (call.session, call.turns[0].text, call.turns[0].laughs) == ("7", "Hello.", True)


def test_a_bad_or_missing_file_costs_only_itself_and_a_second_run_completes(mirror, tmp_path):
    served, fetch = mirror
    changed, missing = next(served.rglob("HLQC.csv")), next(served.rglob("AnnoMI-full.csv"))
    originals = {path: path.read_bytes() for path in (changed, missing)}
    changed.write_text("something else")
    missing.unlink()
    result = fetch()
    assert result.exit_code == 1
    assert "HLQC.csv does not match its checksum" in result.stderr
    assert "AnnoMI-full.csv could not be downloaded" in result.stderr
    assert not list((tmp_path / "corpora").rglob("HLQC.*"))

    for path, data in originals.items():
        path.write_bytes(data)
    result = fetch()
    assert (result.exit_code, result.stderr.count(": fetched")) == (0, 2)


def test_a_users_file_is_never_overwritten(mirror, tmp_path):
    (own := tmp_path / "corpora/annomi/AnnoMI-full.csv").parent.mkdir(parents=True)
    own.write_text("mine")
    assert "is there with other content" in mirror[1]().stderr
    assert own.read_text() == "mine"


def test_a_damaged_archive_is_named_and_not_kept(mirror, tmp_path):
    served, fetch = mirror
    path, name = next(served.rglob("*.zip")), "Corpus/swda_data/sw00utt/sw_0001_7.utt.csv"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, "call" * 50)
    data = bytearray(path.read_bytes())
    data[30 + len(name)] = 0xFF  # the first byte after the member's header: no such kind of block
    path.write_bytes(data)
    assert "is damaged" in fetch().stderr
    assert not (tmp_path / "corpora/swda.zip").exists()
