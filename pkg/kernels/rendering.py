"""From the description of a kernel to its WGSL and its uniforms."""

import re
import struct
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..device.protocol import Shader
from ..layout import ceil_div
from ..runtime.dispatch import HEADER
from .linking import has_loop, link
from .operands import Operand, Place
from .steps import Uniforms
from .templates import load

if TYPE_CHECKING:
    from jinja2 import Template

MAP_THREADS = 64
_DIRECTIVE = re.compile(r"^(?:enable|requires|diagnostic)\b.*\n+", re.MULTILINE)


class Frozen(dict[str, Any]):
    """Keyword arguments as a cache key. Unlike Python, it tells 1 from 1.0 and True, which render differently."""

    def __init__(self, items: Mapping[str, Any]) -> None:
        super().__init__(items)
        self._key = _key(items)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frozen) and self._key == other._key


def _key(value: Any) -> Hashable:
    if type(value) is int:
        return value
    if isinstance(value, list | tuple):
        return tuple(map(_key, value))
    if isinstance(value, dict):
        return tuple(value), _key([*value.values()])
    return (type(value), value) if isinstance(value, Hashable) and not isinstance(value, float) else repr(value)


class Head(NamedTuple):
    """A `Launch` without its storages."""

    template: "str | Template"
    parameters: Frozen
    uniforms: Frozen
    reads: tuple[Operand, ...]
    writes: tuple[Operand, ...]
    places: tuple[Place, ...]
    y: Operand | None
    quads: bool
    grid: tuple[int, int] | None
    faults: bool


class Recipe(NamedTuple):
    """All that rendering can see. The layers of a network repeat a few of these, and each is rendered once."""

    head: Head | None
    extras: tuple[Operand, ...]  # what the formulas read
    formulas: tuple[str, ...]
    out: Operand | None
    placed: bool  # whether element i goes where the layout of `out` says, or else to position i
    page: int
    sweep: tuple[int, int]


class Rendered(NamedTuple):
    shader: Shader
    groups: int
    uniforms: bytes


@lru_cache(maxsize=4096)
def render(recipe: Recipe) -> Rendered | None:
    """None where the template addresses, without the accessors, a tensor that takes several bindings."""
    head, extras, formulas, out, placed, page, sweep = recipe
    y, own_grid, quads = (head.y, head.grid, head.quads) if head else (None, None, True)
    reads, writes, places = (head.reads, head.writes, head.places) if head else ((), (), ())

    # Without a grid of its own, an invocation takes four elements if they load as one or share a word.
    width = 4 if quads or (out and not own_grid and out.dtype.bits < 32) else 1
    threads = own_grid[1] if own_grid else min(sweep[0], MAP_THREADS) if head else sweep[0]
    common = {"y": y, "threads": threads, "quads": quads}

    body = ""
    if head:
        template = load(head.template) if isinstance(head.template, str) else head.template
        body = template.render({place.name: place for place in (*reads, *writes, *places)} | common | head.parameters)
        if any(it.pages > 1 and re.search(rf"\b{it.name}\[", body) for it in (*reads, *writes)):
            return None
    turns = 1 if has_loop(body) else sweep[1]  # Mesa 22 counts all of an invocation's loops together
    groups = own_grid[0] if own_grid else ceil_div(out.layout.size if out else 0, width * turns * threads)
    if out:
        division = {"width": width, "turns": turns, "own_grid": own_grid}
        body += load("epilogue").render(common | division, out=out, placed=placed, extras=extras, lines=formulas)
    reads, writes, faults = (*reads, *extras), (*writes, *filter(None, [out])), bool(head and head.faults)
    bindings = list(accumulate((operand.pages for operand in (*reads, *writes)), initial=1))
    uses = set(re.findall(r"&?\w+", body))
    source = load("kernel").render(
        common,
        body=body,
        uses=uses,
        reads=reads,
        writes=writes,
        places=places,
        bindings=bindings,
        page=page,
        fault=faults,
    )

    offered = [place.uniforms for place in (*reads, *writes, *places, *filter(None, [y]))]
    source, uniforms = _with_uniforms(link(source), [{"groups": groups}, *offered, head.uniforms if head else {}])
    read_only = bindings[len(reads)] - 1
    return Rendered(Shader(source, read_only, bindings[-1] - 1 - read_only + faults), groups, uniforms)


@lru_cache(maxsize=1024)
def _uniform_names(source: str) -> list[str]:
    return sorted(set(re.findall(r"\bu\.(\w+)", re.sub("//.*", "", source))) - set(HEADER))


def _with_uniforms(source: str, offers: Iterable[Uniforms]) -> tuple[str, bytes]:
    """Declare and pack the uniforms that the source reads, out of those on offer."""
    offered: dict[str, Any] = {}
    for uniforms in offers:
        for name, value in uniforms.items():
            if isinstance(value, Sequence):
                offered.update((f"{name}{at}", item) for at, item in enumerate(value))
            else:
                offered[name] = value
    members, words = [f"  {name}: u32,\n" for name in HEADER], []
    for name in _uniform_names(source):
        is_float = isinstance(offered[name], float | np.floating)
        members.append(f"  {name}: {'f32' if is_float else 'u32'},\n")
        words.append(np.float32(offered[name]).tobytes() if is_float else struct.pack("<I", int(offered[name]) % 2**32))
    directives = "".join(_DIRECTIVE.findall(source))  # WGSL wants these first
    return f"{directives}struct Uniforms {{\n{''.join(members)}}}\n\n{_DIRECTIVE.sub('', source)}", b"".join(words)
