"""A pointwise function of tensors as WGSL text, for templates that apply it in the middle of their work."""

from collections.abc import Callable

from ..dtypes import float32
from ..layout import Layout
from ..runtime.storage import Storage
from ..tensor import Tensor
from .steps import Map, pending_steps


def inline(function: Callable[[Tensor], Tensor]) -> str:
    """The statements of a WGSL function of `x: f32`. `function` may combine its argument with scalar constants."""
    x = Tensor.of(Storage(4), float32, Layout.dense(()))
    y = function(x)
    values = {x.storage: ("x", x.dtype)}

    def spelled(tensor: Tensor) -> str:
        if tensor.storage not in values:
            return f"decode_{tensor.dtype}({int(tensor.raw.value()):#x}u)"
        name, made = values[tensor.storage]
        return name if made is tensor.dtype else f"decode_{tensor.dtype}(encode_{made}({name}))"

    lines = []
    for at, step in enumerate(pending_steps([y.storage], constant=True)[0]):
        assert isinstance(step, Map)
        lines.append(f"let v{at} = {step.formula.format(*map(spelled, step.reads.values()))};")
        values[step.result.storage] = f"v{at}", step.result.dtype
    return "\n".join([*lines, f"return {spelled(y)};"])
