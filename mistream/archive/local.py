"""Analyses parcels in this process: with threads to spare, several at once, so that no core waits for a file."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from mistream.archive.parcels import PARCEL_RECORDS, Parcel, Replies, pack, replies, unpack

if TYPE_CHECKING:
    from mistream.engine import Engine


class Local:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.on_cuda = "cuda" in engine.runtime.placements.values()
        # A GPU gains from wide batches, and its last digits vary in any case.
        self.parcel_records = float("inf") if self.on_cuda else PARCEL_RECORDS
        threads = engine.runtime.threads
        # Third parties' analyzers are promised one thread.
        self.ahead = 0 if threads == 1 or self.on_cuda or engine.plugins else 2 * threads
        self._pool = ThreadPoolExecutor(threads)
        # A thread that is back from a graph would otherwise idle up to 5 ms while another runs Python.
        sys.setswitchinterval(0.0005)

    def start(self, parcel: Parcel) -> Callable[[], Replies]:
        found = replies(self._engine, parcel.records)
        if self.ahead and len(parcel.records) <= self.parcel_records:  # A longer session's events are not held.
            blocks = self._pool.submit(pack, found)
            return lambda: unpack(blocks.result())
        return lambda: found if parcel.unbroken else unpack(pack(found))

    def close(self) -> None:
        """Gives up the parcels that were started."""
        with self._engine.interrupting():
            self._pool.shutdown(cancel_futures=True)
