from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

from onnx_wgsl.browser.launchers import playwright_options
from onnx_wgsl.browser.site import build_site
from onnx_wgsl.browser.tab import Tab, open_tab

PATIENCE = 120_000  # milliseconds


@pytest.fixture(scope="session")
def site(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build_site(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="session")
def working_tab(site: Path) -> Iterator[Callable[[], Tab]]:
    """Pyodide takes seconds to start, so tests share a tab. One that a test loses is replaced for the next."""
    with ExitStack() as stack:
        current = stack.enter_context(open_tab(site))

        def working() -> Tab:
            nonlocal current
            if current.lost:
                stack.close()
                current = stack.enter_context(open_tab(site))
            return current

        yield working


@pytest.fixture
def tab(working_tab: Callable[[], Tab]) -> Tab:
    """Chrome, Chromium or Edge, with the package loaded in a worker."""
    return working_tab()


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    """For tests that drive a page. It lasts for one module, since Playwright holds the thread's event loop."""
    with sync_playwright() as playwright:
        expect.set_options(timeout=PATIENCE)
        yield playwright.chromium.launch(**playwright_options())


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        yield context.new_page()
