"""Which function implements which operator."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, TypeVar

MICROSOFT = "com.microsoft"
INTERNAL = "onnx_wgsl"  # operators that only sessions and passes write

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operator:
    function: Callable[..., Any]

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

    @cached_property
    def is_async(self) -> bool:
        return inspect.iscoroutinefunction(self.function)


_operators: dict[tuple[str, str], Operator] = {}


def operator(name: str | None = None, *, domain: str = "") -> Callable[[F], F]:
    """Register a function as the operator `name`, by default the function's own.

    The function takes the inputs by position, with None for an absent one, and the attributes by keyword. It returns
    a value, or a tuple of them. It is called once for each set of input shapes, and only records work.

    - An attribute with the name of a positional parameter arrives as a tensor. That serves the opsets from before
      an attribute became an input.
    - A keyword `opset` receives the version of the operator, and `outputs` the number that the node wants.
    - A keyword `run` receives a uint32 tensor that counts the runs, from which random operators draw fresh numbers.
    - An `async` function is called in every run instead, and may await values and subgraphs.
    """

    def register(function: F) -> F:
        table = _operators if function.__module__.startswith(f"{__package__}.") else operators()  # users' come last
        table[domain, name or function.__name__] = Operator(function)
        return function

    return register


@cache
def _import_families() -> None:
    package = import_module(__package__)
    for module in iter_modules(package.__path__):
        import_module(f".{module.name}", __package__)


def operators() -> dict[tuple[str, str], Operator]:
    """Every operator, by domain and name."""
    _import_families()
    return _operators
