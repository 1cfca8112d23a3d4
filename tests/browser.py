"""Fixtures for pages in headless Chromium. A test module takes them with `from browser import chromium, page`."""

import shutil

import pytest


@pytest.fixture(scope="module")
def chromium():
    # Playwright runs an event loop in this thread while it is open, so it is closed with each module.
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A laptop's window. `page.faults` lists its script errors, console errors and dialogs."""
    context = chromium.new_context(viewport={"width": 1280, "height": 720})
    page = context.new_page()
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
    page.on("dialog", lambda dialog: (page.faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    yield page
    context.close()
