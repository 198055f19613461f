"""Calling an LMS over HTTP, with limits on time and size, and with errors that say what to do."""

import time
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, TypeVar

import httpx
import msgspec

from grader.base.addresses import is_local, is_secure
from grader.base.errors import UserError
from grader.base.installation import VERSION
from grader.text import one_line, printable, shorten

T = TypeVar("T")

SECONDS = 14.0  # for one call
_MOST_BYTES, _MOST_REDIRECTS = 20 * 2**20, 3


class LmsError(UserError):
    """The LMS has refused a request, or its answer cannot be used."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Outage(LmsError):
    """Any other request would fail too, for now."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait  # seconds, if the LMS has asked for a pause


class Answer(NamedTuple):
    url: httpx.URL
    body: bytes
    next_page: str

    def read(self, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.body.removeprefix(b"\xef\xbb\xbf"), type=kind)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise LmsError(
                f"The answer from {_shown(self.url)} is not what LTI asks for ({error}). Check "
                "that address."
            ) from error


def call(
    method: str,
    url: str,
    headers: Mapping[str, str] = {},
    seconds: float = SECONDS,
    **content: Any,
) -> Answer:
    """Raises `LmsError`."""
    try:
        return _follow(method, url, headers, time.monotonic() + seconds, content)
    except (httpx.InvalidURL, ValueError) as error:
        raise LmsError(f"The LMS gave an address or a token that is not valid: {error}.") from error


def _follow(
    method: str, url: str, headers: Mapping[str, str], end: float, content: dict[str, Any]
) -> Answer:
    """Nothing secret follows a redirect to another host."""
    is_public = method == "GET" and "Authorization" not in headers
    for _ in range(1 + _MOST_REDIRECTS):
        response, body = _ask(method, url, headers, end, content)
        if not response.next_request:
            _require_success(response, body)
            more = response.links.get("next", {}).get("url")
            return Answer(response.url, body, str(response.url.join(more)) if more else "")
        there = response.next_request
        may_follow = is_same_host(url, str(there.url)) or (
            is_public and not is_local(str(there.url))
        )
        if there.method != method or not may_follow:
            break
        url = str(there.url)
    raise LmsError(
        f"{_shown(response.url)} redirects to {_shown(there.url)}. If the LMS has moved, correct "
        "its addresses under [[lti]] in course.toml. If that is a page for signing in, ask the "
        "LMS's administrator to let this site through."
    )


def is_same_host(one: str, other: str) -> bool:
    first, second = httpx.URL(one), httpx.URL(other)
    return (first.scheme, first.netloc) == (second.scheme, second.netloc)


@cache
def _client(is_direct: bool) -> httpx.Client:
    """Canvas refuses a request that does not name its program."""
    headers = {"User-Agent": f"cards-and-dice/{VERSION}", "Accept": "application/json"}
    return httpx.Client(headers=headers, trust_env=not is_direct)


def _ask(
    method: str, url: str, headers: Mapping[str, str], end: float, content: dict[str, Any]
) -> tuple[httpx.Response, bytes]:
    if not is_secure(url):
        raise LmsError(
            f"The LMS's address {shorten(one_line(url), 200)!r} must start with https://."
        )
    body, left = bytearray(), max(end - time.monotonic(), 0.01)
    try:
        client = _client(is_local(url))  # a proxy has a loopback of its own
        with client.stream(method, url, headers=headers, timeout=left, **content) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > end or len(body) > _MOST_BYTES:
                    raise httpx.ReadTimeout("its answer does not end")
    except httpx.HTTPError as error:
        why = str(error).rstrip(".") or "timed out"
        raise Outage(f"The LMS at {httpx.URL(url).host} does not answer ({why}).") from error
    return response, bytes(body)


def _require_success(response: httpx.Response, body: bytes) -> None:
    if response.is_success:
        return
    status, said = response.status_code, one_line(printable(body[:2000].decode("utf-8", "replace")))
    detail = f": {shorten(said, 200).rstrip('.')}" if said and not said.startswith("<") else ""
    text = f"The LMS answered {status} {shorten(one_line(response.reason_phrase), 60)}{detail}."
    # Canvas limits a program with 403.
    if status in (408, 429) or status >= 500 or (status == 403 and "rate limit" in said.lower()):
        wait = response.headers.get("Retry-After", "")
        raise Outage(text, min(float(wait), 3600) if wait.isascii() and wait.isdigit() else 0)
    raise LmsError(text, status)


def _shown(url: httpx.URL) -> str:
    """A query may hold a token."""
    return shorten(str(url.copy_with(query=None, fragment=None)), 200)
