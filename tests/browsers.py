"""Headless Chromium. A test module imports both fixtures, `browser` and `visit`."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support import unavailable

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        unavailable("neither chromium nor google-chrome is on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a site. A script error, dialog, breach of policy or request elsewhere fails."""
    faults, pages = [], []

    def open_page(site, **options):
        page = browser.new_page(**options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda r: r.url.startswith(site.url) or faults.append(r.url))
        pages.append(page)
        page.goto(site.url)
        expect(page.locator("#state")).not_to_have_text("Connecting")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults
