"""Replays the example conversations as live sessions, again and again."""

import asyncio
from dataclasses import replace

from mistream.contract import End, Turn
from mistream.examples import example_turns
from mistream.server.faults import explained
from mistream.server.monitor import Monitor

_SECONDS_BETWEEN_TURNS = {"listening": 2.0, "lecturing": 3.0}
_SECONDS_BETWEEN_ROUNDS = 60


async def _replay(monitor: Monitor, example: str, pause: float) -> None:
    session = f"Demo: {example} (fiction)"
    await monitor.delete(session)
    for turn in example_turns(example):
        if isinstance(turn, Turn):
            await (await monitor.submit_patiently(replace(turn, session=session)))
            await asyncio.sleep(pause)
    await (await monitor.submit_patiently(End(session)))


async def replay_examples(monitor: Monitor) -> None:
    while True:
        replays = [_replay(monitor, example, pause) for example, pause in _SECONDS_BETWEEN_TURNS.items()]
        for error in filter(None, await asyncio.gather(*replays, return_exceptions=True)):
            explained(error)
        await asyncio.sleep(_SECONDS_BETWEEN_ROUNDS)
