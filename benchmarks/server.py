"""Times `mistream serve`, with its store on, under many sessions that each send a turn every few seconds."""

import asyncio
import contextlib
import itertools
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from pathlib import Path

import click
import msgspec
import psutil
from websockets.asyncio.client import connect

from benchmarks.turns import real_turns
from mistream.server.launch import allow_many_connections

_TOKEN = "benchmark"
Exchange = Callable[[bytes], Awaitable[bytes]]


@contextlib.contextmanager
def _server(store: Path) -> Iterator[tuple[int, psutil.Process]]:
    command = [sys.executable, "-m", "mistream", "serve", "--port", "0", "--device", "cpu", "--store", str(store)]
    with subprocess.Popen(command, env=os.environ | {"MISTREAM_TOKEN": _TOKEN}, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            port = re.search(rb":(\d+)/", process.stdout.readline())
            assert port
            yield int(port[1]), psutil.Process(process.pid)
        finally:
            process.terminate()


@contextlib.asynccontextmanager
async def _over_http(port: int, session: str) -> AsyncIterator[Exchange]:
    # A client library would take more of the machine than the server does.
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = f"POST /v1/sessions/{session}/turns HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {_TOKEN}\r\n"

    async def exchange(body: bytes) -> bytes:
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
        assert length
        return await reader.readexactly(int(length[1]))

    with contextlib.closing(writer):
        yield exchange


@contextlib.asynccontextmanager
async def _over_websocket(port: int, session: str) -> AsyncIterator[Exchange]:
    url, headers = f"ws://127.0.0.1:{port}/v1/sessions/{session}/stream", {"Authorization": f"Bearer {_TOKEN}"}
    async with connect(url, additional_headers=headers, proxy=None) as socket:

        async def exchange(body: bytes) -> bytes:
            await socket.send(body)
            return await socket.recv(decode=False)

        yield exchange


_TRANSPORTS = {"HTTP": _over_http, "WebSocket": _over_websocket}


async def _load(port: int, transport: str, talks: list[list[bytes]], every: float) -> tuple[list[float], int]:
    """Each turn's seconds from when it was due to its event, and how many got an error."""
    times: list[float] = []
    failures = 0

    async def session(exchange: Exchange, talk: list[bytes], first: float) -> None:
        nonlocal failures
        for number, body in enumerate(talk):
            due = first + number * every
            await asyncio.sleep(due - time.perf_counter())
            answer = await exchange(body)
            failures += not answer.startswith(b'{"type":"turn"') or b'"further":' in answer
            times.append(time.perf_counter() - due)

    async with contextlib.AsyncExitStack() as stack:
        links = [await stack.enter_async_context(_TRANSPORTS[transport](port, f"s{n}")) for n in range(len(talks))]
        start = time.perf_counter() + 1
        starts = [start + every * number / len(talks) for number in range(len(talks))]
        await asyncio.gather(*map(session, links, talks, starts, strict=True))
    return times, failures


def _talks(sessions: int, turns: int) -> list[list[bytes]]:
    """Every record has an id, which is the costlier case."""
    records = itertools.cycle(real_turns("annomi"))
    return [[msgspec.json.encode(next(records) | {"id": n}) for n in range(turns)] for _ in range(sessions)]


@click.command()
@click.option("--sessions", default=1000, show_default=True)
@click.option("--every", default=3.0, show_default=True, help="Seconds between a session's turns.")
@click.option("--turns", default=80, show_default=True, help="In each session. Its memory stops growing at 66.")
@click.option("--transport", "transports", type=click.Choice(list(_TRANSPORTS)), multiple=True, default=[*_TRANSPORTS])
@click.option("--folder", type=click.Path(exists=True), default=".", help="For the store; it must be on a real disk.")
def main(sessions: int, every: float, turns: int, transports: tuple[str, ...], folder: str) -> None:
    allow_many_connections()
    talks = _talks(sessions, turns)
    click.echo(f"{sessions:,} sessions of {turns} turns, each with a turn every {every:g} s\n")
    click.echo("| Over | Median | p99 | Slowest | Failed | Memory at the end | CPU for a turn | Store for a turn |")
    click.echo("|---" * 8 + "|")
    for transport in transports:
        with tempfile.TemporaryDirectory(dir=folder) as scratch, _server(Path(scratch, "s.db")) as (port, process):
            idle = sum(process.cpu_times()[:2])
            times, failures = asyncio.run(_load(port, transport, talks, every))
            cpu, memory = sum(process.cpu_times()[:2]) - idle, process.memory_info().rss
            stored = Path(scratch, "s.db").stat().st_size
        spread = (statistics.median(times), statistics.quantiles(times, n=100)[-1], max(times))
        cells = [transport, *(f"{seconds * 1e3:.1f} ms" for seconds in spread), str(failures), f"{memory / 1e6:.0f} MB"]
        cells += [f"{cpu / len(times) * 1e3:.2f} ms", f"{stored / len(times) / 1e3:.1f} kB"]
        click.echo(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
