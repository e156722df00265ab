"""What becomes of a damaged model: a result or an `ow.Error`, and nothing else."""

import asyncio
import traceback
from typing import Any

import onnx_wgsl as ow

from .building import replaced

LARGEST_BUFFER = 4 << 20  # so that mutants which ask for much valid work are refused, and the run stays quick
PATIENCE = 3  # seconds; a valid mutant may loop for ever, and must then stop when it is cancelled
ALLOWED = ("result", "error", "cancelled")


async def _run(source: bytes, feeds: dict[str, Any]) -> None:
    with await ow.InferenceSession.create(source) as session:
        names = [it.name for it in (*session.get_inputs(), *session.get_overridable_initializers())]
        await session.run_async(None, {name: feeds[name] for name in names if name in feeds})


async def outcome(source: bytes, feeds: dict[str, Any]) -> str:
    """One of `ALLOWED`, or else a traceback. An error from the GPU means that we sent it something invalid."""
    try:
        with replaced((await ow.connect()).pool, "largest", LARGEST_BUFFER):
            await asyncio.wait_for(_run(source, feeds), PATIENCE)
    except TimeoutError:
        return "cancelled"
    except Exception as error:
        ours = isinstance(error, ow.Error) and not isinstance(error, ow.DeviceError)
        return "error" if ours else traceback.format_exc()
    return "result"
