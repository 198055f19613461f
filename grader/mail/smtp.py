"""One paced SMTP connection, which tells the kinds of failure apart.

`smtplib.sendmail` cannot say whether the end of the body had left when a connection broke, and
`smtplib.login` takes only ASCII passwords, so those two steps are spelt out here.
"""

import base64
import contextlib
import re
import smtplib
import socket
import ssl
import time
from collections.abc import Callable

from grader.base.addresses import is_loopback
from grader.base.errors import UserError
from grader.mail.server import Login, Server
from grader.text import one_line, shorten

TIMEOUT = 120
_STRICT_CODES = range(80, 95)  # OpenSSL's errors that only its strict checks give
# Replies about the sender, not about one message: no login, no right to send, a daily limit.
_ABOUT_SENDER = re.compile(
    r"^53[0458]|^554 5\.2\.0\b|\b5\.(1\.8|1\.90|2\.252|4\.5|7\.(30|57|60|139))\b"
    r"|SubmissionQuota|\bdaily\b|sending (limit|quota)"
    r"|\b5\.1\.7\b|^55[034] 5\.7\.1 .*\b(sender address|client host|not owned by|send as)\b",
    re.IGNORECASE,
)


class NotSent(Exception):
    """The server did not confirm a message."""


class Deferred(NotSent):
    """This recipient cannot be served now. Others can."""


class Unavailable(NotSent):
    """The server is down or busy. It is safe to try again."""


class Rejected(NotSent):
    """This message is refused for good. Others may go."""


class Blocked(NotSent):
    """Nothing will go until someone acts: a failed login, a bad certificate, a daily limit."""


class Unknown(NotSent):
    """The whole message left, and no answer came."""


class Connection:
    """Connects when first needed, and again after a failure."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._smtp: smtplib.SMTP | None = None
        self._secrets: list[str] = []
        self._last_sent = float("-inf")

    def pause(self) -> float:
        """How many seconds the next message has to wait, to keep to the provider's limit."""
        interval = 60 / self._server.per_minute if self._server.per_minute else 0
        return max(0, self._last_sent + interval - time.monotonic())

    def probe(self) -> NotSent | None:
        """Connect and log in, and return what went wrong."""
        try:
            self._open()
        except (NotSent, OSError) as error:
            self._drop()
            return error if isinstance(error, NotSent) else self._explain(error)
        return None

    def send(self, sender: str, to: str, message: bytes, commit: Callable[[], None]) -> None:
        """Send one message, or raise a `NotSent`. `commit` is called at the point of no return."""
        committed = False
        try:
            smtp = self._smtp or self._open()
            options = []
            if not (message.isascii() and (sender + to).isascii()):
                if not smtp.has_extn("smtputf8"):
                    raise Rejected("the server takes no addresses with non-ASCII letters")
                options = [" SMTPUTF8", " BODY=8BITMIME" if smtp.has_extn("8bitmime") else ""]
            self._expect(smtp.docmd(f"MAIL FROM:<{sender}>{''.join(options)}"), Blocked)
            reply = smtp.docmd(f"RCPT TO:<{to}>")
            refusal = Blocked if _is_against_sender(self._words(reply), sender, to) else Rejected
            self._expect(reply, refusal, Deferred, to)
            self._expect(smtp.docmd("DATA"), Rejected, to=to, wanted=3)
            smtp.send(re.sub(rb"(?m)^\.", b"..", message))
            commit()
            committed = True
            self._last_sent = time.monotonic()
            smtp.send(b".\r\n")
            reply = smtp.getreply()
            if reply[0] // 100 not in (2, 4, 5):
                raise smtplib.SMTPException("its answer made no sense")
            self._expect(reply, Rejected, to=to)
        except (Rejected, Deferred):
            self._reset()
            raise
        except OSError as error:  # smtplib's and ssl's errors are among these
            self._drop()
            if committed:
                raise Unknown("the connection was lost after the message had left") from None
            raise self._explain(error) from None
        except BaseException:
            self._drop()
            raise

    def close(self) -> None:
        if self._smtp and self._smtp.sock:
            with contextlib.suppress(OSError):
                self._smtp.sock.settimeout(2)
                self._smtp.quit()
        self._drop()

    def _drop(self) -> None:
        if self._smtp:
            self._smtp.close()
        self._smtp = None

    def _reset(self) -> None:
        with contextlib.suppress(OSError):
            if self._smtp and self._smtp.docmd("RSET")[0] == 250:
                return
        self._drop()

    def _open(self) -> smtplib.SMTP:
        server = self._server
        local = is_loopback(server.host)
        name = "localhost" if local else None  # spares a look-up that can take seconds
        if server.scheme == "smtps":
            self._smtp = smtplib.SMTP_SSL(
                server.host, server.port, name, timeout=TIMEOUT, context=server.trust
            )
        else:
            self._smtp = smtplib.SMTP(server.host, server.port, name, timeout=TIMEOUT)
        smtp = self._smtp
        assert smtp.sock
        smtp.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        smtp.command_encoding = "utf-8"
        smtp.ehlo_or_helo_if_needed()
        if server.scheme == "smtp" and smtp.has_extn("starttls"):
            smtp.starttls(context=server.trust)
            smtp.ehlo_or_helo_if_needed()
        elif server.scheme == "smtp" and not local:
            raise Blocked(
                f"{server.host} offers no STARTTLS. Use smtps://, or smtp+plain:// for a campus "
                "relay that needs no login"
            )
        if server.login and (smtp.has_extn("auth") or not server.login.optional):
            self._log_in(smtp, server.login)
        return smtp

    def _log_in(self, smtp: smtplib.SMTP, login: Login) -> None:
        offered = smtp.esmtp_features.get("auth", "").upper().split()
        known = ["XOAUTH2"] if login.token_command else ["PLAIN", "LOGIN"]
        method = next((name for name in known if name in offered), None)
        if not method:
            raise Blocked(
                f"the server takes no {' or '.join(known)} login "
                f"(it offers: {one_line(' '.join(offered)) or 'none'}). "
                "XOAUTH2 needs --token-command, and a relay needs no user"
            )
        try:
            secret = login.secret()
        except UserError as error:
            raise Blocked(str(error).rstrip(".")) from None
        texts = {
            "XOAUTH2": [f"user={login.user}\1auth=Bearer {secret}\1\1"],
            "PLAIN": [f"\0{login.user}\0{secret}"],
            "LOGIN": [login.user, secret],
        }[method]
        answers = [base64.b64encode(t.encode("utf-8", "surrogateescape")).decode() for t in texts]
        self._secrets = [*answers, secret]
        command = f"AUTH {method}"
        if method != "LOGIN" and len(answers[0]) < 480:  # a command is at most 512 bytes
            command += f" {answers.pop()}"
        reply = smtp.docmd(command)
        for answer in [*answers, ""]:  # XOAUTH2 explains a refusal, and waits for an empty line
            if reply[0] == 334:
                reply = smtp.docmd(answer)
        if reply[0] != 235:
            kind = Unavailable if reply[0] // 100 == 4 else Blocked
            raise kind(f"the login of {login.user} failed: {self._words(reply)}")

    def _expect(
        self,
        reply: tuple[int, bytes],
        permanent: type[NotSent],
        temporary: type[NotSent] = Unavailable,
        to: str = "",
        wanted: int = 2,
    ) -> None:
        code = reply[0]
        if code // 100 == wanted:
            return
        words = self._words(reply)
        if code // 100 == 5:
            kind = Blocked if _ABOUT_SENDER.search(words.replace(to, "")) else permanent
        else:
            kind = temporary if code // 100 == 4 and code not in (421, 432) else Unavailable
        raise kind(f"the server answered: {words}")

    def _explain(self, error: OSError) -> NotSent:
        where = f"{self._server.host}:{self._server.port}"
        if isinstance(error, ssl.SSLCertVerificationError) and error.verify_code in _STRICT_CODES:
            return Blocked(
                f"a certificate of {where}, or of its CA, is badly made ({error.verify_message}). "
                "Python refuses those from 3.13 on. Ask whoever runs the server for a new one, "
                "or send with Python 3.12 or earlier"
            )
        if isinstance(error, ssl.SSLCertVerificationError):
            return Blocked(
                f"the certificate of {where} is not trusted ({error.verify_message}). "
                "Check the host name. If your campus signs its own, name its CA with --ca-file"
            )
        if (
            isinstance(error, ssl.SSLError)
            and error.errno == ssl.SSL_ERROR_SSL
            and ("EOF" not in str(error))
        ):
            return Blocked(f"TLS with {where} failed ({error}). Is it smtp:// or smtps://?")
        if isinstance(error, smtplib.SMTPResponseException):
            kind = Blocked if error.smtp_code // 100 == 5 else Unavailable
            return kind(f"{where} answered: {self._words((error.smtp_code, error.smtp_error))}")
        return Unavailable(f"no connection to {where}: {error.strerror or error}")

    def _words(self, reply: tuple[int, bytes | str]) -> str:
        """A reply as one harmless line. Some servers repeat what they were sent."""
        code, text = reply
        text = text.decode("utf-8", "replace") if isinstance(text, bytes) else text
        for secret in filter(None, self._secrets):
            text = text.replace(secret, "***")
        return shorten(one_line(f"{code} {text}"), 300).rstrip(".")


def _is_against_sender(words: str, sender: str, to: str) -> bool:
    """Many servers wait for the first recipient before they refuse a sender.

    A campus relay may still take every address but those outside its own domain.
    """
    is_outside = sender.rpartition("@")[2].lower() != to.rpartition("@")[2].lower()
    about_recipient = "recipient|mailbox|user" + ("|relay" if is_outside else "")
    is_policy = re.match(r"55[34] 5\.7\.1\b", words)
    return bool(is_policy) and not re.search(about_recipient, words.replace(to, ""), re.IGNORECASE)
