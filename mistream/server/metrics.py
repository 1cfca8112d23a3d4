"""The Prometheus metrics. No label holds anything that a client sent."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from mistream.engine import Engine

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class _Analyzers(Collector):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def collect(self) -> Iterator[CounterMetricFamily]:
        turns = CounterMetricFamily("mistream_analyzer_turns", "Turns given to an analyzer.", labels=["analyzer"])
        seconds = CounterMetricFamily("mistream_analyzer_seconds", "Time spent in an analyzer.", labels=["analyzer"])
        for name, timing in self._engine.timings.items():
            turns.add_metric([name], timing.turns)
            seconds.add_metric([name], timing.seconds)
        yield from (turns, seconds)


class Metrics:
    def __init__(self, engine: Engine) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_Analyzers(engine))
        self.records = Counter("mistream_records", "Records answered, by status.", ["status"], registry=registry)
        self.seconds = Histogram(
            "mistream_record_seconds", "From a record's arrival to its answer.", buckets=_SECONDS, registry=registry
        )
        self.batches = Histogram(
            "mistream_batch_records", "Records in a batch.", buckets=(1, 2, 4, 8, 16, 32, 64), registry=registry
        )
        self.waiting = Gauge("mistream_waiting_records", "Records that wait for the engine.", registry=registry)
        self.sessions = Gauge("mistream_sessions_in_memory", "Sessions that the engine holds.", registry=registry)
        self.viewers = Gauge("mistream_websockets", "Open WebSockets.", registry=registry)
