"""The Prometheus metrics. No label holds anything that a client sent."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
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
