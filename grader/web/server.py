"""Running the site on waitress, until it is asked to stop."""

import copy
import logging
import re
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Request
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server
from waitress.utilities import RequestEntityTooLarge
from werkzeug.exceptions import HTTPException

from grader.base.errors import GraderError, UserError
from grader.base.signals import stop_on_signal
from grader.judge.process.pool import usable_cores
from grader.mail.server import is_loopback
from grader.record.locks import sole_owner
from grader.record.term_record import TermRecord
from grader.sandbox.confinement import Confinement
from grader.sandbox.limits import SandboxMode
from grader.term.live.directory import OWNER
from grader.term.live.links import URL, new_link
from grader.term.live.live_term import LiveTerm, enter_term
from grader.term.live.service import Service
from grader.term.term import require_term
from grader.web.app import ARRIVED, create_app
from grader.web.context import Site
from grader.web.demo import prepare_demo
from grader.web.errors import too_large
from grader.web.routes import ACCESS, INSTRUCTORS, NOBODY

_MOST_JOBS = 4  # by default, so that the site keeps under 500 MB on a large machine


@dataclass(frozen=True, kw_only=True)
class ServeRequest:
    term: Path
    course: Path | None
    host: str
    port: int
    url: str | None
    jobs: int | None
    sandbox: SandboxMode
    mail: Mapping[str, Any]  # fields of `MailSettings`
    demo: bool
    owner: str  # what the history calls whoever runs the site


def serve(request: ServeRequest, started: Callable[[Site, str], None]) -> None:
    """`started` is given the site and the instructor's link, once pages are answered."""
    require_term(request.term)
    if request.demo and (request.url or not is_loopback(request.host)):
        raise UserError(
            "Anyone can sign in to the demo, so it is for this computer only. "
            "Leave out --host and --url."
        )
    Confinement.choose(request.sandbox)  # the site never grades without one
    with _listening(request.host, request.port) as listener:
        request.term.mkdir(mode=0o700, parents=True, exist_ok=True)
        if request.demo:
            prepare_demo(request.term)
        with sole_owner(request.term, "serving"), TermRecord(request.term) as record:
            record.path.chmod(0o600)
            site = _site(request, listener.getsockname()[1])
            record.set_fact(URL, site.url)
            server = _server(create_app(site), listener, site.url)
            with stop_on_signal() as stop, site.service.running():
                threading.Thread(target=server.run, daemon=True).start()
                started(site, new_link(record, OWNER))
                while not (stop.wait(0.2) or site.service.stop.is_set()):
                    pass
                server.accepting = False
                server.task_dispatcher.shutdown()  # it waits for the requests in hand
    if site.service.has_failed:
        raise GraderError("The site had a fault of its own. Nothing is lost: start it again.")


def _site(request: ServeRequest, port: int) -> Site:
    course = enter_term(request.term, request.course)
    term = LiveTerm(request.term, course, request.sandbox, request.owner)
    service = Service(term, request.jobs or min(usable_cores(), _MOST_JOBS), request.mail)
    given = "" if request.demo else (request.url or term.settings.site.url).strip().rstrip("/")
    if given and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~-]+)*", given, re.ASCII):
        raise UserError(f"{given!r} is no address for the site. Write https://cs12.example.edu.")
    host = socket.getfqdn() if request.host in ("0.0.0.0", "::") else request.host
    own = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    # A page from elsewhere can reach this computer's own sites under a name of its choosing.
    names = [urlsplit(given).hostname or host, host, "localhost", "127.0.0.1"]
    is_checked = is_loopback(request.host) and ":" not in host
    return Site(service, given or own, names if is_checked else None, request.demo)


@contextmanager
def _listening(host: str, port: int) -> Iterator[socket.socket]:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(
            f"The site cannot listen on port {port} of {host}: {error.strerror}. If another "
            "program uses that port, choose one with --port N."
        ) from error
    with listener:
        yield listener


def _server(app: Flask, listener: socket.socket, url: str) -> Any:
    # By default a page would wait 5 ms for the grading threads after each of its queries.
    sys.setswitchinterval(0.0005)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server: Any = create_server(
        app,
        sockets=[listener],
        threads=16,
        connection_limit=450 if sys.platform in ("win32", "darwin") else 800,
        channel_timeout=30,
        cleanup_interval=5,
        asyncore_use_poll=True,
        url_scheme=urlsplit(url).scheme,
        url_prefix=urlsplit(url).path,
        clear_untrusted_proxy_headers=False,  # `access.py` decides which are believed
        ident="grader",
    )
    server.channel_class = type("Channel", (HTTPChannel,), {"parser_class": _parser(app, url)})
    return server


def _parser(app: Flask, url: str) -> type[HTTPRequestParser]:
    """waitress stores a whole body before the app sees any of it. So it must know the limits."""
    routes, prefix = app.url_map.bind(""), urlsplit(url).path

    class Parser(HTTPRequestParser):
        path: str
        megabytes = 1

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if not (self.content_length or self.chunked):
                return
            try:
                access = ACCESS[routes.match(self.path.removeprefix(prefix), "POST")[0]]
            except (HTTPException, KeyError):
                access = NOBODY
            cookies = Request({"HTTP_COOKIE": self.headers.get("COOKIE", "")})
            session = app.session_interface.open_session(app, cookies)
            if access.roles == INSTRUCTORS and not (session and session.get("large")):
                access = NOBODY
            self.adj, self.megabytes = copy.copy(self.adj), access.megabytes
            self.adj.max_request_body_size = access.largest_body

        def received(self, data: bytes) -> int:
            count = super().received(data)
            if isinstance(self.error, RequestEntityTooLarge):
                self.error.body, self.expect_continue = too_large(self.megabytes), False
            if self.completed:  # waiting for a free thread must make nobody late
                self.headers = {**self.headers, ARRIVED: str(time.time())}
            return count

    return Parser
