"""`analyze -o DIR` and `--resume DIR`."""

import os
import shutil
import stat
import threading
from pathlib import Path

import pytest

from mistream.bundle import SHIPPED

FAST = ("--disable", "encoder")


@pytest.fixture
def results(tmp_path):
    def read(name="out"):
        files = {path.relative_to(tmp_path / name).as_posix(): path for path in (tmp_path / name).rglob("*")}
        return {name: path.read_bytes() for name, path in sorted(files.items()) if path.is_file() and name[0] != "."}

    return read


@pytest.fixture
def archive(save, turns):
    return [save(f"in/{name}.jsonl", turns(4 + place)) for place, name in enumerate("abc")]


def test_each_input_gets_its_part_of_the_whole_output(analyze, archive, save, turns, results, tmp_path):
    save("in/z/a.jsonl", turns(2))
    assert analyze("in", "-o", "out").exit_code == 0
    found = results()
    assert b"".join(found[f"{name}.jsonl"] for name in ("in/a", "b", "c", "z/a")) == analyze("in").stdout_bytes
    assert len(found) == 4
    assert [stat.S_IMODE((tmp_path / name).stat().st_mode) for name in ("out", "out/b.jsonl")] == [0o700, 0o600]


@pytest.mark.parametrize(("flags", "name"), [("--by session", "a.csv"), ("--format text", "a.txt")])
def test_the_format_names_the_results(analyze, archive, results, flags, name):
    analyze("in", "-o", "out/", *flags.split())
    assert results()[name] == analyze("in/a.jsonl", *flags.split()).stdout_bytes


def test_a_name_with_a_format_is_still_a_file(analyze, archive, tmp_path):
    assert analyze("in", *FAST, "-o", "out", "--format", "jsonl").exit_code == 0
    assert (tmp_path / "out").read_bytes() == analyze("in", *FAST).stdout_bytes


def test_a_killed_run_resumes_without_repeating_or_mixing(start, analyze, save, turns, spy, results):
    for name in "abcd":
        save(f"in/{name}.jsonl", [*turns(4), *[{"role": "client", "text": "Wait."}] * (name == "c")])
    analyze("in", *FAST, "-o", "out")
    analyze("in", *spy.flags, "-o", "unbroken")
    spy.gate.touch()
    run = start("in", *spy.flags, "-o", "out")
    spy.waiting(run)
    rival = analyze("in", "-o", "out")
    assert rival.exit_code == 2 and "another run" in rival.stderr
    run.kill()
    run.wait()
    assert results() == {name: results("unbroken")[name] for name in ("a.jsonl", "b.jsonl")}
    spy.gate.unlink()
    spy.take("sessions")
    assert analyze("in", *spy.flags, "-o", "out").exit_code == 0
    assert spy.take("sessions") == ["c", "d"]
    assert results() == results("unbroken")
    assert sorted(path.name for path in spy.file.parents[1].glob("out/.mistream/*/**/*.jsonl")) == []


@pytest.mark.parametrize("flags", ["--by session --from 10", "--format xlsx --by utterance", "--format text"])
def test_a_killed_run_into_one_file_resumes_to_the_bytes_of_a_plain_run(
    start, analyze, save, turns, spy, tmp_path, flags
):
    for name in ("hull/a", "hull/b", "york/a"):
        save(f"in/{name}.jsonl", [*turns(4), "{not json", *[{"role": "client", "text": "Wait."}] * (name == "york/a")])
    save("in/empty.txt", [])
    plain = ["in", *spy.flags, *flags.split()]
    resuming = [*plain, "-o", "scores.csv", "--resume", "work"]
    spy.gate.touch()
    run = start(*resuming)
    spy.waiting(run)
    run.kill()
    run.wait()
    assert not (tmp_path / "scores.csv").exists()
    spy.gate.unlink()
    spy.take("sessions")
    resumed = analyze(*resuming)
    assert (resumed.exit_code, spy.take("sessions")) == (1, ["york/a"])
    assert resumed.stderr.count("line 5") == 3
    assert (tmp_path / "scores.csv").read_bytes() == analyze(*plain).stdout_bytes


def test_one_output_holds_only_the_inputs_given_and_another_layout_needs_no_analysis(analyze, archive):
    analyze("in", *FAST, "-o", "work/")
    archive[1].unlink()
    run = analyze("in", *FAST, "--by", "session", "--resume", "work")
    assert "0 written, 2 already done" in run.stderr
    assert [line.split(",")[0] for line in run.stdout.splitlines()[1:]] == ["a", "c"]
    assert analyze("in", "-o", "out/", "--resume", "work").exit_code == 2


def test_a_resumed_run_with_no_result_keeps_the_old_output(analyze, save):
    save("empty.txt", [])
    old = save("old.csv", ["kept"])
    assert analyze("empty.txt", *FAST, "-o", old, "--resume", "work").exit_code == 1
    assert old.read_text() == "kept\n"


def test_a_receipt_of_format_1_still_marks_its_result_as_replaceable(analyze, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "release" / "samples" / "results-1", tmp_path, dirs_exist_ok=True)
    run = analyze("visit.txt", *FAST, "--client", "Sam", "-o", "out/")
    assert run.exit_code == 0 and "1 written" in run.stderr


def test_a_later_releases_folder_is_refused_untouched(analyze, archive, results, tmp_path):
    analyze("in", *FAST, "-o", "out")
    before = results()
    max(tmp_path.glob("out/.mistream/receipts/*")).write_text('{"format": 2}')
    run = analyze("in", *FAST, "-o", "out", "--to", 20)
    assert (run.exit_code, results()) == (2, before)
    assert "a later mistream" in run.stderr


def test_a_changed_input_is_redone_though_its_size_and_time_are_the_same(analyze, archive, results):
    analyze("in", *FAST, "-o", "out")
    before = archive[1].stat()
    archive[1].write_text(archive[1].read_text().replace("30.0", "31.0"))
    os.utime(archive[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "1 written, 2 already done" in analyze("in", *FAST, "-o", "out").stderr
    assert b'"start":31.0' in results()["b.jsonl"]


@pytest.mark.parametrize(
    "change", ["--to 20", "--disable fidelity", "--counselor Nobody", "--input-format jsonl", "--by session"]
)
def test_a_changed_setting_redoes_all(analyze, archive, change):
    analyze("in", *FAST, "--format", "csv", "-o", "out/")
    assert "3 written" in analyze("in", *FAST, "--format", "csv", "-o", "out/", *change.split()).stderr


def test_a_changed_model_or_plugin_redoes_all_and_threads_do_not(analyze, archive, spy, tmp_path):
    shutil.copytree(SHIPPED / "default", tmp_path / "own")
    flags = ["in", *FAST, *spy.flags, "--model", "own", "-o", "out"]
    analyze(*flags)
    assert "3 already done" in analyze(*flags, "--threads", 3).stderr
    for path, old in ((spy.file, "len(row.turn.text)"), (tmp_path / "own" / "manifest.yaml", "name: default")):
        path.write_text(path.read_text("utf-8").replace(old, f"{old}+1"), "utf-8")
        assert "3 written" in analyze(*flags).stderr


def test_sessions_keep_the_names_of_an_unbroken_run(analyze, save, turns, results, tmp_path):
    for name in "ab":
        save(f"in/{name}.jsonl", turns(2, "same"))
    analyze("in", *FAST, "-o", "out")
    (tmp_path / "out" / "b.jsonl").unlink()
    assert "1 written, 1 already done" in analyze("in", *FAST, "-o", "out").stderr
    assert b'"session":"b/same"' in results()["b.jsonl"]
    save("in/a.jsonl", turns(2, "other"))
    analyze("in", *FAST, "-o", "out")
    assert b"".join(results().values()) == analyze("in", *FAST).stdout_bytes


def test_a_new_namesake_leaves_no_second_result(analyze, archive, save, turns, results):
    analyze("in", *FAST, "-o", "out")
    save("in/z/a.jsonl", turns(2))
    analyze("in", *FAST, "-o", "out")
    assert list(results()) == ["b.jsonl", "c.jsonl", "in/a.jsonl", "z/a.jsonl"]


def test_errors_are_told_again_and_an_analyzers_failure_is_retried(analyze, save, turns, spy, results):
    save("in/a.jsonl", [*turns(2), "{not json"])
    save("in/b.jsonl", [*turns(2), {"role": "client", "text": "Break."}])
    save("in/empty.txt", [])
    for expected in ({"a", "b"}, {"b"}):
        run = analyze("in", *FAST, *spy.flags, "-o", "out")
        assert run.exit_code == 1 and "in/a.jsonl, line 3" in run.stderr and "it is empty" in run.stderr
        assert {*spy.take("sessions")} == expected
    assert list(results()) == ["a.jsonl", "b.jsonl"]


def test_the_result_of_an_input_gone_bad_is_set_aside_not_lost(analyze, archive, results, tmp_path):
    analyze("in", *FAST, "-o", "out")
    old = results()["a.jsonl"]
    archive[0].write_text("")
    run = analyze("in", *FAST, "-o", "out")
    assert run.exit_code == 1 and "outdated" in run.stderr and "a.jsonl" not in results()
    assert [path.read_bytes() for path in tmp_path.glob("out/.mistream/outdated/*/a.jsonl")] == [old]


def test_nothing_of_the_users_is_overwritten(analyze, archive, save, turns, results):
    save("out/a.jsonl", ["my own"])
    assert analyze("in", *FAST, "-o", "out").exit_code == 1
    save("out/b.jsonl", ["corrected"])
    before = results()
    run = analyze("in", *FAST, "-o", "out", "--to", 20)
    assert run.exit_code == 1 and "not written by mistream" in run.stderr and "has changed since" in run.stderr
    assert (results()["a.jsonl"], results()["b.jsonl"]) == (b"my own\n", b"corrected\n")
    assert results()["c.jsonl"] != before["c.jsonl"]

    before = results()
    save("elsewhere/c.jsonl", turns(9))
    assert "is the result of" in analyze("elsewhere", *FAST, "-o", "out").stderr
    assert results() == before

    before = results("in")
    assert analyze("in", *FAST, "-o", "in").exit_code == 1
    assert results("in") == before


def test_results_inside_an_input_folder_are_not_read_and_inputs_may_move(analyze, archive, tmp_path):
    analyze("in", *FAST, "-o", "in/out")
    assert "0 written, 3 already done, 0 failed" in analyze("in", *FAST, "-o", "in/out").stderr
    (tmp_path / "in").rename(tmp_path / "moved")
    assert "0 written, 3 already done, 0 failed" in analyze("moved", *FAST, "-o", "moved/out").stderr


def test_a_pipe_is_read_once_and_never_counts_as_done(analyze, archive, results, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.jsonl")
    for source in archive[:2]:
        threading.Thread(target=pipe.write_bytes, args=[source.read_bytes()], daemon=True).start()
        assert "1 written" in analyze(pipe, *FAST, "-o", "out").stderr
        assert results()["pipe.jsonl"].count(b'"type":"turn"') == source.read_text().count("\n")
