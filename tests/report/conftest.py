import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from report.firefox import started

QUIETLY = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


def program(name):
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs `{name}` on the PATH")
    return path


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIETLY)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with started(program("firefox-esr"), tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page logs an error, or asks for anything but files."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 900}), []
    context.set_default_timeout(15_000)

    def on_request(request):
        if not request.url.startswith(("file:", "blob:", "data:")):
            faults.append(request.url)

    def visit(file):
        page = context.new_page()
        page.on("request", on_request)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(file.as_uri())
        page.frames[-1].wait_for_selector("#shown:not(:empty)", state="attached")
        return page

    yield visit
    context.close()
    assert not faults
