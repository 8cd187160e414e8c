"""What Prometheus reads. No label holds anything that a caller wrote."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

SECONDS = (0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)


class Metrics:
    def __init__(self) -> None:
        own = self.registry = CollectorRegistry()
        ProcessCollector(registry=own)
        requests = Counter("heedful_requests", "Requests. 499: the caller left", ["route", "status"], registry=own)
        seconds = Histogram("heedful_request_seconds", "Latency", ["route"], buckets=SECONDS, registry=own)
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self.queue = Gauge("heedful_queue_requests", "Requests accepted and not yet answered", registry=own)
        self.sentences = Gauge("heedful_batch_sentences", "Sentences in the running batches", registry=own)
        tokens = Counter("heedful_tokens", "Tokens that the models read and wrote", ["side"], registry=own)
        self.source_tokens, self.target_tokens = tokens.labels("source"), tokens.labels("target")

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._seconds(route).observe(seconds)
