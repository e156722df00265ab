"""Call Python in a browser as if it were local.

async def relu(x):
    return await ow.ops.Relu(x).numpy_async()

with open_tab(build_site(folder)) as tab:
    y = tab.call(relu, x)
"""

import inspect
import pickle
import queue
import textwrap
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, overload
from urllib.parse import quote

from ..errors import Error
from .guest import PICKLE_PROTOCOL, Job, write_file
from .launchers import hold_page
from .server import serve

T = TypeVar("T")

POLL_SECONDS = 20  # Browsers give up on a request that stays unanswered for some minutes.


class RemoteError(Error):
    """The called function raised. The message is its traceback."""


class TabLostError(Error):
    """The page crashed, hung, or never started. The tab is of no further use."""


class Tab:
    """A page whose worker asks the host for one job after another. Made by `open_tab`."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self.url = ""
        self.lost = ""
        """Why the tab no longer works, once it does not."""
        self._files = dict(files)
        self._jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    @overload
    def call(self, function: Callable[..., Awaitable[T]], *args: Any, timeout: float = ..., **kwargs: Any) -> T: ...
    @overload
    def call(self, function: Callable[..., T], *args: Any, timeout: float = ..., **kwargs: Any) -> T: ...
    def call(self, function: Callable[..., Any], *args: Any, timeout: float = 600, **kwargs: Any) -> Any:
        """Run a plain or async function in the page's worker. Arguments and the result travel by pickle.

        A function of this package is imported there. Any other travels as source, so it sees none of its module's
        globals: it has `np` and `ow`, and imports the rest itself.
        """
        if not self.lost:
            is_ours = function.__module__.partition(".")[0] == __name__.partition(".")[0]
            code = function if is_ours else textwrap.dedent(inspect.getsource(function))
            self._jobs.put(pickle.dumps(Job(function.__name__, code, args, kwargs), PICKLE_PROTOCOL))
            try:
                reply = self._replies.get(timeout=timeout)
            except queue.Empty:
                self._lose(f"{function.__name__} gave no answer in {timeout} s")
        if self.lost:
            raise TabLostError(self.lost)
        result, traceback = pickle.loads(reply)
        if traceback:
            raise RemoteError(traceback)
        return result

    def write(self, path: str, data: bytes) -> None:
        """Put a file in Pyodide's file system."""
        self.call(write_file, path, data)

    def publish(self, path: Path, name: str | None = None) -> str:
        """Serve a file or a folder of the host's beside the page, and return its URL."""
        self._files[name or path.name] = path
        return self.url + quote(name or path.name)

    def _exchange(self, reply: bytes) -> bytes:
        if reply:
            self._replies.put(reply)
        try:
            return self._jobs.get(timeout=POLL_SECONDS)
        except queue.Empty:
            return b""

    def _fail(self, reason: bytes) -> bytes:
        self._lose(reason.decode())
        return b""

    def _lose(self, reason: str) -> None:
        self.lost = self.lost or reason
        self._replies.put(b"")  # Wakes a call that is waiting.


@contextmanager
def open_tab(
    site: Path,
    browser: str | None = None,
    *,
    files: Mapping[str, Path] = {},
    environment: Mapping[str, str] = {},
) -> Iterator[Tab]:
    """Open a site from `build_site` in a browser: by default the first installed of Chrome, Chromium and Edge.

    `files` add to the site's own or replace them. `environment` adds to the browser's variables.
    """
    tab, stop = Tab(files), threading.Event()

    def hold() -> None:
        try:
            hold_page(browser, f"{tab.url}tab.html", environment, stop)
        except Exception as error:  # It reaches the caller through `Tab.call`.
            tab._lose(str(error))

    with serve(site, tab._files, {"exchange": tab._exchange, "fail": tab._fail}) as tab.url:
        # A thread of its own keeps Playwright's event loop apart from any that the caller runs.
        holder = threading.Thread(target=hold, daemon=True)
        holder.start()
        try:
            yield tab
        finally:
            stop.set()
            holder.join()
