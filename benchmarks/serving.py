"""A real site on loopback, and people who use it at far less cost to the machine than a browser."""

import io
import json
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart

from benchmarks.lab import GRADER, Files
from benchmarks.meter import Failed, environment
from grader.classroom.directory import OWNER
from grader.classroom.sign_in import new_link
from grader.record.schema import TERM_FILE
from grader.record.term import Term


@contextmanager
def serving(term: Path) -> Iterator[int]:
    """Gives the site's process id."""
    with subprocess.Popen(
        [*GRADER, "serve", ".", "--port", "0"],
        cwd=term,
        env=environment(),
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as server:
        try:
            assert server.stdout
            if not any("Ctrl-C" in line for line in server.stdout):
                raise Failed("The site did not start.")
            yield server.pid
        finally:
            server.terminate()
            server.communicate()


def record_of(term: Path) -> "closing[Term]":
    return closing(Term(term / TERM_FILE))


def link(term: Path, student: int | None) -> str:
    """None is the instructor."""
    with record_of(term) as record:
        return new_link(record, OWNER if student is None else f"s{student}@example.edu")


class Person:
    def __init__(self, link: str) -> None:
        self._address, self._cookie = urlsplit(link), ""
        self._submit(self._address.path, {})

    def upload(self, page: str, files: Files) -> tuple[str, float]:
        """The receipt's address, and the seconds until it was shown."""
        started = time.monotonic()
        receipt = self._submit(page, files)
        if "Receipt <code>" not in self._ask(receipt):
            raise Failed("No receipt.")
        return receipt, time.monotonic() - started

    def wait_for_score(self, receipt: str) -> None:
        while not (news := json.loads(self._ask(f"{receipt}/progress")))["done"]:
            time.sleep(news["wait"])
        if 'class="score"' not in self._ask(receipt):
            raise Failed("No report.")

    def time_page(self, page: str) -> float:
        started = time.perf_counter()
        self._ask(page)
        return time.perf_counter() - started

    def time_pages(self, pages: Sequence[str], seconds: float) -> list[float]:
        times, end = [], time.monotonic() + seconds
        while time.monotonic() < end:
            for page in pages:
                time.sleep(0.1)
                times.append(self.time_page(page))
        return times

    def _submit(self, page: str, files: Files) -> str:
        [token, *_] = re.findall(r'name="csrf_token" value="([^"]+)', self._ask(page))
        uploads = [("files", FileStorage(io.BytesIO(data), name)) for name, data in files.items()]
        _, body = encode_multipart(MultiDict([("csrf_token", token), *uploads]), "border-7f3a91c4")
        return self._ask(page, body)

    def _ask(self, path: str, body: bytes | None = None) -> str:
        """A page, or the address that a form leads on to."""
        headers = {"Content-Type": "multipart/form-data; boundary=border-7f3a91c4"} if body else {}
        with closing(HTTPConnection(self._address.netloc, timeout=120)) as connection:
            method = "POST" if body else "GET"
            connection.request(method, path, body, headers | {"Cookie": self._cookie})
            response = connection.getresponse()
            text = response.read().decode("utf-8")
        if response.status != (303 if body else 200):
            raise Failed(f"{path} answered with {response.status}.")
        self._cookie = response.getheader("Set-Cookie", self._cookie).partition(";")[0]
        return response.getheader("Location", text)
