"""A person at a real browser."""

import re
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from mailserver import text_of, wait_until
from playwright.sync_api import expect

expect.set_options(timeout=120_000)


class Browser:
    def __init__(self, page, site, *other_sites):
        allowed = (site.url, *other_sites)
        self.page, self.site, self.faults = page, site, []
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("console", lambda m: "Security Policy" in m.text and self.faults.append(m.text))
        page.on("request", lambda r: r.url.startswith(allowed) or self.faults.append(r.url))

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def go(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def fill(self, label, text):
        self.page.get_by_label(label).first.fill(text)

    def choose(self, label, path):
        self.page.get_by_label(label).first.set_input_files(path)

    def download(self, name):
        with self.page.expect_download() as download:
            self.go(name)
        return Path(download.value.path()).read_bytes()

    def sees(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def looks_at(self, text):
        """The page has the text, passes the accessibility rules, and fits a phone."""
        self.sees(text)
        self.page.wait_for_load_state()
        self.page.set_viewport_size({"width": 360, "height": 700})
        options = {"resultTypes": ["violations"], "iframes": False, "preload": False}
        found = Axe().run(self.page, options=options).response["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in found] == [], text
        assert self.page.evaluate("document.documentElement.scrollWidth") <= 360, text
        self.page.set_viewport_size({"width": 1200, "height": 800})
        assert self.faults == []

    def sign_in(self, who, mail):
        self.page.context.clear_cookies()
        self.page.goto(self.site.url)
        address = f"{who}@example.edu"
        before = len(mail.to(address))
        self.fill("Email address", address)
        self.page.keyboard.press("Enter")
        self.sees("Look in your mail")
        wait_until(lambda: len(mail.to(address)) > before)
        self.page.goto(re.search(r"http\S+", text_of(mail.to(address)[-1]))[0])
        self.press("Sign in")
        self.sees("Sign out")
