"""`analyze --cluster`, on real Dask clusters on 127.0.0.1."""

import os
import shutil
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from mistream.archive.addresses import check_private, scheduler_address
from mistream.archive.parcels import PARCEL_RECORDS
from mistream.bundle import SHIPPED
from mistream.errors import UsageError

SECRET = "I keep the bottles behind the zebrawood dresser."
FAST = ("--disable", "encoder")


@pytest.fixture(scope="module")
def cluster(local_cluster, tmp_path_factory):
    """Its workers run in a folder of their own, where the client's relative paths lead nowhere."""
    debug = {"DASK_LOGGING__DISTRIBUTED": "debug"}
    with local_cluster(tmp_path_factory.mktemp("cluster"), environment=debug) as cluster:
        cluster.add_worker()
        cluster.add_worker("--nthreads", "2")
        yield cluster


@pytest.fixture
def own_cluster(local_cluster, tmp_path):
    with local_cluster(tmp_path / "cluster") as cluster:
        yield cluster


@pytest.fixture
def archive(save, turns):
    save("in/a.jsonl", turns(8))
    save("in/b.jsonl", [*turns(4, "x", "y"), "{not json", {"type": "end", "session": "x"}, *turns(2, "x")])
    save("in/c.jsonl", turns(4, "y"))
    save("in/empty.txt", [])
    save("in/z/a.jsonl", turns(6))
    return "in"


@pytest.mark.parametrize(
    "flags",
    [
        "--format jsonl",
        "--format text --enable cues",
        "--format csv --by utterance",
        "--format xlsx",
        "--by session --from 10 --to 50",
    ],
)
def test_many_files_and_bad_ones_give_the_local_output(cluster, analyze, archive, flags):
    local = analyze(archive, "missing.vtt", *flags.split())
    spread = analyze(archive, "missing.vtt", *flags.split(), "--cluster", cluster.address)
    assert (spread.exit_code, local.exit_code) == (1, 1), spread.stderr
    assert len(local.stdout_bytes) > 1000
    assert spread.stdout_bytes == local.stdout_bytes


def test_interleaved_sessions_of_one_file_give_the_local_bytes(cluster, analyze, save, turns):
    records = turns(12, *(f"s{n}" for n in range(PARCEL_RECORDS // 12 + 20)))
    save("big.jsonl", records)
    local, spread = analyze("big.jsonl"), analyze("big.jsonl", "--cluster", cluster.address)
    assert (spread.exit_code, local.exit_code) == (0, 0), spread.stderr
    assert local.stdout.count('{"type":"turn"') == len(records)
    assert spread.stdout_bytes == local.stdout_bytes


def test_one_file_is_spread_and_each_worker_loads_once(cluster, analyze, save, turns, spy):
    save("big.jsonl", turns(PARCEL_RECORDS // 2 + 1, *"abcdef"))
    for _ in range(2):
        assert analyze("big.jsonl", *FAST, *spy.flags, "--cluster", cluster.address).exit_code == 0
    workers = sorted(str(worker.pid) for worker in cluster.processes[1:])
    assert sorted({*spy.take("steps")}) == workers
    assert sorted(pid for pid in spy.take("loads") if pid != str(os.getpid())) == workers


def test_a_models_folder_travels_and_a_folder_of_results_resumes(cluster, analyze, archive, tmp_path):
    shutil.copytree(SHIPPED / "default", tmp_path / "own")
    spread = analyze(archive, "--model", "own", "-o", "out/", "--cluster", cluster.address)
    assert "4 written" in spread.stderr
    assert (tmp_path / "out" / "b.jsonl").read_bytes() in analyze(archive).stdout_bytes
    assert "0 written, 4 already done" in analyze(archive, "-o", "out/").stderr


def test_dask_is_told_no_speech_or_name(cluster, analyze, save, turns, spy):
    from distributed import Client

    said = {"speaker": "Quillon", "role": "client", "session": "okapi"}
    save("ibex.jsonl", [*turns(2, "okapi"), said | {"text": SECRET}, said | {"text": f"{SECRET} Break."}])
    local = analyze("ibex.jsonl", *spy.flags)
    spread = analyze("ibex.jsonl", *spy.flags, "--client", "Quillon", "--cluster", cluster.address)
    assert (spread.exit_code, spread.stdout) == (1, local.stdout)
    assert "analyzer spy failed: ValueError at spy.py" in spread.stdout
    with Client(cluster.address) as client:
        state = repr([client.sync(client.scheduler.dump_state, exclude=()), client.get_events()])
    for known in (state, cluster.log.read_text()):
        assert "mistream-" in known
        assert [word for word in ("zebrawood", "Quillon", "okapi", "ibex") if word in known] == []


def test_the_cluster_listens_and_connects_on_loopback_only(cluster):
    links = [link for process in cluster.processes for link in psutil.Process(process.pid).net_connections()]
    assert {end.ip for link in links for end in (link.laddr, link.raddr) if end} == {"127.0.0.1"}


def test_a_worker_killed_midway_changes_nothing(own_cluster, start, analyze, save, turns, spy):
    for number in range(12):
        save(f"in/{number:02}.jsonl", [*turns(6), *[{"role": "client", "text": "Wait."}] * (number == 5)])
    local = analyze("in", *spy.flags)
    workers = [own_cluster.add_worker().pid for _ in range(2)]
    spy.gate.touch()
    run = start("in", *spy.flags, "--cluster", own_cluster.address)
    held = spy.waiting(run)
    assert held in workers
    os.kill(held, signal.SIGKILL)
    spy.gate.unlink()
    output, errors = run.communicate(timeout=120)
    assert (run.returncode, output) == (0, local.stdout_bytes), errors


@pytest.mark.parametrize(("victim", "message"), [(1, b"no running worker"), (0, b"the scheduler at")])
def test_losing_the_last_worker_or_the_scheduler_ends_the_run(own_cluster, start, save, turns, spy, victim, message):
    save("a.jsonl", [*turns(4), {"role": "client", "text": "Wait."}])
    own_cluster.add_worker()
    spy.gate.touch()
    run = start("a.jsonl", *FAST, *spy.flags, "--cluster", own_cluster.address, "--cluster-wait", 3, "-o", "a.csv")
    spy.waiting(run)
    own_cluster.processes[victim].kill()
    _, errors = run.communicate(timeout=60)
    assert run.returncode == 1
    assert message in errors and b"Traceback" not in errors
    assert not spy.file.parent.with_name("a.csv").exists()


def _installed(folder, name, version, entry_points=""):
    (info := folder / f"{name}-{version}.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (info / "entry_points.txt").write_text(entry_points)
    return str(folder)


def test_a_worker_that_differs_is_refused_before_any_output(own_cluster, analyze, archive, tmp_path, spy, monkeypatch):
    def refusal(*flags):
        result = analyze(archive, *flags, "--cluster", own_cluster.address)
        assert (result.exit_code, result.stdout) == (2, "")
        assert "worker tcp://127.0.0.1:" in result.stderr
        return result.stderr

    shutil.copytree(SHIPPED / "default", other := tmp_path / "bundles" / "default")
    manifest = other / "manifest.yaml"
    manifest.write_text(manifest.read_text("utf-8").replace("name: default", "name: another"), "utf-8")
    imports = "import pathlib, mistream.archive.worker, mistream.bundle"
    preload = f"{imports}; mistream.bundle.SHIPPED = pathlib.Path({str(other.parent)!r})"
    own_cluster.add_worker("--preload", preload)
    assert "model is another@" in refusal()

    monkeypatch.syspath_prepend(_installed(spy.file.parent, "spy", "1", "[mistream]\nspy = spy\n"))
    assert "no analyzer or plugin is named spy" in refusal("--enable", "spy")
    del sys.modules["spy"]

    own_cluster.add_worker(PYTHONPATH=_installed(tmp_path / "old", "mistream", "0.0.1"))
    assert "has mistream 0.0.1" in refusal()


def test_no_worker_and_no_scheduler_are_told(own_cluster, start, analyze, archive):
    result = analyze(archive, "--cluster", own_cluster.address, "--cluster-wait", 1)
    assert result.exit_code == 1 and "no running worker" in result.stderr
    for listening in (False, True):
        with socket.socket() as own:
            own.bind(("127.0.0.1", 0))
            if listening:  # and never answering
                own.listen()
            run = start(archive, "--cluster", f"127.0.0.1:{own.getsockname()[1]}", "--cluster-wait", 1)
            _, errors = run.communicate(timeout=60)
        assert run.returncode == 1
        assert b"cannot reach a Dask scheduler" in errors and b"Traceback" not in errors


def test_a_missing_extra_is_named(analyze, archive, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = analyze(archive, "--cluster", "unused")
    assert result.exit_code == 2 and "mistream[cluster]" in result.stderr


@pytest.mark.parametrize("address", ["", "localhost", "inproc://127.0.0.1:1", "tcp://:8786", "tcp://localhost:x"])
def test_what_is_no_schedulers_address_is_refused(address):
    with pytest.raises(UsageError, match="scheduler's address"):
        scheduler_address(address, insecure=True)


def test_speech_leaves_the_machine_only_under_tls_or_when_told():
    with pytest.raises(UsageError, match="in the clear"):  # These only read the text, and open no socket.
        scheduler_address("dask.invalid:8786", insecure=False)
    check_private("tcp://dask.invalid:8786", insecure=True)
    assert scheduler_address("tls://dask.invalid:8786", insecure=False) == "tls://dask.invalid:8786"


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_tls_needs_the_clusters_certificate(local_cluster, start, analyze, save, turns, tmp_path):
    pem, prefix = str(tmp_path / "cluster.pem"), "DASK_DISTRIBUTED__COMM__"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=cluster", "-keyout", f"{pem}.key"]
    subprocess.run(["openssl", *request, "-out", pem], check=True, capture_output=True)
    tls = {f"{prefix}REQUIRE_ENCRYPTION": "True", f"{prefix}TLS__CA_FILE": pem}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        tls |= {f"{prefix}TLS__{role}__CERT": pem, f"{prefix}TLS__{role}__KEY": f"{pem}.key"}
    save("a.jsonl", turns(4))
    with local_cluster(tmp_path / "cluster", "tls", tls) as cluster:
        cluster.add_worker()
        run = start("a.jsonl", "--cluster", cluster.address, env=os.environ | tls)
        assert run.communicate(timeout=120)[0] == analyze("a.jsonl").stdout_bytes
        stranger = analyze("a.jsonl", "--cluster", cluster.address, "--cluster-wait", 1)
        assert (stranger.exit_code, stranger.stdout) == (1, "")
