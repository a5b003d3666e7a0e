import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `chromium` on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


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
