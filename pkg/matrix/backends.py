"""Find this machine's WebGPU implementations, and run a suite on one.

Each backend lives in another process, so that a driver that crashes costs one case and not the run.
"""

import asyncio
import inspect
import multiprocessing
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from ..browser.launchers import installed_browsers
from ..browser.tab import TabLostError, open_tab
from ..cache import cache_folder
from ..errors import DeviceError, SoftwareAdapterWarning
from ..fixtures import Case, Result, Settings, run_case
from ..fixtures.report import Report, start_report
from ..runtime.gpu import adapters_async

Call: TypeAlias = Callable[..., Any]
"""Runs a function of this package on a backend, with the given arguments."""
Environment: TypeAlias = Mapping[str, str | None]

CRASHES = (BrokenProcessPool, TabLostError)


@dataclass(frozen=True)
class Backend:
    name: str
    open: Callable[[], AbstractContextManager[Call]]

    def run(self, cases: Sequence[Case], settings: Sequence[Settings], on_result: Callable[[Result], None]) -> Report:
        with ExitStack() as stack:
            call = stack.enter_context(self.open())
            try:
                report: Report = call(start_report, settings)
            except CRASHES as error:
                raise DeviceError(f"it did not start: {error}") from error
            for case in cases:
                try:
                    result = call(run_case, case, settings)
                except CRASHES as error:
                    result = Result(case.name, "failed", f"the backend crashed: {error}")
                    stack.close()
                    call = stack.enter_context(self.open())
                report.add(result)
                on_result(result)
        return report


def native_backends() -> list[Backend]:
    """wgpu-py on each adapter of each driver."""
    found: dict[str, Backend] = {}
    for driver in _drivers():
        with _process(driver) as call:
            adapters = call(adapters_async)
        # wgpu lists a GPU again under OpenGL, where its support is only partial.
        for adapter in [each for each in adapters if "GL" not in each.backend] or adapters:
            name = f"{adapter.name} ({adapter.backend})"
            found.setdefault(name, Backend(name, partial(_process, {**driver, "ONNX_WGSL_ADAPTER": name})))
    return list(found.values())


def browser_backends(site: Path) -> list[Backend]:
    """Each installed browser. `site` must be built by the time that one is opened."""

    @contextmanager
    def open_browser(name: str) -> Iterator[Call]:
        with open_tab(site, name) as tab:
            yield tab.call

    return [Backend(name, partial(open_browser, name)) for name in installed_browsers()]


def _drivers() -> list[Environment]:
    """A process sees only the Vulkan drivers that it is told of, so each set of them needs a look of its own."""
    if sys.platform != "linux":
        return [{}]
    fetched = cache_folder().glob("lavapipe/share/vulkan/icd.d/*.json")
    manifests = dict.fromkeys([os.environ.get("VK_ICD_FILENAMES"), *map(str, fetched), None])
    return [{"VK_ICD_FILENAMES": manifest} for manifest in manifests]


@contextmanager
def _process(environment: Environment) -> Iterator[Call]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare, (environment,)) as pool:
        yield lambda function, *args: pool.submit(_invoke, function, *args).result()


def _prepare(environment: Environment) -> None:
    warnings.simplefilter("ignore", SoftwareAdapterWarning)  # The report says so.
    for key, value in environment.items():
        if value is None:
            os.environ.pop(key, None)
        else:
            os.environ[key] = value


def _invoke(function: Callable[..., Any], *args: Any) -> Any:
    result = function(*args)
    return asyncio.run(result) if inspect.iscoroutine(result) else result
