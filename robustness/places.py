"""Where this package's functions run: in a process of their own, so that a crash or a hang is seen, or in a tab."""

import asyncio
import faulthandler
import inspect
import multiprocessing
import pickle
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx_wgsl as ow
from onnx_wgsl.browser.guest import PICKLE_PROTOCOL
from onnx_wgsl.browser.tab import Tab

from . import bad_input, fuzzing, lifetime, limits, mutation

Call = Callable[..., Any]  # takes a function, its arguments, and the seconds after which it counts as hung

CHECKS = {
    name.removeprefix("check_"): function
    for module in (bad_input, limits, lifetime)
    for name, function in vars(module).items()
    if name.startswith("check_")
}
HUNG = 60  # seconds, for one mutant
MOST_MEMORY = 4 << 30  # so that a missing check fails, and does not take the machine's memory


def _prepare() -> None:
    warnings.simplefilter("ignore", ow.SoftwareAdapterWarning)
    faulthandler.enable()
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))


def _invoke(function: Callable[..., Any], arguments: Any, timeout: float) -> Any:
    faulthandler.dump_traceback_later(timeout, exit=True)
    try:
        result = function(*arguments)
        return asyncio.run(result) if inspect.iscoroutine(result) else result
    finally:
        faulthandler.cancel_dump_traceback_later()
        ow.configure()


@contextmanager
def in_process() -> Iterator[Call]:
    """A process that dies is replaced for the next call."""
    pools: list[ProcessPoolExecutor] = []

    def call(function: Callable[..., Any], *arguments: Any, timeout: float = 600) -> Any:
        if not pools:
            pools.append(ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare))
        try:
            return pools[0].submit(_invoke, function, arguments, timeout).result()
        except BrokenProcessPool:
            pools.pop().shutdown()
            raise

    try:
        yield call
    finally:
        for pool in pools:
            pool.shutdown()


async def _invoke_in_tab(job: bytes) -> Any:
    import pickle
    import sys

    sys.path += {"/checks"} - set(sys.path)
    function, arguments = pickle.loads(job)
    try:
        return await function(*arguments)
    finally:
        ow.configure()


def in_tab(tab: Tab) -> Call:
    for path in Path(__file__).parent.glob("*.py"):
        tab.write(f"/checks/{__package__}/{path.name}", path.read_bytes())
    return lambda function, *arguments, timeout=600: tab.call(
        _invoke_in_tab, pickle.dumps((function, arguments), PICKLE_PROTOCOL), timeout=timeout
    )


def fuzz(call: Call, native: Call, models: Iterable[int], fixtures: Iterable[int]) -> tuple[Counter[str], list[str]]:
    """Run the mutants with these numbers. Gives the count of each outcome, and a report of each that is not allowed.

    Fixture files are read by `native`, since reading them takes `onnx`.
    """
    counts: Counter[str] = Counter()
    failures = []

    def attempt(place: Call, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return place(function, *arguments, timeout=HUNG)
        except BrokenProcessPool:
            return "the process crashed or hung"

    def judge(name: str, mutants: list[mutation.Mutant] | str) -> None:
        for outcome in (
            [mutants] if isinstance(mutants, str) else [attempt(call, fuzzing.outcome, *it) for it in mutants]
        ):
            counts[outcome if outcome in fuzzing.ALLOWED else "failure"] += 1
            if outcome not in fuzzing.ALLOWED:
                failures.append(f"{name}: {outcome}")

    for number in models:
        judge(f"model {number}", [mutation.model_mutant(number)])
    for number in fixtures:
        judge(f"fixture {number}", attempt(native, mutation.fixture_mutant, number))
    return counts, failures
