"""Request metrics and the request log."""

import logging
import time
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SAFETY_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"x-frame-options", b"DENY")]

log = logging.getLogger(__name__)


class Monitor:
    """ASGI middleware. It times every request, and logs those that change something or are refused."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        ProcessCollector(registry=registry)
        self._seconds = Histogram(
            "attn_pinn_request_seconds",
            "Time to the start of a response.",
            ["method", "route", "status"],
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def observed(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_SAFETY_HEADERS]
                self._record(scope, message["status"], time.perf_counter() - started)
            await send(message)

        await self._app(scope, receive, observed)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._seconds.labels(method, getattr(scope.get("route"), "path", "other"), status).observe(seconds)
        if method != "GET" or status >= 400:
            request = {"method": method, "path": scope["path"], "key": scope.get("state", {}).get("owner")}
            log.info("request", extra=request | {"status": status, "seconds": round(seconds, 4)})
