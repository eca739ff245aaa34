"""The browser in which the app is timed and filmed."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright


@contextmanager
def chromium() -> Iterator[Callable[[], Page]]:
    """Gives a function that opens a laptop's window, with nothing cached."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def new_page() -> Page:
            page = browser.new_page(viewport={"width": 1366, "height": 768}, locale="en-GB")
            page.set_default_timeout(300_000)
            return page

        yield new_page
