"""Lets what `tune` has measured overrule a schedule's rule for a product."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

from ..runtime.gpu import Gpu
from ..runtime.schedules import Schedule, Tile
from ..runtime.store import Choice

Rule = Callable[[Schedule], Tile]  # the tile that a product would take from a schedule
Arguments = Mapping[str, Any]  # of `product`

# The tuner sets this to learn of products and to force its candidates on them.
chooser: ContextVar[Callable[[Rule, Arguments], Choice | None] | None] = ContextVar("chooser", default=None)


def choose(gpu: Gpu, rule: Rule, **arguments: Any) -> Choice:
    ask = chooser.get()
    choice = ask(rule, arguments) if ask else gpu.tuned.get(describe(arguments)) if gpu.tuned else None
    return choice or Choice(rule(gpu.schedule), gpu.schedule.busy_groups)


def describe(arguments: Arguments) -> str:
    """Equal for the products that one choice serves."""
    a, b, window, blocks = (arguments[name] for name in ("a", "b", "window", "blocks"))
    operands = (f"{x.dtype}{list(x.shape)}{'' if x.layout.quad_aligned else ' unaligned'}" for x in (a, b))
    details = [window and f"output {list(window.output)}", blocks and f"blocks of {blocks.size}"]
    return ", ".join([" x ".join(operands), *filter(None, details)])
