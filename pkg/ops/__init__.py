"""Every operator as a function, under its ONNX name: `ops.Conv(x, w, b, strides=[2, 2])`.

Inputs are arrays or Tensors and attributes are keywords. The result is a Tensor that stays on the GPU, or a tuple.
`outputs=` asks for optional outputs, `opset=` for an older version, and `domain=` for another domain's operator.
"""

from typing import Any


def __getattr__(name: str) -> Any:
    from ..execution.eager import function_for  # which runs operators, so it is built on this package

    if not name[0].isupper() or not (function := function_for(name)):
        raise AttributeError(f"there is no operator named {name!r}")
    globals()[name] = function
    return function


def __dir__() -> list[str]:
    from .registry import INTERNAL, operators

    return sorted({name for domain, name in operators() if domain != INTERNAL})
