"""The run loop is async code. The blocking API drives it here, while devices wait in place."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

# During a blocking call, the name of its async form.
blocking: ContextVar[str | None] = ContextVar("blocking", default=None)


_LONGEST_TURN = 0.05  # seconds
_last_pause = 0.0


async def give_way() -> None:
    """Let other tasks, and cancellation, in during a long loop that never has to wait for the GPU."""
    global _last_pause
    if not blocking.get() and time.monotonic() - _last_pause > _LONGEST_TURN:
        await asyncio.sleep(0)
        _last_pause = time.monotonic()


async def wait_for(function: Callable[..., T], *arguments: Any) -> T:
    """Call a function that blocks: in place during a blocking call, and otherwise on a thread. Native only."""
    return function(*arguments) if blocking.get() else await asyncio.to_thread(function, *arguments)


def block(coroutine: Coroutine[Any, Any, T], async_form: str) -> T:
    """Run a coroutine to its end without an event loop, so also from inside one."""
    token = blocking.set(async_form)
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    finally:
        blocking.reset(token)
        coroutine.close()
    raise AssertionError("a device suspended during a blocking call")
