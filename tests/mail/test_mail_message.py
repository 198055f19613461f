import random
from email.header import decode_header, make_header
from email.parser import BytesHeaderParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from mailserver import parse, text_of

from grader.base.errors import UserError
from grader.mail.message import Email, Mailbox, Sender, encode

SENDER = Sender(Mailbox("Prof. Núñez, CS", "prof@example.edu"))
HEADERS = ["From", "To", "Subject", "Date", "Message-ID", "Auto-Submitted"]
HEADERS += ["MIME-Version", "Content-Type"]
PIECES = ["\r\n", "\n", "\r", "Bcc: eve@example.org", "<eve@example.org>", "é", "李", "\u2028"]
PIECES += ["=?utf-8?q?=0D=0ABcc:_e@x?=", "\x85", "\0", "\ud800", "a" * 40, *'",;:\\() @.=?']
nasty = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join)


def letter(name="Ada", address="ada@example.edu", subject="Shapes: 6/10", text="6/10", html="6"):
    return Email("s1", Mailbox.checked(name, address), subject, text, html)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(nasty, nasty)
@example("Quiñónez, " * 6 + "<eve@example.org>", "é" * 200)
def test_no_name_or_title_can_alter_a_header(name, subject):
    data = encode(letter(name, subject=subject or "x"), SENDER)
    message = parse(data)
    assert [key for key in message if key != "Subject"] == [h for h in HEADERS if h != "Subject"]
    assert [to.addr_spec for to in message["To"].addresses] == ["ada@example.edu"]
    assert not set("\r\n") & set(f"{message['To']}{message['Subject']}")
    assert data.isascii()
    assert all(len(line) < 999 and b"\n" not in line for line in data.split(b"\r\n"))


@settings(derandomize=True, deadline=None)
@given(nasty, nasty)
def test_an_address_is_refused_or_is_the_only_recipient(before, after):
    try:
        to = Mailbox.checked("", f"{before}ada@example.edu{after}")
    except ValueError:
        return
    assert to.address.count("@") == 1
    assert not any(c.isspace() or c in '<>,;:"\\()\0' for c in to.address)


@pytest.mark.parametrize(
    "name",
    ["Zoë Quiñónez-Varr", "Quiñónez, Zoë", 'Renée "Ray" O\'Neil', 'Li, "J\\" (Jo)', "李" * 30],
)
def test_names_arrive_as_written(name):
    raw = BytesHeaderParser().parsebytes(encode(letter(name), SENDER))["To"]
    if name.isascii():
        assert parse(f"To: {raw}".encode())["To"].addresses[0].display_name == name
    else:
        assert str(make_header(decode_header(raw))) == f"{name} <ada@example.edu>"


def test_domains_are_idna_unless_that_would_name_another():
    assert Mailbox.checked("", " o'neil@Bücher.example ").address == "o'neil@xn--bcher-kva.example"
    with pytest.raises(ValueError, match="not one valid"):
        Mailbox.checked("", "a@straße.example")


def test_a_typed_sender_may_have_a_name():
    assert Mailbox.typed('"Byron, A" <a@example.edu>', "") == Mailbox("Byron, A", "a@example.edu")
    with pytest.raises(UserError, match="--from.*not one valid"):
        Mailbox.typed("a@example.edu, b@example.edu", "--from")


@pytest.mark.parametrize("text_size, html_size", [(10, 10**5), (10**5, 10), (30_000, 6_000)])
def test_any_report_fits_and_keeps_its_score(text_size, html_size):
    noise = "".join(random.Random(0).choices("🂡♦=<\n", k=10**5))
    text, html = (f"Score 6/10\n{noise[:size]}" for size in (text_size, html_size))
    data = encode(letter(text=text, html=html), SENDER)
    assert len(data) < 90_000
    parts = list(parse(data).iter_parts())
    assert [part.get_content_type() for part in parts] == ["text/plain", "text/html"]
    assert all("Score 6/10" in part.get_content()[:400] for part in parts)
    assert ("Cut short" in text_of(parse(data))) == (text_size > 10)
