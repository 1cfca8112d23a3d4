"""Stopwatches for functions, commands and a live `stream`, and the table that they fill."""

import contextlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import psutil

Figures = Iterator[tuple[str, str]]
ONE_THREAD = ("--device", "cpu", "--threads", "1")
_MISTREAM = [sys.executable, "-m", "mistream"]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return statistics.median(seconds(work) for _ in range(repeats))


def command_seconds(*arguments: object, repeats: int = 3) -> float:
    """From launch to exit."""
    command = [*_MISTREAM, *map(str, arguments)]
    return median_seconds(partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True), repeats)


@contextlib.contextmanager
def stream(*flags: str) -> Iterator[tuple[Callable[[bytes], float], psutil.Process]]:
    """A function that gives the seconds from writing a line to reading its event, and the process."""
    with subprocess.Popen([*_MISTREAM, "stream", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        send, receive = process.stdin, process.stdout
        assert send
        assert receive

        def exchange(line: bytes) -> float:
            start = time.perf_counter()
            send.write(line)
            send.flush()
            event = receive.readline()
            elapsed = time.perf_counter() - start
            assert event.startswith(b'{"type":"turn"')
            return elapsed

        yield exchange, psutil.Process(process.pid)
        process.communicate()


def print_table(*parts: Iterable[tuple[str, str]]) -> None:
    print("| Measure | Result |\n|---|---|")
    for part in parts:
        for measure, result in part:
            print(f"| {measure} | {result} |", flush=True)
