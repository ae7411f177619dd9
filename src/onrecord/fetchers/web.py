"""Requests that keep to a service's limits and survive its bad days."""

import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import monotonic, sleep
from typing import Any

import httpx

from onrecord.errors import BadInput, OnrecordError
from onrecord.readers.document import MAX_DOCUMENT_BYTES

Limits = Mapping[str, Sequence[tuple[int, float]]]  # by method: so many requests in so many seconds

AGENT = "onrecord (speech corpus builder)"
ATTEMPTS = 6
BUSY = (408, 429, 500, 502, 503, 504)
MAX_WAIT_SECONDS = 3600
TIMEOUT_SECONDS = 60


class Refused(OnrecordError):
    """The service wants no more requests for now, so the whole fetch stops."""


class Missing(BadInput):
    """The service does not have this."""


class Client:
    def __init__(self, say: Callable[[str], None], limits: Limits) -> None:
        self._say, self._limits = say, limits
        self._sent: dict[str, deque[float]] = {
            method: deque(maxlen=max(count for count, _ in windows))
            for method, windows in limits.items()
        }
        self._http = httpx.Client(
            headers={"User-Agent": AGENT},
            timeout=TIMEOUT_SECONDS,
            follow_redirects=True,
            event_hooks={"request": [self._pace]},
        )

    def close(self) -> None:
        self._http.close()

    def json(self, url: str, body: object = None) -> Any:
        content = self.content(url, body)
        try:
            return json.loads(content)
        except (ValueError, RecursionError) as error:
            start = content[:60].decode(errors="replace")
            raise BadInput(url, f"answered with something other than JSON: {start!r}") from error

    def content(self, url: str, body: object = None) -> bytes:
        """The whole answer to a GET, or to a POST of `body`."""
        for attempt in range(1, ATTEMPTS + 1):
            asked = None
            try:
                response, content = self._once(url, body)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects) as error:
                raise BadInput(url, f"is not a usable address ({error})") from error
            except httpx.HTTPError as error:
                trouble = f"could not be read ({error or type(error).__name__})"
            else:
                if b"window.rbzns" in content[:20_000]:
                    raise Refused(
                        f"{url}: answered with a bot check in place of data. Run the same command "
                        "later, or ask the service for access; what was fetched is kept."
                    )
                if response.is_success and content.strip():
                    return content
                trouble = "gave an empty answer" if response.is_success else _status(response)
                if response.status_code in (404, 410):
                    raise Missing(url, trouble)
                if not response.is_success and response.status_code not in BUSY:
                    raise BadInput(url, trouble)
                asked = response.headers.get("Retry-After")
                if response.status_code == 429 and attempt == ATTEMPTS:
                    raise Refused(f"{url}: still {trouble}. Run the same command later.")
            if attempt < ATTEMPTS:
                back_off(self._say, url, trouble, attempt, asked)
        raise BadInput(url, f"{trouble}, {ATTEMPTS} times")

    def _once(self, url: str, body: object) -> tuple[httpx.Response, bytes]:
        content = bytearray()
        with self._http.stream("GET" if body is None else "POST", url, json=body) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_DOCUMENT_BYTES:
                    raise BadInput(url, f"sent more than {MAX_DOCUMENT_BYTES >> 20} MiB")
        return response, bytes(content)

    def _pace(self, request: httpx.Request) -> None:
        if (sent := self._sent.get(request.method)) is None:
            return
        for count, seconds in self._limits[request.method]:
            if len(sent) >= count and (wait := sent[-count] + seconds - monotonic()) > 0:
                if wait > 10:
                    self._say(f"Waiting {wait:.0f} s to keep to the service's rate limit.")
                sleep(wait)
        sent.append(monotonic())


def back_off(
    say: Callable[[str], None], url: str, trouble: str, attempt: int, retry_after: str | None
) -> None:
    """Wait as long as the service asks, and longer after each failed attempt."""
    wait = max(_seconds(retry_after or ""), 2.0 ** (attempt - 1))
    if wait > MAX_WAIT_SECONDS:
        raise Refused(f"{url}: asks for a pause of {wait / 3600:.1f} h. Run the same command then.")
    say(f"{url} {trouble}; trying again in {wait:.0f} s.")
    sleep(wait)


@contextmanager
def shaped(url: str) -> Iterator[None]:
    """Turn the errors of picking an answer apart into one that says so."""
    try:
        yield
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise BadInput(
            url, f"answered in an unexpected shape ({cause}); the service may have changed"
        ) from error


def _status(response: httpx.Response) -> str:
    return f"answered {response.status_code} {response.reason_phrase}"


def _seconds(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    try:
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return 0
