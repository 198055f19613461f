"""Running the site on waitress, until it is asked to stop."""

import copy
import logging
import re
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from flask import Flask, Request
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server
from waitress.utilities import RequestEntityTooLarge
from werkzeug.exceptions import HTTPException

from grader.base.addresses import is_loopback
from grader.base.errors import GraderError, UserError
from grader.base.signals import stop_on_signal
from grader.classroom import Term
from grader.classroom.current import CurrentTerm
from grader.classroom.directory import OWNER
from grader.classroom.rules.sources import settings_of
from grader.classroom.sign_in import new_link, note_site
from grader.classroom.terms import is_out, open_term, sole_owner
from grader.judge.process.pool import usable_cores
from grader.mail.settings import mail_settings, read_sender, read_server
from grader.sandbox.confinement import Confinement
from grader.sandbox.limits import SandboxMode
from grader.service.graders import Graders
from grader.service.service import Service
from grader.web.access import sign_on_problem
from grader.web.app import ARRIVED, create_app
from grader.web.context import Site
from grader.web.demo import prepare_demo
from grader.web.errors import too_large
from grader.web.routes import ACCESS, INSTRUCTORS, NOBODY

_MOST_CONNECTIONS, _OWN_FILES = 800, 160
_MOST_DROPPED = 600 * 2**20  # bytes
_MOST_JOBS = 4  # by default, so that the site keeps under 500 MB on a large machine


@dataclass(frozen=True, kw_only=True)
class ServeRequest:
    term: Path
    course: Path | None
    host: str
    port: int
    url: str | None
    jobs: int | None
    cluster: str | None  # a Dask scheduler's address
    sandbox: SandboxMode
    mail: Mapping[str, Any]  # fields of `MailSettings`
    demo: bool


def serve(request: ServeRequest, started: Callable[[Site, str], None]) -> None:
    """`started` is given the site and the instructor's link, once pages are answered."""
    if is_out(request.term):
        raise UserError(
            f"{request.term} is one exercise's OUT. Name the term's folder, which holds it."
        )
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
        with (
            sole_owner(request.term, "serving"),
            open_term(request.term) as term,
            open_site(request, term, listener.getsockname()[1]) as site,
            stop_on_signal() as stop,
        ):
            server, service = _server(create_app(site), listener, site.url), site.service
            with service.running():
                threading.Thread(target=server.run, daemon=True).start()
                started(site, new_link(term, OWNER))
                while not (stop.is_set() or service.stop.is_set()):
                    service.look()
                server.accepting = False
                server.task_dispatcher.shutdown()  # it waits for the requests in hand
    if site.service.has_failed:
        raise GraderError("The site had a fault of its own. Nothing is lost: start it again.")


@contextmanager
def open_site(request: ServeRequest, term: Term, port: int) -> Iterator[Site]:
    """Its service is not running yet."""
    settings = settings_of(term, request.course)
    if problem := sign_on_problem(settings.site.user_header):
        raise UserError(problem)
    jobs = request.jobs or (None if request.cluster else min(usable_cores(), _MOST_JOBS))
    graders = Graders(jobs, request.cluster, logging.getLogger(__name__).info, low_priority=True)
    with closing(CurrentTerm(term, request.sandbox, request.course)) as current:
        mail = mail_settings(settings, request.mail)
        sending = (read_server(mail), read_sender(mail)) if mail.smtp else None
        service = Service(term, current, graders, sending)
        site = _site(request, service, settings.site.url, port)
        note_site(term, site.url, has_mail=bool(service.outbox))
        service.watcher.follow(request.course)
        for live in reversed(current.exercises.values()):
            if live.state == "open":
                service.worker.expect(live.name)
        yield site


def _site(request: ServeRequest, service: Service, url: str, port: int) -> Site:
    given = "" if request.demo else (request.url or url).strip().rstrip("/")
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
        connection_limit=_most_connections(),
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


def _most_connections() -> int:
    """Each may need a file for its upload too, and the record and the judges need theirs."""
    if sys.platform == "win32":
        return 450  # `select` takes 512
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * _MOST_CONNECTIONS + _OWN_FILES
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(wanted, hard) if hard > 0 else wanted, hard)
            )
            soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return max((soft - _OWN_FILES) // 2, 20) if 0 <= soft < wanted else _MOST_CONNECTIONS


class _Nowhere:
    """In place of the buffer for a request's body."""

    def append(self, data: bytes) -> None:
        pass

    def close(self) -> None:
        pass

    def __len__(self) -> int:
        return 0


def _parser(app: Flask, url: str) -> type[HTTPRequestParser]:
    """waitress stores a whole body before the app sees any of it. So it must know the limits."""
    routes, prefix = app.url_map.bind(""), urlsplit(url).path

    class Parser(HTTPRequestParser):
        path: str
        megabytes, is_dropped = 1, False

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
            # A proxy that is cut off while it sends shows an error of its own in place of ours.
            if "X_FORWARDED_FOR" in self.headers and self.content_length >= access.largest_body:
                self.adj.max_request_body_size, self.is_dropped = _MOST_DROPPED, True
                cast(Any, self.body_rcv).buf = _Nowhere()

        def received(self, data: bytes) -> int:
            count = super().received(data)
            if self.completed and self.is_dropped:
                self.error = RequestEntityTooLarge("")
            if isinstance(self.error, RequestEntityTooLarge):
                self.error.body, self.expect_continue = too_large(self.megabytes), False
            if self.completed:  # waiting for a free thread must make nobody late
                self.headers = {**self.headers, ARRIVED: str(time.time())}
            return count

    return Parser
