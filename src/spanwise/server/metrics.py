"""The server's Prometheus metrics: requests, latency, batch sizes and the queue's length."""

import os
from time import perf_counter

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    multiprocess,
)
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_TEXTS = tuple(2**power for power in range(11))


class Metrics:
    """One server's metrics. No label takes a client's words, so the series stay few."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # each worker keeps its counts in that folder
            self.registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(self.registry)
        else:
            ProcessCollector(registry=registry)
        self._requests = Counter(
            "spanwise_requests", "Answers to POST requests.", ["status"], registry=registry
        )
        self._seconds = Histogram(
            "spanwise_request_seconds",
            "From a POST request's headers to its answer, for those that succeed.",
            buckets=_SECONDS,
            registry=registry,
        )
        self.batches = Histogram(
            "spanwise_batch_texts", "Texts in each batch.", buckets=_TEXTS, registry=registry
        )
        self.queue = Gauge(
            "spanwise_queue_requests",
            "Requests that wait for the model.",
            multiprocess_mode="livesum",
            registry=registry,
        )

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            if scope.get("method") != "POST":
                return await app(scope, receive, send)
            began, status = perf_counter(), 500

            async def noting_status(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            try:
                await app(scope, receive, noting_status)
            finally:
                self._requests.labels(status).inc()
                if status == 200:
                    self._seconds.observe(perf_counter() - began)
            return None

        return counted
