"""Prometheus metrics. They hold counts only: no content, no names, no secrets."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_COMMIT_BUCKETS = (0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.5, 2.5)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.commits = self.histogram("commit", "Time to write and sync a batch")
        self.refusals = Counter("meadows_refusals", "Refused events", ["code"], registry=registry)
        self.cut_off = Counter("meadows_stalled_readers", "Connections closed for lagging", registry=registry)

    def histogram(self, name: str, description: str) -> Histogram:
        return Histogram(f"meadows_{name}_seconds", description, buckets=_COMMIT_BUCKETS, registry=self.registry)

    def gauge(self, name: str, description: str, read: Callable[[], float]) -> None:
        Gauge(f"meadows_{name}", description, registry=self.registry).set_function(read)
