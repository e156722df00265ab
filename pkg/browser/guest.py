"""The browser's half of a `Tab`: take a job from the host, run it, and trade its result for the next."""

import inspect
import pickle
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

PICKLE_PROTOCOL = 5  # Fixed, since the two sides run different versions of Python.


class Job(NamedTuple):
    name: str
    code: Callable[..., Any] | str
    """The function, or the source that defines it."""
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


async def main() -> None:
    from pyodide.http import pyfetch

    reply = b""
    while True:
        response = await pyfetch("exchange", method="POST", body=reply)
        response.raise_for_status()
        job = await response.bytes()
        reply = await _answer(job) if job else b""


async def _answer(pickled: bytes) -> bytes:
    try:
        job: Job = pickle.loads(pickled)
        function = _define(job.name, job.code) if isinstance(job.code, str) else job.code
        result = function(*job.args, **job.kwargs)
        return pickle.dumps((await result if inspect.isawaitable(result) else result, ""), PICKLE_PROTOCOL)
    except Exception:
        return pickle.dumps((None, traceback.format_exc()), PICKLE_PROTOCOL)


def _define(name: str, source: str) -> Any:
    namespace = {"np": np, "ow": sys.modules[__name__.partition(".")[0]]}
    exec(compile(source, f"<{name}>", "exec"), namespace)
    return namespace[name]


def write_file(path: str, data: bytes) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(data)
