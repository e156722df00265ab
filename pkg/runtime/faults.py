"""Errors that only a kernel can see, such as an index out of range. They are raised when a result is read."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..dtypes import Array
from ..errors import InputError
from .pool import Buffer

FIRST_CODE = 0xFFFFFFFF  # dispatch i reports FIRST_CODE - i with `atomicMax`, so the earliest fault wins


class Verdict:
    """One run's word of GPU memory, which is still zero if no kernel objected. All that derives from the run has it."""

    def __init__(self, buffer: Buffer, messages: Sequence[str | None]) -> None:
        self.buffer: Buffer | None = buffer  # until it has been read
        self.message: str | None = None
        self._messages = messages

    def settle(self, word: Array) -> None:
        code = int(word.view(np.uint32)[0])
        self.buffer, self.message = None, self._messages[FIRST_CODE - code] if code else None

    def enforce(self) -> None:
        if self.message:
            raise InputError(self.message)


def outstanding(verdicts: Iterable[Verdict]) -> tuple[Verdict, ...]:
    """Those that are not known to be clean, each once."""
    return tuple(dict.fromkeys(verdict for verdict in verdicts if verdict.buffer or verdict.message))
