"""Turning an email into the bytes that are sent: safe headers, text and HTML, a limited size.

Both parts are UTF-8, with the score first. An email is cut to stay under 90 KB, since Gmail clips
longer ones.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import formataddr, formatdate, make_msgid

from msgspec import Struct

from grader.base.errors import UserError
from grader.text import one_line, printable, shorten

MAX_BYTES = 88_000  # Gmail clips at about 102 KB, and servers add headers on the way
_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_LOCAL_PART = re.compile(rf"(?!.*=\?){_ATOM}(\.{_ATOM})*")
_DOMAIN = re.compile(r"[a-zA-Z0-9-]+(\.[a-zA-Z0-9-]+)*")


class Mailbox(Struct, frozen=True):
    name: str
    address: str

    @classmethod
    def checked(cls, name: str, address: str) -> "Mailbox":
        """Raises `ValueError` unless `address` is exactly one address."""
        address = unicodedata.normalize("NFC", address.strip())
        if not address:
            raise ValueError("no email address")
        local, _, domain = address.rpartition("@")
        if not domain.isascii():
            domain = _ascii_domain(domain.lower())
        if len(address) > 254 or not (_LOCAL_PART.fullmatch(local) and _DOMAIN.fullmatch(domain)):
            raise ValueError(f"{shorten(address, 80)!r} is not one valid email address")
        return cls(name, f"{local}@{domain}")

    @classmethod
    def typed(cls, text: str, setting: str) -> "Mailbox":
        """Read `ada@example.edu` or `Ada Byron <ada@example.edu>`, as given for `setting`."""
        named = re.fullmatch(r"([^<>]*)<([^<>]*)>", text.strip())
        try:
            return cls.checked(named[1].strip(' "'), named[2]) if named else cls.checked("", text)
        except ValueError as error:
            raise UserError(
                f"{setting}: {error}. Write you@example.edu or 'Your Name <you@example.edu>'."
            ) from None

    def header(self) -> str:
        name = _header_text(self.name, 70)
        if name.isascii():
            name = formataddr((name, "")).removesuffix("<>")
        else:
            name = Header(name, "utf-8", maxlinelen=66).encode(linesep="\r\n") + " "
        return f"{name}<{self.address}>" if name else self.address


class Email(Struct, frozen=True):
    student: str
    to: Mailbox
    subject: str
    text: str
    html: str
    digest: str = ""  # of what a report says; empty for other emails
    basis: str = ""  # what a report was made from


class Sender(Struct, frozen=True):
    mailbox: Mailbox
    reply_to: Mailbox | None = None


def encode(email: Email, sender: Sender) -> bytes:
    """The message, with CRLF line ends. It is pure ASCII unless an address is not."""
    subject = _header_text(email.subject, 150)
    if not subject.isascii():
        subject = Header(subject, "utf-8", header_name="Subject").encode(linesep="\r\n")
    # Written here because EmailMessage decodes and refolds what it is given, and several
    # releases of Python lose a name's quotes or let a line break through when they do.
    headers = {
        "From": sender.mailbox.header(),
        "To": email.to.header(),
        "Reply-To": sender.reply_to.header() if sender.reply_to else "",
        "Subject": subject,
        "Date": formatdate(localtime=True),
        "Message-ID": make_msgid(domain=sender.mailbox.address.rpartition("@")[2]),
        "Auto-Submitted": "auto-generated",
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value).encode()
    bodies = (_body(text, page) for text, page in _shorter_versions(email.text, email.html))
    return next(head + body for body in bodies if len(head) + len(body) <= MAX_BYTES)


def link_email(name: str, address: str, subject: str, text: str, link: str) -> Email | None:
    """An email that ends in a link. None if the address is not one."""
    try:
        to = Mailbox.checked(name, address)
    except ValueError:
        return None
    return Email("", to, subject, f"{text}\n\n{link}\n", plain_page(text, link))


def plain_page(text: str, link: str = "") -> str:
    """The HTML part for an email that is only text, and perhaps a link below it."""
    lines = html.escape(text).replace("\n", "<br>\n")
    if link := html.escape(link):
        lines += f'<p><a href="{link}">{link}</a></p>'
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"></head>'
        '<body style="margin:16px;font:16px/1.5 Arial,sans-serif;overflow-wrap:anywhere">'
        f"{lines}</body></html>"
    )


def _shorter_versions(text: str, page: str) -> Iterator[tuple[str, str]]:
    """The text and the HTML, shorter each time. The text is cut first, as few people read it."""

    def cut(limit: int) -> str:
        notice = "\n\n[Cut short to fit in a mail. Your instructor has the whole report.]\n"
        return text if len(text) <= limit else text[:limit] + notice

    for limit in (MAX_BYTES, 16_000, 4_000):
        if len(page) < MAX_BYTES:
            yield cut(limit), page
    for limit in (32_000, 16_000, 8_000, 4_000, 1_000):
        yield cut(limit), plain_page(cut(limit))


def _body(text: str, page: str) -> bytes:
    body = EmailMessage(policy.SMTP)
    text, page = (printable(part.replace("\r\n", "\n")) for part in (text, page))
    body.set_content(text, cte="quoted-printable")
    body.add_alternative(page, subtype="html", cte="quoted-printable")
    return body.as_bytes()


def _header_text(text: str, limit: int) -> str:
    """One line, with nothing in it that a reader would take for an encoded word."""
    return shorten(one_line(text), limit).replace("=?", "= ?")


def _ascii_domain(domain: str) -> str:
    """The IDNA form, or nothing if it would name another domain, as it does with ß."""
    try:
        encoded = domain.encode("idna")
        return encoded.decode("ascii") if encoded.decode("idna") == domain else ""
    except UnicodeError:
        return ""
