"""Turns recorded steps into dispatches: fuses them, renders their WGSL and packs their uniforms."""

import re
import struct
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..device.protocol import Shader
from ..dtypes import DType
from ..layout import ceil_div
from ..runtime.faults import FIRST_CODE
from ..runtime.gpu import Gpu
from ..runtime.plan import VERDICT, Dispatch, Kernel
from ..runtime.storage import Storage
from .fusion import Chain, access, fuse
from .linking import link
from .operands import Operand, Place
from .steps import Step, Uniforms
from .templates import load

MAP_THREADS = 64
_DIRECTIVE = re.compile(r"^(?:enable|requires|diagnostic)\b.*\n+", re.MULTILINE)


def lower(gpu: Gpu, steps: Sequence[Step], wanted: Collection[Storage]) -> list[Dispatch]:
    chains = fuse(steps, wanted, gpu.adapter.limits["maxStorageBuffersPerShaderStage"])
    return [_dispatch(chain, FIRST_CODE - at) for at, chain in enumerate(chains)]


def _dispatch(chain: Chain, fault_code: int) -> Dispatch:
    head, final = chain.head, chain.steps[-1].result
    extras = {key: Operand.of(f"in{at}", tensor) for at, (key, tensor) in enumerate(chain.operands.items())}
    reads = [Operand.of(*item) for item in head.reads.items()] if head else []
    writes = [Operand.of(*item) for item in head.writes.items()] if head else []
    places = [Place(*item) for item in head.places.items()] if head else []
    y = Operand.of("y", head.result) if head and head.result is not None else None
    out = None if final is None else Operand.of("out", final)

    # Without a grid of its own, an invocation takes four elements if they load as one or share a word.
    own_grid = head.grid if head else None
    quads = head.quads if head else True
    width = 4 if quads or (out and not own_grid and out.dtype.bits < 32) else 1
    groups, threads = own_grid or (ceil_div(out.layout.size if out else 0, width * MAP_THREADS), MAP_THREADS)

    name, body = "pointwise", ""
    if head:
        template = load(head.template) if isinstance(head.template, str) else head.template
        name = head.template if isinstance(head.template, str) else "custom"
        named = {place.name: place for place in (*reads, *writes, *places)}
        body = template.render(named | {"y": y, "threads": threads, "quads": quads} | dict(head.parameters))
    if out:
        lines, last = _formulas(chain, extras)
        shape = {"width": width, "quads": quads, "own_grid": own_grid, "threads": threads}
        body += load("epilogue").render(shape, y=y, out=out, extras=extras.values(), lines=lines, last=last)
        writes.append(out)
    reads += extras.values()
    bound = [operand for operand in reads if not operand.inline]
    uses = set(re.findall(r"&?\w+", body))
    fault = f"{head.node or name}: {head.fault}" if head and head.fault else None
    source = load("kernel").render(
        body=body, uses=uses, reads=reads, bound=bound, writes=writes, places=places, y=y, threads=threads, fault=fault
    )

    own = {"groups": groups, "fault_code": fault_code}
    offered = [place.uniforms for place in (*reads, *writes, *places, *([y] if y else []))]
    source, uniforms = _with_uniforms(link(source), [own, *offered, head.uniforms if head else {}])
    storages = [operand.tensor.storage for operand in (*bound, *writes)] + ([VERDICT] if fault else [])
    nodes = tuple(dict.fromkeys(step.node for step in chain.steps if step.node))
    size = sum(storage.nbytes for storage in storages)
    shader = Shader(source, len(bound), len(storages) - len(bound))
    return Dispatch(Kernel(name, nodes, groups, size, shader), uniforms, storages, fault)


def _formulas(chain: Chain, extras: dict[Hashable, Operand]) -> tuple[list[str], str]:
    """The chain as WGSL statements on one element, and the name of its last value. The head's value is `v0`."""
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
            as_stored(tensor.storage, tensor.dtype) if tensor.storage in values else extras[access(tensor)].name + "_i"
            for tensor in step.reads.values()
        ]
        values[step.result.storage] = bind(step.formula.format(*arguments)), step.result.dtype
    return lines, f"v{len(lines)}"


@lru_cache(maxsize=1024)
def _uniform_names(source: str) -> list[str]:
    return sorted(set(re.findall(r"\bu\.(\w+)", re.sub("//.*", "", source))))


def _with_uniforms(source: str, offers: Iterable[Uniforms]) -> tuple[str, bytes]:
    """Declare and pack the uniforms that the source reads, out of those on offer."""
    offered: dict[str, Any] = {}
    for uniforms in offers:
        for name, value in uniforms.items():
            if isinstance(value, Sequence):
                offered.update((f"{name}{at}", item) for at, item in enumerate(value))
            else:
                offered[name] = value
    members, words = [], []
    for name in _uniform_names(source):
        is_float = isinstance(offered[name], float | np.floating)
        members.append(f"  {name}: {'f32' if is_float else 'u32'},\n")
        words.append(np.float32(offered[name]).tobytes() if is_float else struct.pack("<I", int(offered[name]) % 2**32))
    directives = "".join(_DIRECTIVE.findall(source))  # WGSL wants these first
    return f"{directives}struct Uniforms {{\n{''.join(members)}}}\n\n{_DIRECTIVE.sub('', source)}", b"".join(words)
