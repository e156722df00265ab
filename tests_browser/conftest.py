from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from onnx_wgsl.browser.site import build_site
from onnx_wgsl.browser.tab import Tab, open_tab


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
