"""What to race. Each module here lists its rows in `WORKLOADS`."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules
from typing import Literal

from ..trial import Feeds

Weights = Literal["real", "seeded"]


@dataclass(frozen=True)
class Workload:
    name: str
    model: Callable[[Weights], bytes]
    feeds: Callable[[], Feeds]
    tolerance: float = 1e-4
    # What the peer runs instead on a software adapter, where falling back to the CPU would win it the race.
    stand_in: "Workload | None" = None


def all_workloads() -> list[Workload]:
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__) if module.name[0] != "_")
    return [workload for module in modules for workload in module.WORKLOADS]
