"""TLS, logins and the secrets that go with them."""

import shlex
import ssl
import sys

import pytest
from cryptography import x509
from mailserver import PASSWORD, TOKEN, USER

from grader.base.errors import UserError
from grader.mail import smtp as transport
from grader.mail.server import PASSWORD_VARIABLE, Server


def token_command(folder, token):
    """Prints the token, and adds a line to `runs` each time."""
    script = folder / "get token.py"
    script.write_text(f"open('runs', 'a').write('run\\n'); print({token!r})", encoding="utf-8")
    return shlex.join([sys.executable, "-I", str(script)])


def assert_kept_secret(secret, graded, done):
    assert secret not in done.output
    assert not any(secret.encode() in p.read_bytes() for p in graded.out.rglob("*") if p.is_file())


@pytest.mark.parametrize("tls, login", [("starttls", "LOGIN"), ("implicit", "PLAIN")])
def test_password_login(graded, smtp, tls, login):
    server = smtp(tls=tls, login=login)
    server.url = server.url.replace("://", f"://{USER}@")
    done = graded.send(server, "--ca-file", server.ca_file, env={PASSWORD_VARIABLE: PASSWORD})
    assert done.exit_code == 0, done.output
    assert (server.recipients, server.logins, server.connections) == (graded.everyone, [login], 1)
    assert_kept_secret(PASSWORD, graded, done)


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_a_fresh_token_for_each_connection(graded, smtp, tmp_path, tls):
    server = smtp(tls=tls, login="XOAUTH2")
    replies = iter([None, "421 4.7.0 Connection expired"])
    server.on["MAIL"] = lambda _: next(replies, None)
    trust = {"SSL_CERT_FILE": str(server.ca_file)}
    done = graded.send(server, "--token-command", token_command(tmp_path, TOKEN), env=trust)
    assert sorted(server.recipients) == graded.everyone
    assert (tmp_path / "runs").read_text(encoding="utf-8") == "run\nrun\n"
    assert_kept_secret(TOKEN[:20], graded, done)


@pytest.mark.parametrize("login", ["PLAIN", "XOAUTH2"])
def test_a_failed_login_is_tried_once_and_keeps_everything(graded, smtp, tmp_path, login):
    server = smtp(tls="starttls", login=login)
    flags = ["--token-command", token_command(tmp_path, "stale")] if login == "XOAUTH2" else []
    done = graded.send(server, "--ca-file", server.ca_file, *flags, env={PASSWORD_VARIABLE: "no!"})
    assert (done.exit_code, server.logins, server.messages) == (1, [login], [])
    assert f"the login of {USER} failed: 535" in done.output
    assert "Would send (6)" in graded.mail().output


def test_a_secret_that_the_server_repeats_is_not_shown(graded, smtp, tmp_path):
    server = smtp(tls="starttls", login="XOAUTH2")
    server.on["BODY"] = lambda _: f"550 5.7.30 not with {TOKEN}"
    command = token_command(tmp_path, TOKEN)
    done = graded.send(server, "--ca-file", server.ca_file, "--token-command", command)
    assert "550 5.7.30 not with ***" in done.output
    assert_kept_secret(TOKEN[:20], graded, done)


def test_the_token_command_gets_no_shell(graded, smtp, tmp_path):
    server = smtp(tls="starttls", login="XOAUTH2")
    command = token_command(tmp_path, "") + " ; touch shell-ran"
    done = graded.send(server, "--ca-file", server.ca_file, "--token-command", command)
    assert "gave no token" in done.output
    assert not (tmp_path / "shell-ran").exists()


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
@pytest.mark.parametrize("fault", ["unknown authority", "other name"])
def test_a_bad_certificate_gets_neither_login_nor_mail(graded, smtp, tls, fault):
    name = "mail.invalid" if fault == "other name" else "127.0.0.1"
    server = smtp(tls=tls, login="PLAIN", hostname=name)
    flags = ["--ca-file", server.ca_file] if fault == "other name" else []
    done = graded.send(server, *flags, env={PASSWORD_VARIABLE: PASSWORD})
    assert (done.exit_code, server.logins, server.messages) == (1, [], [])
    assert "is not trusted" in done.output


def test_only_an_explicit_relay_goes_without_tls(graded, smtp, monkeypatch):
    server = smtp()
    monkeypatch.setattr(transport, "is_loopback", lambda host: False)
    monkeypatch.setattr("socket.getfqdn", lambda: "client.invalid")
    assert "offers no STARTTLS" in graded.send(server).output
    server.url = server.url.replace("smtp", "smtp+plain")
    assert "unencrypted" in graded.send(server, "--user", USER).output
    assert server.messages == []
    assert graded.send(server).exit_code == 0
    assert server.recipients == graded.everyone


@pytest.mark.parametrize("url", ["smtp://me:hunter2@127.0.0.1", "me:hunter2/#@127.0.0.1"])
def test_a_password_in_the_url_is_refused_and_not_repeated(url):
    with pytest.raises(UserError, match=PASSWORD_VARIABLE) as refusal:
        Server.configure(url, USER)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("url", ["127.0.0.1", "http://127.0.0.1", "smtp://", "smtp://127.0.0.1:x"])
def test_a_bad_url_shows_the_right_form(url):
    with pytest.raises(UserError, match="smtp://HOST"):
        Server.configure(url, USER)


def test_a_login_without_a_terminal_names_the_variable(graded, smtp):
    done = graded.send(smtp(), "--user", USER)
    assert done.exit_code == 2
    assert PASSWORD_VARIABLE in done.output


def test_defaults_by_provider():
    """This only reads the URLs, and connects to nothing."""
    urls = ["smtp://SMTP.office365.com", "smtps://mail.invalid", "smtp://[::1]"]
    servers = [Server.configure(url, USER) for url in urls]
    assert [(s.port, s.per_minute) for s in servers] == [(587, 30), (465, 120), (25, 0)]


def test_the_next_message_waits_its_turn(smtp, monkeypatch):
    clock = type("Clock", (), {"monotonic": staticmethod(lambda: 100.0)})
    monkeypatch.setattr(transport, "time", clock)
    connection = transport.Connection(Server.configure(smtp().url, USER, per_minute=30))
    assert connection.pause() == 0
    connection.send(USER, USER, b"Subject: x\r\n\r\n.\r\n", lambda: None)
    assert connection.pause() == 2
    connection.close()


@pytest.mark.parametrize(
    ("reply", "tries"),
    [
        ("553 5.7.1 <prof@example.edu>: Sender address rejected: not owned by user x", 1),
        ("554 5.7.1 Access denied", 1),
        ("554 5.7.1 Recipient address rejected: Access denied", 6),
    ],
)
def test_a_refused_sender_stops_the_run(graded, smtp, reply, tries):
    server, asked = smtp(), []
    server.on["RCPT"] = lambda to: asked.append(to) or reply
    assert graded.send(server).exit_code == 1 and len(asked) == tries


def test_a_ca_that_a_strict_python_refuses_is_named(graded, smtp, monkeypatch):
    add, create = x509.CertificateBuilder.add_extension, ssl.create_default_context

    def without_key_usage(builder, value, critical):
        return builder if isinstance(value, x509.KeyUsage) else add(builder, value, critical)

    def strict(*arguments):  # as from Python 3.13 on
        context = create(*arguments)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(x509.CertificateBuilder, "add_extension", without_key_usage)
    monkeypatch.setattr(ssl, "create_default_context", strict)
    server = smtp(tls="starttls")
    output = " ".join(graded.send(server, "--ca-file", server.ca_file).output.split())
    assert "key usage" in output and "is badly made" in output and "--ca-file" not in output
