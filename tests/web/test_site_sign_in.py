"""Links, sessions, single sign-on, and starting the site."""

import re
import socket

from mailserver import smtp, text_of, wait_until  # noqa: F401
from serving import SETTINGS, fields, words


def test_a_link_works_once_and_outlasts_a_scanner(site, smtp):
    mail = smtp()
    ann = site.prepare().start(mail=mail).visitor()
    unknown = ann.submit("/sign-in", address="nobody@example.edu")
    known = ann.submit("/sign-in", address=" ANN@example.edu")
    assert words(unknown).replace("nobody", "ANN") == words(known) and known.status_code == 200
    wait_until(lambda: mail.recipients)
    assert mail.recipients == ["ann@example.edu"]
    link = re.search(r"http\S+", text_of(mail.messages[0]))[0]

    scanner = site.visitor()
    scanner.head(link)
    form = fields(page := scanner.get(link))
    assert "Ann" not in page.text and scanner.get("/").url.path == "/sign-in"
    assert "Ann Able" in words(ann.use(link))
    assert scanner.post(link, data=form).status_code == scanner.get(link).status_code == 410
    assert link.rpartition("/")[2].encode() not in (site.folder / "term.sqlite3").read_bytes()

    stolen = site.visitor(cookies=dict(ann.cookies))
    assert "Ann Able" in stolen.read("/") and "signed out" in words(ann.submit("/sign-out"))
    assert stolen.get("/").url.path == "/sign-in"

    link, cy = site.link("ann"), site.person("cy")
    with site.record() as record:
        record.execute("UPDATE tokens SET expires = expires - 3601")
    assert ann.get(link).status_code == 410 and "Cy Cee" in cy.read("/")


def test_the_form_is_limited_alike_for_all(site, smtp):
    visitor = site.prepare().start(mail=smtp()).visitor()

    def ask(who):
        return visitor.submit("/sign-in", address=f"{who}@example.edu").status_code

    assert [ask("ann") for _ in range(5)] == [ask("zed") for _ in range(5)] == [200] * 4 + [429]
    assert [ask(f"guess{number}") for number in range(31)] == [200] * 30 + [429]
    visitor.headers["X-Forwarded-For"] = "192.0.2.1"  # another client of the proxy
    assert ask("cy") == 200
    assert "whole email address" in words(visitor.submit("/sign-in", address="a@b\r\nBcc: c@d"))


def test_whoever_leaves_the_class_or_the_staff_is_signed_out(site):
    site.prepare().start()
    cy, ta = site.person("cy"), site.person("ta")
    site.write(
        "roster.csv", re.sub(r"003.*\n", "004,Di,di,di@example.edu,A\n", site.read("roster.csv"))
    )
    site.write("course.toml", SETTINGS.replace('"ta@example.edu", ', ""))
    wait_until(lambda: cy.get("/").url.path == ta.get("/").url.path == "/sign-in")
    di = site.visitor()
    di.use(site.run("link", ".", "di@example.edu").strip())
    wait_until(lambda: "Shapes" in di.read("/"))
    assert "not the address of one person" in site.run("link", ".", "cy@example.edu", code=2)


def test_single_sign_on(site):
    settings = SETTINGS + 'user_header = "X-Remote-User"\n'
    site.prepare(settings=settings).start(env={"GRADER_PROXY_SECRET": "s3"})

    def home(login, secret="s3"):
        return site.visitor(headers={"X-Remote-User": login, "X-Proxy-Secret": secret}).read("/")

    assert all("Ann Able" in home(login) for login in ("ann", "001", "Ann@example.edu"))
    assert "Settings" in home("prof@example.edu") and "not in this class" in home("zed")
    assert "Ann" not in home("ann", "guess") and "Shapes" not in home("")
    site.write("course.toml", settings + 'proxies = ["192.0.2.1"]\n')
    wait_until(lambda: "Ann" not in home("ann"))


def test_behind_a_tls_proxy_with_a_path(site):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    site.prepare().start("--port", str(port), "--url", "https://cs.example.edu/py/")
    assert site.first_link.startswith("https://cs.example.edu/py/sign-in/")
    link = site.first_link.replace("https://cs.example.edu", f"http://127.0.0.1:{port}")
    page = site.visitor().get(link, headers={"Host": "cs.example.edu"})
    assert "Secure" in page.headers["set-cookie"] and "Path=/py" in page.headers["set-cookie"]
    assert {address[:4] for address in re.findall(r'(?:href|src)="(/[^"]*)', page.text)} == {"/py/"}


def test_what_the_site_refuses_to_start_with(site):
    assert "never grades without a sandbox" in site.run("serve", ".", "--no-sandbox", code=2)
    assert "this computer only" in site.run("serve", "new", "--demo", "--host", "0.0.0.0", code=2)
    assert "something else than" in site.run("serve", ".", "--demo", "--port", 0, code=2)
    port = site.prepare().start().visitor().base_url.port
    assert "--port N" in site.run("serve", "new", "--port", port, code=2)
    assert "serving" in site.run("serve", ".", "--port", 0, code=2)
    assert not (site.folder / "new").exists()


def test_a_header_that_a_visitor_could_send_is_refused(site):
    site.prepare(settings=SETTINGS + 'user_header = "REMOTE_USER"\n')
    secret = {"GRADER_PROXY_SECRET": "s3"}
    assert "Use X-Remote-User" in site.run("serve", ".", "--port", 0, code=2, env=secret)
    site.write("course.toml", with_header := SETTINGS + 'user_header = "X-Remote-User"\n')
    assert "GRADER_PROXY_SECRET" in site.run("serve", ".", "--port", 0, code=2)
    site.write("course.toml", SETTINGS)
    prof = site.start().person("prof")
    site.write("course.toml", with_header + 'title = "Edited"\n')
    wait_until(lambda: "Edited" in prof.read("/"))
    visitor = site.visitor(headers={"X-Remote-User": "prof@example.edu"})
    assert visitor.get("/staff/").url.path == "/sign-in"
