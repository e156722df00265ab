"""The sizes past which work is refused, before anything is allocated for it. `docs/limits.md` lists them."""

from collections.abc import Sequence
from math import prod

from .errors import LimitError

MAX_FILE_BYTES = 2**31 - 1  # of the .onnx file itself, which is all that a protocol buffer can hold
MAX_WEIGHT_BYTES = 64 << 30  # with external data
MAX_NODES = 1_000_000  # with each call of a function replaced by its body
MAX_NESTING = 30  # of subgraphs and function calls together; protobuf parses little more
MAX_RANK = 32
MAX_ELEMENTS = 2**31 - 1  # kernels index with 32 bits
MAX_HOST_ELEMENTS = 2**25  # in float64 arithmetic, sparse tensors, and tables such as Resize's
MAX_ITEMS = 2**16  # in a list of sizes or axes, and in the parts of a split


def check_shape(shape: Sequence[int]) -> None:
    """Sizes of 0 count as 1, since an empty tensor has strides too."""
    if len(shape) > MAX_RANK:
        raise LimitError(f"a tensor of rank {len(shape):,} has more than the limit of {MAX_RANK} axes")
    if prod(filter(None, shape)) > MAX_ELEMENTS:
        raise LimitError(
            f"shape {tuple(shape)} has more than the {MAX_ELEMENTS:,} elements that fit a 32-bit index. "
            "Use a smaller batch or input."
        )


def check_host_size(*sizes: int) -> None:
    """For an array of these sizes that NumPy is about to make."""
    if (size := prod(filter(None, sizes))) > MAX_HOST_ELEMENTS:
        raise LimitError(f"the host would have to work out {size:,} elements, and its limit is {MAX_HOST_ELEMENTS:,}")


def check_items(count: int, what: str) -> None:
    if count > MAX_ITEMS:
        raise LimitError(f"{count:,} {what} are more than the limit of {MAX_ITEMS:,}")
