"""A real `grader serve` on the toy exercise, and people who use it over HTTP."""

import html
import os
import re
import signal
from contextlib import closing, contextmanager

import httpx
from mailserver import wait_until
from week import WITH_ADDRESSES, Week

from grader.classroom.sign_in import new_link
from grader.record.term import Term

SETTINGS = """# The instructor's own remark.
timezone = "UTC"
rosters = ["roster.csv"]
due.shapes = "2099-10-02"
exercises.shapes.rubric = {Names = 3, Layout = 2}

[site]
instructors = ["prof@example.edu"]
assistants = ["ta@example.edu", "tb@example.edu"]
"""
EXERCISE, STAFF = "/exercises/out", "/staff/exercises/out"


class Site(Week):
    """The term is `folder`, and its one OUT is `out`. The course is a copy in the same folder."""

    process = None

    def prepare(self, *flags, settings=SETTINGS):
        self.write("roster.csv", WITH_ADDRESSES)
        self.write("course.toml", settings)
        self.open(*flags)
        return self

    def open(self, *flags, out="out"):
        return self.run("open", "shapes", "--out", out, "--course", self.course, *flags)

    def start(self, *flags, mail=None, env=None):
        command = ["serve", ".", "--port", "0", "--jobs", "1"]
        command += ["--course", self.course] if self.course else []
        command += ["--smtp", mail.url, "--from", "prof@example.edu"] if mail else []
        with self.log_file.open("wb") as log:
            start = self.cli.__self__.start
            self.process = start(*command, *flags, cwd=self.folder, env=env, output=log)
        wait_until(lambda: "Ctrl-C" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = re.search(r" is at (\S+)/", self.log)[1]
        self.first_link = re.search(r"\S+/sign-in/\S+", self.log)[0]
        return self

    @property
    def log_file(self):
        return self.folder.with_name(f"{self.folder.name}.log")

    @property
    def log(self):
        return self.log_file.read_text(encoding="utf-8")

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process = None

    def stop(self):
        if process := self.process:
            self.process = None
            process.terminate()
            assert process.wait(120) == 0 and "Traceback" not in self.log, self.log

    def record(self):
        return closing(Term(self.folder / "term.sqlite3"))

    def link(self, who):
        with self.record() as term:
            return new_link(term, f"{who}@example.edu")

    def visitor(self, **options):
        return Person(base_url=self.url, **options)

    def person(self, who):
        person = self.visitor()
        assert person.use(self.link(who)).status_code == 200
        return person


class Person(httpx.Client):
    def __init__(self, **options):
        super().__init__(
            follow_redirects=True, timeout=120, verify=False, trust_env=False, **options
        )

    def token(self, page="/sign-in"):
        return fields(self.get(page))["csrf_token"]

    def send(self, *arguments, **named):
        response = super().send(*arguments, **named)
        assert response.status_code != 500, response.url
        return response

    def use(self, link):
        return self.post(link, data=fields(self.get(link)))

    def submit(self, address, /, files=None, **data):
        return self.post(address, data={"csrf_token": self.token()} | data, files=files)

    def agree(self, shown):
        """Press the button on a page that shows a change."""
        assert "Check this change" in shown.text, words(shown)
        return self.post(shown.url, data=fields(shown))

    def go_on(self, response):
        """Agree, if that is asked."""
        return self.agree(response) if "Check this change" in response.text else response

    def read(self, address):
        return words(self.get(address))

    def upload(self, source, name="shapes.py"):
        return self.submit(EXERCISE, files={"files": (name, source)})

    def hand_in(self, source, name="shapes.py"):
        """The page of the receipt, once the attempt has been answered."""
        return self.follow(self.upload(source, name))

    def follow(self, response):
        assert response.status_code == 200, words(response)
        wait_until(lambda: self.get(f"{response.url}/progress").json()["done"])
        return self.get(response.url)

    def marking(self, id):
        """Open the page now, and give a function that saves it later."""
        page = f"{STAFF}/mark/{id}"
        seen = fields(self.get(page))
        return lambda **typed: self.post(page, data=seen | marks(typed))


def marks(typed):
    return {f"mark:{key}" if key.istitle() else key: value for key, value in typed.items()}


def fields(response):
    """The hidden fields of a page's forms."""
    found = re.findall(r'type="hidden" name="([^"]+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in found}


def words(response):
    text = re.sub(r"</?(?:span|b|bdi|a|code|small)\b[^>]*>", "", response.text)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", text)).split())


@contextmanager
def site_in(cli, course, folder):
    site = Site(cli, course, folder)
    try:
        yield site
    finally:
        site.stop()
