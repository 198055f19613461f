"""A real SMTP server on loopback that can be told to misbehave."""

import asyncio
import base64
import email
import email.policy
import socket
import ssl
import threading
import time
from collections import defaultdict

import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult

USER = "prof@example.edu"
PASSWORD = "pässword-7f3a"
TOKEN = "token-91c4-" + "x" * 1500  # as long as Microsoft's


class MailServer:
    """`on[stage]` is called with the recipient. It may return a reply, or "drop" to hang up.

    The stages are MAIL, RCPT, DATA (before the body), BODY (after it) and ACCEPTED.
    """

    def __init__(self, tls=None, login=None, folder=None, hostname="127.0.0.1", **options):
        self.messages, self.recipients, self.logins = [], [], []
        self.connections = 0
        self.on = defaultdict(lambda: lambda to: None)
        self._implicit = None
        self._options = {"hostname": "localhost", **options}
        if tls:
            authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert(hostname).configure_cert(context)
            self.ca_file = folder / "ca.pem"
            authority.cert_pem.write_to_path(self.ca_file)
            if tls == "implicit":
                self._implicit = context
                self._options |= {"auth_require_tls": False}
            else:
                self._options |= {"tls_context": context, "require_starttls": True}
        self._login = login
        if login:
            others = {"PLAIN", "LOGIN", "XOAUTH2"} - {login}
            self._options |= {"authenticator": self._check, "auth_exclude_mechanism": others}
        # Bound but not listening, the port refuses connections and nobody else can take it.
        self._socket = socket.socket()
        self._socket.bind(("127.0.0.1", 0))
        self.url = (
            f"smtp{'s' if self._implicit else ''}://127.0.0.1:{self._socket.getsockname()[1]}"
        )
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self):
        serving = self._loop.create_server(self._session, sock=self._socket, ssl=self._implicit)
        asyncio.run_coroutine_threadsafe(serving, self._loop).result()
        return self

    def close(self):
        async def end_sessions():
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(end_sessions(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._socket.close()

    def to(self, address):
        return [m for m, to in zip(self.messages, self.recipients, strict=False) if to == address]

    def _session(self):
        self.connections += 1
        return _Session(self, loop=self._loop, **self._options)

    def act(self, stage, session, to):
        reply = self.on[stage](to)
        if reply == "drop":
            session.transport.abort()
            return "421 gone"
        return reply

    def _check(self, server, session, envelope, mechanism, data):
        self.logins.append(mechanism)
        right = (data.login.decode(), data.password.decode()) == (USER, PASSWORD)
        return AuthResult(success=right, handled=False, auth_data=USER)

    async def auth_XOAUTH2(self, server, arguments):
        self.logins.append("XOAUTH2")
        inline = arguments[1:] and base64.b64decode(arguments[1])
        given = inline or await server.challenge_auth("")
        if given == f"user={USER}\1auth=Bearer {TOKEN}\1\1".encode():
            return AuthResult(success=True, auth_data=USER)
        await server.challenge_auth('{"status":"401"}')
        return AuthResult(success=False, handled=False)

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self._login and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if reply := self.act("MAIL", server, None):
            return reply
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if reply := self.act("RCPT", server, address):
            return reply
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        [to] = envelope.rcpt_tos
        if reply := self.act("BODY", server, to):
            return reply
        self.messages.append(parse(envelope.content))
        self.recipients.append(to)
        return self.act("ACCEPTED", server, to) or "250 OK"


class _Session(SMTP):
    line_length_limit = 12288  # what RFC 4954 asks for during a login

    async def smtp_DATA(self, argument):
        if reply := self.event_handler.act("DATA", self, self.envelope.rcpt_tos[0]):
            return await self.push(reply)
        return await super().smtp_DATA(argument)


@pytest.fixture
def smtp(tmp_path):
    """Makes servers, listening unless `down`, and closes them after the test."""
    servers = []

    def make(down=False, **options):
        servers.append(MailServer(folder=tmp_path, **options))
        return servers[-1] if down else servers[-1].start()

    yield make
    for server in servers:
        server.close()


def parse(data):
    return email.message_from_bytes(data, policy=email.policy.default)


def text_of(message):
    return message.get_body("plain").get_content()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
