"""How tensors and sessions show themselves. Only a notebook reads values from the GPU, and only where it can wait."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from .errors import BlockingError, Error
from .model.graph import ValueInfo
from .tensor import Tensor

if TYPE_CHECKING:
    from .session import InferenceSession

MOST_BYTES_READ = 4 << 20
MOST_LISTED = 8  # inputs or outputs in one line; a decoder has dozens


def tensor_with_values(tensor: Tensor) -> str:
    if tensor.nbytes > MOST_BYTES_READ:
        return repr(tensor)
    try:
        return f"{tensor!r}\n{np.array2string(tensor.numpy(), threshold=100)}"
    except BlockingError:
        return f"{tensor!r}\nRead its values with `await tensor.numpy_async()`."
    except Error as error:
        return f"{tensor!r}\nIts values cannot be read: {error}"


def type_of(declared: ValueInfo) -> str:
    """Such as "float32[batch, 3]"."""
    element = declared.dtype if declared.dtype and declared.type.startswith("tensor(") else declared.type
    sizes = ", ".join("?" if size is None else str(size) for size in declared.shape)
    return f"{element}[{sizes}]" if declared.ranked else str(element)


def _parameters(values: Iterable[ValueInfo]) -> str:
    listed = [f"{it.name}: {type_of(it)}" for it in values]
    rest = [f"and {len(listed) - MOST_LISTED} more"] if len(listed) > MOST_LISTED else []
    return ", ".join(listed[:MOST_LISTED] + rest)


def session_line(session: "InferenceSession") -> str:
    return f"<InferenceSession ({_parameters(session.get_inputs())}) -> ({_parameters(session.get_outputs())})>"


def session_table(session: "InferenceSession") -> str:
    sides = {"Input": session.get_inputs(), "Output": session.get_outputs()}
    cells = ((side, it.name, type_of(it)) for side, values in sides.items() for it in values)
    rows = ("".join(f'<td style="text-align: left">{escape(cell)}</td>' for cell in row) for row in cells)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<b>InferenceSession</b> on {escape(session.gpu.adapter.name)}<table style="margin-left: 0">{body}</table>'
