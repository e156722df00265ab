"""What to race. Each module here lists its rows in `WORKLOADS`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules
from typing import Literal

from onnx_wgsl.tools.distance import relative_error

from ..trial import Cache, Feeds, Measure, Model

Weights = Literal["real", "seeded"]


@dataclass(frozen=True)
class Workload:
    name: str
    model: Callable[[Weights], Model]
    feeds: Callable[[], Feeds]
    tolerance: float = 1e-4
    # What the peer runs instead on a software adapter, where falling back to the CPU would win it the race.
    stand_in: "Workload | None" = None
    operator: str | None = None  # What we call in `ow.ops` on the feeds, in place of running the model.


@dataclass(frozen=True, kw_only=True)
class Network(Workload):
    """A whole model, where other workloads are single operators."""

    resized: Callable[[], Feeds] | None  # Inputs of another length or size.
    measure: Measure = relative_error
    peer_tolerance: float = 0  # Where the peer is less exact than we are.
    cache: Cache = field(default_factory=Cache)
    prompt: Callable[[], Feeds] | None = None  # Inputs of an earlier run, which fills the cache.
    baseline: bool = False  # Whether we do without the adapter's optional features.
    seeded: bool = False  # Whether it can do without its real weights.


def all_workloads() -> list[Workload]:
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__) if module.name[0] != "_")
    return [workload for module in modules for workload in module.WORKLOADS]
