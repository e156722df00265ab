"""Every exception that the package raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager

# What Python and NumPy raise when code meets sizes, types or names that it did not expect.
MISFITS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Error(Exception):
    """The base of all onnx-wgsl errors."""


class ModelError(Error):
    """The model cannot be read, or breaks the rules of ONNX."""


class InputError(Error, ValueError):
    """A feed, argument or attribute has the wrong type, shape or value."""


class UnsupportedError(Error):
    """The request is valid ONNX, but this package does not implement it."""


class LimitError(Error):
    """The work is larger than the adapter, or this package, allows."""


class DeviceError(Error):
    """There is no adapter, or the GPU reported a failure."""


class BlockingError(Error):
    """A blocking call was made where only the async form can wait."""


class SoftwareAdapterWarning(UserWarning):
    """The adapter is a CPU that emulates a GPU."""


class TuningWarning(UserWarning):
    """What `tune` stored cannot be used, so the defaults are."""


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Start the message of any of our errors with the name of what caused it."""
    try:
        yield
    except Error as error:
        error.args = (f"{culprit}: {error}",)
        raise


def require(condition: object, message: str) -> None:
    """Refuse an argument unless `condition` holds."""
    if not condition:
        raise InputError(message)
