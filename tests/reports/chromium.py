"""The Chromium on PATH, driven by Playwright."""

import shutil
from contextlib import contextmanager

from mockdrift._reports.formats import render

EXECUTABLE = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=EXECUTABLE, args=OFFLINE)


def show(page, report, folder):
    file = folder / "report.html"
    file.write_text(render("html", report), encoding="utf-8")
    page.goto(file.as_uri())
    return page
