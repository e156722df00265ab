"""Recording a template.

A template gets its keyword parameters, and a description of each tensor under that tensor's name. In WGSL it can
call the accessors of `tensors.wgsl.jinja` and any function of `library/`; what it does not call is left out.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..dtypes import DType
from ..layout import Layout
from ..tensor import Tensor, empty
from .steps import Launch, Move, Uniforms

if TYPE_CHECKING:
    from jinja2 import Template


def _present(tensors: Mapping[str, Tensor | None] | None) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in (tensors or {}).items() if tensor is not None}


def launch(
    template: "str | Template",
    *,
    groups: int,
    threads: int,
    reads: Mapping[str, Tensor | None] | None = None,
    result: Tensor | None = None,
    writes: Mapping[str, Tensor | None] | None = None,
    quads: bool = False,
    uniforms: Uniforms | None = None,
    places: Mapping[str, Layout] | None = None,
    fault: str | None = None,
    work: int = 0,
    moves: Sequence[Move] = (),
    **parameters: Any,
) -> None:
    """Record a template that defines `fn run(group: u32, lane: u32)`.

    Args:
        template: A file name in `wgsl_templates` without its ending, or the result of `template_from`.
        groups: The number of workgroups, which may be any.
        threads: The invocations in each.
        reads: Tensors by name. One that is None is undefined in the template.
        result: An `empty` tensor, named `y`, of which the template stores every position once with `store(i, value)`.
            Pointwise work that follows is fused into that function.
        writes: Tensors by name that the template writes as it likes. They come from `empty` or `copy`, and nothing
            has read them yet. Several launches may write one tensor.
        quads: Whether the template calls `store4(i, values)`, with i a multiple of 4, in place of `store`.
        uniforms: Values that the template reads as `u.name`, and that can change without a new shader.
        places: Layouts by name. `name_place(i)` is the position of element i.
        fault: The error that reading any result raises if the template has called `fail()`, as `checked_index` does.
        work: Its multiply-adds, if they are many more than its elements. Long work is submitted in pieces.
        moves: The copies that it comes to, if it only copies. The kernels before it may then do those instead.
        parameters: Jinja variables.
    """
    Launch(
        template=template,
        grid=(groups, threads),
        reads=_present(reads),
        result=result,
        writes=_present(writes),
        quads=quads,
        uniforms=uniforms or {},
        places=places or {},
        fault=fault,
        work=work,
        moves=moves,
        parameters=parameters,
    ).record()


def generate(
    template: "str | Template",
    shape: Sequence[int],
    dtype: DType,
    *,
    order: Sequence[int] | None = None,
    reads: Mapping[str, Tensor | None] | None = None,
    quads: bool = False,
    uniforms: Uniforms | None = None,
    places: Mapping[str, Layout] | None = None,
    fault: str | None = None,
    work: int = 0,
    moves: Sequence[Move] = (),
    **parameters: Any,
) -> Tensor:
    """A tensor `y` whose value at position i is the template's `fn element(i: u32)`.

    With `quads`, the template defines `fn quad(i: u32)` for positions i to i + 3 instead. `order` lists the axes
    from outermost to innermost, and `y_coords(i)` follows it. The other arguments are those of `launch`.
    """
    result = empty(shape, dtype, order)
    Launch(
        template=template,
        grid=None,
        reads=_present(reads),
        result=result,
        quads=quads,
        uniforms=uniforms or {},
        places=places or {},
        fault=fault,
        work=work,
        moves=moves,
        parameters=parameters,
    ).record()
    return result
