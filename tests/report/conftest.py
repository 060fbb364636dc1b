import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser):
    """Open a report offline. It must fetch nothing, log nothing, and show all of its images."""
    tabs, events = [], []

    def open_report(path, **settings):
        tab = browser.new_page(offline=True, **settings)
        tabs.append(tab)
        tab.on("request", lambda request: request.url == path.as_uri() or events.append(request))
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda what: events.append(what))
        tab.goto(path.as_uri())
        if settings.get("java_script_enabled", True):
            assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            for box in tab.get_by_role("searchbox", include_hidden=True).all():
                box.wait_for()
        return tab

    yield open_report
    for tab in tabs:
        tab.close()
    assert not events
