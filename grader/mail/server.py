"""Which mail server to use, and how to log in to it."""

import getpass
import os
import shlex
import shutil
import ssl
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from grader.base.addresses import is_loopback
from grader.base.errors import UserError
from grader.text import one_line, shorten

PASSWORD_VARIABLE = "GRADER_SMTP_PASSWORD"
_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
_MICROSOFT = (".office365.com", ".outlook.com", ".office365.us")


@dataclass(frozen=True)
class Login:
    user: str
    password: str = field(default="", repr=False)
    token_command: tuple[str, ...] = ()
    optional: bool = False  # no user was named, so a server without logins is fine

    def secret(self) -> str:
        """The password, or a fresh token. Raises `UserError` if the command gives none."""
        if not self.token_command:
            return self.password
        name = self.token_command[0]
        try:
            done = subprocess.run(
                [shutil.which(name) or name, *self.token_command[1:]],  # finds az.cmd on Windows
                stdout=subprocess.PIPE,
                timeout=120,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = error.strerror if isinstance(error, OSError) else "it took too long"
            raise UserError(f"The token command `{name}` did not run: {cause}.") from None
        words = done.stdout.decode("utf-8-sig", "replace").split()
        if done.returncode or len(words) != 1:
            raise UserError(
                f"The token command `{name}` gave no token (exit status {done.returncode}). "
                "It must print the access token and nothing else."
            )
        return words[0]


@dataclass(frozen=True)
class Server:
    scheme: str
    host: str
    port: int
    trust: ssl.SSLContext
    login: Login | None
    per_minute: float  # 0 is no limit

    @classmethod
    def configure(
        cls,
        url: str,
        sender: str,
        user: str | None = None,
        token_command: str | Sequence[str] | None = None,
        ca_file: Path | None = None,
        per_minute: float | None = None,
    ) -> "Server":
        """Check the settings, and take the password out of the environment or ask for it."""
        password = os.environ.pop(PASSWORD_VARIABLE, "")  # no child process may inherit it
        scheme, host, port, url_user = _split(url)
        user = url_user or user
        login = None
        if scheme == "smtp+plain":
            if user or token_command:
                raise UserError(
                    "smtp+plain:// would send your login unencrypted. "
                    "Use smtp:// or smtps://, or leave out the user and the token command."
                )
        elif token_command:
            login = Login(user or sender, token_command=_words(token_command))
        elif user or password:
            login = Login(user or sender, password or _ask(f"{user} at {host}"), optional=not user)
        if per_minute is None:
            per_minute = 0 if is_loopback(host) else 30 if host.endswith(_MICROSOFT) else 120
        return cls(scheme, host, port, _trust(ca_file), login, per_minute)


def _split(url: str) -> tuple[str, str, int, str]:
    """Scheme, host, port and user. No message repeats the URL, which may hold a password."""
    url = url.strip()
    if ":" in url.split("://", 1)[-1].rpartition("@")[0]:
        raise UserError(
            "The mail server's URL holds a password, where other users could read it. "
            f"Take it out, and set {PASSWORD_VARIABLE} or type it when asked."
        )
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode("ascii")
        if host and parts.scheme in _PORTS and not (parts.path.strip("/") or parts.query):
            usual = 25 if parts.scheme == "smtp" and is_loopback(host) else _PORTS[parts.scheme]
            return parts.scheme, host, parts.port or usual, unquote(parts.username or "")
    except ValueError:
        pass
    raise UserError(
        "Write the mail server as smtp://HOST[:PORT] for STARTTLS, smtps://HOST[:PORT] for "
        "implicit TLS, or smtp+plain://HOST[:PORT] for a relay without TLS. "
        "To log in, put USER@ before the host."
    )


def _words(command: str | Sequence[str]) -> tuple[str, ...]:
    if isinstance(command, str):
        try:
            command = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise UserError(f"Cannot read the token command: {error}.") from None
    if not command:
        raise UserError("The token command is empty. Name a program that prints an access token.")
    return tuple(command)


def _ask(account: str) -> str:
    if not sys.stdin.isatty():
        raise UserError(
            f"The login of {account} needs a password, and there is no terminal to ask in. "
            f"Set {PASSWORD_VARIABLE}, or use --token-command."
        )
    return getpass.getpass(f"Password for {shorten(one_line(account), 100)}: ")


def _trust(ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if sys.platform == "darwin":  # python.org's Python trusts nobody until it has been set up
        import certifi

        context.load_verify_locations(certifi.where())
    if ca_file:
        try:
            data = ca_file.read_bytes()
            pem = b"-----BEGIN" in data
            context.load_verify_locations(cadata=data.decode("ascii", "ignore") if pem else data)
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot read certificates from {ca_file}: {error}.") from None
    return context
