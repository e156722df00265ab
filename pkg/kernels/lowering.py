"""Turns recorded steps into dispatches."""

from collections.abc import Collection, Hashable, Mapping, Sequence

from ..dtypes import DType
from ..errors import LimitError
from ..runtime.dispatch import VERDICT, Dispatch, Kernel
from ..runtime.gpu import Gpu
from ..runtime.storage import Storage
from ..tensor import Tensor
from .fusion import Chain, access, fuse
from .operands import Operand, Place, is_inline
from .placing import place
from .rendering import Frozen, Head, Recipe, render
from .steps import Launch, Step

ACCESS_WORK = 8  # multiply-adds that take as long as one element's load or store


def lower(gpu: Gpu, steps: Sequence[Step], wanted: Collection[Storage]) -> list[Dispatch]:
    return [_dispatch(gpu, chain) for chain in fuse(place(steps, wanted), wanted, gpu)]


def _described(gpu: Gpu, tensors: Mapping[str, Tensor]) -> tuple[Operand, ...]:
    return tuple(Operand.of(name, tensor, gpu) for name, tensor in tensors.items())


def _head(gpu: Gpu, step: Launch) -> Head:
    return Head(
        template=step.template,
        parameters=Frozen(step.parameters),
        uniforms=Frozen(step.uniforms),
        reads=_described(gpu, step.reads),
        writes=_described(gpu, step.writes),
        places=tuple(Place(*item) for item in step.places.items()),
        y=None if step.result is None else Operand.of("y", step.result, gpu),
        quads=step.quads,
        grid=step.grid,
        faults=bool(step.fault),
    )


def _dispatch(gpu: Gpu, chain: Chain) -> Dispatch:
    step, final = chain.head, chain.steps[-1].result
    name = "pointwise" if step is None else step.template if isinstance(step.template, str) else "custom"
    nodes = tuple(dict.fromkeys(it.node for it in chain.steps if it.node))
    operands = chain.operands
    names = {key: f"in{at}" for at, key in enumerate(operands)}
    extras = dict(zip(names.values(), operands.values(), strict=True))

    head = None if step is None else _head(gpu, step)
    destination = chain.maps[-1].destination if chain.maps else None
    out = None if final is None else Operand.of("out", final.viewed(destination or final.layout), gpu)
    reads = [it.storage for it in (*(step.reads.values() if step else ()), *extras.values()) if not is_inline(it)]
    writes = [it.storage for it in (*(step.writes.values() if step else ()), final) if it is not None]
    owner = f"{', '.join(nodes) or name}: "
    largest = max(storage.nbytes for storage in (*reads, *writes))
    gpu.pool.check_size(largest, owner)
    formulas, placed = _formulas(chain, names), bool(destination)
    rendered = render(Recipe(head, _described(gpu, extras), formulas, out, placed, gpu.page, gpu.schedule.sweep))
    if rendered is None or rendered.shader.reads + rendered.shader.writes > gpu.most_bindings:
        raise LimitError(
            f"{owner}its tensors, the largest of {largest:,} bytes, do not fit this adapter's {gpu.most_bindings} "
            f"bindings of {gpu.page:,} bytes each. Use a smaller batch or input."
        )
    touched = [*extras.values(), *(step.reads.values() if step else ()), *chain.steps[-1].outputs]
    work = max(ACCESS_WORK * sum(tensor.size for tensor in touched if not is_inline(tensor)), step.work if step else 0)
    bound = sum(it.nbytes for it in (*reads, *writes))
    kernel = Kernel(name, nodes, rendered.groups, bound, work, rendered.shader, step.work if step else 0)
    fault = f"{step.node or name}: {step.fault}" if step and step.fault else None
    return Dispatch(kernel, rendered.uniforms, reads, writes + ([VERDICT] if fault else []), fault)


def _formulas(chain: Chain, names: Mapping[Hashable, str]) -> tuple[str, ...]:
    """The chain as WGSL statements on one element, which define v1, v2 and so on. The head's value is v0."""
    values: dict[Storage, tuple[str, DType]] = {}
    if chain.head and chain.head.result is not None:
        values[chain.head.result.storage] = "v0", chain.head.result.dtype
    lines: list[str] = []

    def bind(expression: str) -> str:
        lines.append(f"let v{len(lines) + 1} = {expression};")
        return f"v{len(lines)}"

    def as_stored(storage: Storage, dtype: DType) -> str:
        """What a load would give after a store, so that fusing changes no result."""
        value, made = values[storage]
        if made is dtype and (dtype.bits >= 32 or dtype.kind == "bool"):
            return value
        return bind(f"decode_{dtype}(encode_{made}({value}))")

    for step in chain.maps:
        arguments = [
            as_stored(tensor.storage, tensor.dtype) if tensor.storage in values else names[access(tensor)] + "_i"
            for tensor in step.reads.values()
        ]
        values[step.result.storage] = bind(step.formula.format(*arguments)), step.result.dtype
    return tuple(lines)
