"""HTTP calls to the service, with its refusals and outages turned into `Error`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx
import orjson

from attn_pinn.errors import Error
from attn_pinn.files import replacing

LOOPBACK = ("127.0.0.1", "localhost", "::1")
CONNECT_SECONDS = 10


def path_of(*parts: str) -> str:
    """An API path, in which no part can be taken for more than one."""
    return "/v1/" + "/".join(quote(part, safe="").replace(".", "%2E") or "-" for part in parts)


class Connection:
    def __init__(self, url: str, key: str | None, timeout: float) -> None:
        try:
            self.url = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            raise Error(f"{url!r} is not a server's address: {error}") from None
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Error("the API key has characters that no key has; copy it again")
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=CONNECT_SECONDS),
            trust_env=self.url.host not in LOOPBACK,  # A proxy cannot reach this machine's loopback.
        )

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, body: Any = None, **options: Any) -> Any:
        """The JSON answer to a request, or None for an empty one. A `body` of bytes is JSON already."""
        if body is not None:
            # orjson would turn a NaN into null, which in a spec asks for the default.
            options["content"] = body if isinstance(body, bytes) else json.dumps(body)
            options["headers"] = {"Content-Type": "application/json", **options.get("headers", {})}
        with self._open(method, path, **options) as response:
            content = response.read()
        try:
            return orjson.loads(content) if content else None
        except ValueError:
            raise Error(f"{self.url} did not answer in JSON; is it an attn-pinn server?") from None

    def download(self, path: str, target: Path, **query: Any) -> Path:
        """Stream to `target`, which changes only once all has arrived."""
        with self._open("GET", path, params=query) as response, replacing(target) as file:
            file.writelines(response.iter_bytes())
        return target

    def pages(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Every item of a paged list."""
        while True:
            page = self.call("GET", path, params=query)
            yield from page["items"]
            if not (cursor := page.get("next_cursor")):
                return
            query["cursor"] = cursor

    @contextmanager
    def _open(
        self, method: str, path: str, params: dict[str, Any] | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        given = {name: value for name, value in (params or {}).items() if value is not None}
        try:
            with self._http.stream(method, path, params=given, **options) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.TransportError as error:
            mend = "start one with `attn-pinn serve`, or set ATTN_PINN_URL"
            raise Error(
                f"no answer from a server at {self.url} ({str(error) or 'timed out'}); {mend}"
            ) from None


def _refusal(response: httpx.Response) -> Error:
    status = response.status_code
    if "problem+json" not in response.headers.get("content-type", ""):
        return Error(f"{response.url} answered {status} {response.reason_phrase}", status=status)
    problem = json.loads(response.read())
    faults = problem.get("errors", [])
    if status == 401:
        return Error(
            "the server needs a valid API key; set ATTN_PINN_API_KEY, or pass the key", status=status
        )
    located = any(fault["pointer"] for fault in faults)
    return Error("the server refused this" if located else problem["detail"], faults, status)
