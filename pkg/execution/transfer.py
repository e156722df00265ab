"""Reading tensors back to the host."""

from collections.abc import Sequence

from ..dtypes import Array
from ..runtime.faults import Verdict, outstanding
from ..runtime.gpu import Gpu, connect, lock
from ..runtime.pool import Buffer
from ..tensor import Tensor, Value, tensors_in
from .recording import compute


async def fetch(gpu: Gpu, buffers: list[Buffer], sizes: list[int], verdicts: Sequence[Verdict]) -> list[Array]:
    """The start of each buffer, after one wait for them all. It raises what a kernel has objected to."""
    if not verdicts:
        return await gpu.read(buffers, sizes) if buffers else []
    with lock:
        words = {verdict: verdict.buffer for verdict in verdicts if verdict.buffer}
    fetched = await fetch(gpu, [*words.values(), *buffers], [4] * len(words) + sizes, ())
    for (verdict, word), data in zip(words.items(), fetched, strict=False):
        with lock:  # another thread may be reading the same verdict
            if verdict.buffer:
                verdict.settle(data)
                gpu.pool.give_back(word)
    for verdict in verdicts:
        verdict.enforce()
    return fetched[len(words) :]


async def read(gpu: Gpu, tensors: Sequence[Tensor]) -> list[Array]:
    """New arrays with the values of computed, `exported` tensors."""
    at_hand = [tensor.on_host() if tensor.size else tensor.known for tensor in tensors]
    remote = [tensor for tensor, array in zip(tensors, at_hand, strict=True) if array is None]
    with lock:
        buffers, sizes = [tensor.storage.on(gpu) for tensor in remote], [tensor.nbytes for tensor in remote]
        verdicts = outstanding([verdict for tensor in tensors for verdict in tensor.storage.verdicts])
    fetched = iter(await fetch(gpu, buffers, sizes, verdicts))
    return [
        next(fetched).view(tensor.dtype.numpy).reshape(tensor.shape) if array is None else array.copy()
        for tensor, array in zip(tensors, at_hand, strict=True)
    ]


def detach(gpu: Gpu, results: Sequence[Value]) -> None:
    """Start the queued work, and upload results that are only views of arrays that the caller may go on to change."""
    with lock:
        for tensor in tensors_in(results):
            if not tensor.storage.constant:
                tensor.storage.on(gpu)
        gpu.queue.start()


async def to_numpy(tensor: Tensor) -> Array:
    gpu = tensor.storage.gpu or await connect()
    await compute(gpu, [tensor])  # on its own, so that a second read does not compute it again
    if (exported := tensor.exported()) is not tensor:
        await compute(gpu, [exported])
    return (await read(gpu, [exported]))[0]
