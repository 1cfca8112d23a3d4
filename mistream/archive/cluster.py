"""Runs parcels on the workers of a Dask cluster."""

import concurrent.futures
import contextlib
import copy
import hashlib
import io
import itertools
import logging
import secrets
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

from distributed import Client, Future, KilledWorker, wait

from mistream.archive.addresses import check_private
from mistream.archive.parcels import PARCEL_RECORDS, Parcel, Replies, RunnerError
from mistream.archive.worker import analyse, seal, setup_of, unseal
from mistream.config import Device
from mistream.engine import Engine
from mistream.errors import MistreamError, UsageError

_AHEAD = 4  # parcels for each worker
_LOOK_SECONDS = 0.5  # between looks at the workers
_CLOSE_SECONDS = 2
_LOST = (OSError, concurrent.futures.CancelledError)


class Cluster:
    parcel_records = PARCEL_RECORDS
    on_cuda = False

    def __init__(self, client: Client, address: str, patience: float, insecure: bool) -> None:
        self._client: Any = client
        self._address, self._patience, self._insecure = address, patience, insecure
        self._run, self._numbers = secrets.token_hex(8), itertools.count()
        self._workers: list[str] = []
        self._looked = self._staffed = time.monotonic()

    @property
    def ahead(self) -> int:
        return _AHEAD * max(len(self._workers), 1)

    def prepare(self, engine: Engine, device: Device) -> None:
        """Has each worker load the engine, so that one which differs is refused before there is any output."""
        self.on_cuda = device == "cuda"
        while not self._workers:
            time.sleep(0.1)
            self._look()
        ours = version("mistream")
        for worker, theirs in self._on_each(version, "mistream"):
            if theirs != ours:
                raise UsageError(
                    f"worker {worker} has mistream {theirs}, and this computer {ours}; install one release"
                )
        setup = seal([setup_of(engine, device)])
        self._key = hashlib.sha256(setup.getvalue()).hexdigest()
        # As a task's result, it goes to each worker once, and is made again if the workers that hold it die.
        self._setup = self._submit(copy.copy, setup)
        for _, answer in self._on_each(analyse, self._key, self._setup, seal([])):
            _opened(answer)

    def start(self, parcel: Parcel) -> Callable[[], Replies]:
        if time.monotonic() - self._looked > _LOOK_SECONDS:
            self._look()
        future = self._submit(analyse, self._key, self._setup, seal(parcel.records))
        return lambda: _opened(self._result(future))

    def _lost(self) -> RunnerError:
        return RunnerError(f"the scheduler at {self._address} went away or stopped answering; start it, and run again")

    def _look(self) -> None:
        try:
            identity = self._client.sync(self._client.scheduler.identity, n_workers=-1, callback_timeout=self._patience)
        except (*_LOST, AttributeError, RuntimeError):  # A client that has closed itself has no scheduler, or no loop.
            raise self._lost() from None
        for worker in identity["workers"]:
            check_private(worker, self._insecure)
        self._workers = [name for name, worker in identity["workers"].items() if worker["status"] == "running"]
        self._looked = time.monotonic()
        if self._workers:
            self._staffed = self._looked
        elif self._looked - self._staffed > self._patience:
            raise RunnerError(
                f"the cluster at {self._address} has had no running worker for {self._patience:g} seconds; "
                "start one with `dask worker`, or raise --cluster-wait"
            )

    def _submit(self, function: Callable[..., object], *arguments: object, **placing: object) -> Future[Any]:
        if self._client.status != "running":
            raise self._lost()
        key = f"mistream-{self._run}-{next(self._numbers)}"
        future: Future[Any] = self._client.submit(function, *arguments, key=key, **placing)
        return future

    def _on_each(self, function: Callable[..., object], *arguments: object) -> Iterator[tuple[str, Any]]:
        futures = {worker: self._submit(function, *arguments, workers=[worker]) for worker in self._workers}
        for worker, future in futures.items():
            if (answer := self._result(future, worker)) is not None:
                yield worker, answer

    def _result(self, future: Future[Any], worker: str | None = None) -> Any:
        """None if the one worker that may run it has left."""
        while worker is None or worker in self._workers:
            try:
                wait(future, timeout=_LOOK_SECONDS)  # type: ignore[no-untyped-call]
                return future.result(self._patience)
            except TimeoutError:
                self._look()
            except _LOST:
                raise self._lost() from None
            except KilledWorker:
                raise RunnerError("several workers died on the same sessions; see their logs and memory") from None
            except Exception as error:  # Our tasks raise nothing, so Dask could not even start this one.
                raise UsageError(
                    f"{f'worker {worker} or the scheduler' if worker else 'the cluster'} cannot run mistream "
                    f"({type(error).__name__}); install this computer's mistream, with its `cluster` extra, on the "
                    "scheduler and on every worker"
                ) from None
        return None


def _opened(answer: io.BytesIO | MistreamError) -> Replies:
    if isinstance(answer, MistreamError):
        raise answer
    return unseal(answer)


def _client(address: str, patience: float) -> Any:
    """Dask's own timeout leaves out the handshake, so a port that is open but silent would hold it for ever."""
    made: concurrent.futures.Future[Client] = concurrent.futures.Future()

    def make() -> None:
        try:
            made.set_result(Client(address, timeout=patience))  # type: ignore[no-untyped-call]
        except Exception as error:
            made.set_exception(error)

    threading.Thread(target=make, daemon=True).start()
    return made.result(patience + _CLOSE_SECONDS)


@contextlib.contextmanager
def connect(address: str, patience: float, insecure: bool) -> Iterator[Cluster]:
    """`address` comes from `scheduler_address`. Given none, Dask would start a cluster that is open to the network."""
    for name in ("distributed", "distributed.client"):  # They would repeat our errors, with tracebacks.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client = _client(address, patience)
        except Exception as error:
            cause = " ".join(str(error.__cause__ or error).split()) or "no answer"
            raise RunnerError(
                f"cannot reach a Dask scheduler at {address} ({cause}); is `dask scheduler` running there?"
            ) from None
        try:
            yield Cluster(client, address, patience, insecure)
        finally:
            with contextlib.suppress(*_LOST):
                client.close(_CLOSE_SECONDS)
