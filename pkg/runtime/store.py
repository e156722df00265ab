"""The choices that `tune` has made for an adapter, kept between runs of a program."""

import json
import warnings
import zlib
from typing import TYPE_CHECKING, NamedTuple

from ..device import platform
from ..errors import TuningWarning
from .schedules import Schedule, Tile

if TYPE_CHECKING:
    from .gpu import Gpu

FORMAT = 1
MOST_BUSY_GROUPS = 1 << 16


class Choice(NamedTuple):
    """How one product is divided."""

    tile: Tile
    busy_groups: int  # in place of the schedule's
    winograd: bool = False  # if so, the rest is for its 16 products

    @property
    def name(self) -> str:
        return "Winograd on " * self.winograd + self.tile.name

    def to_dict(self) -> dict[str, object]:
        return {"tile": self.tile.name, "busy_groups": self.busy_groups, "winograd": self.winograd}


def tiles_by_name(schedule: Schedule) -> dict[str, Tile]:
    return {tile.name: tile for tile in (*schedule.candidates, *schedule.tiles)}


def _owner(gpu: "Gpu") -> str:
    """Natively, an adapter's name includes its driver's version."""
    return "; ".join([gpu.adapter.name, gpu.adapter.backend, gpu.schedule.name, *sorted(gpu.adapter.features)])


def _name(gpu: "Gpu") -> str:
    return f"tuning-{zlib.crc32(_owner(gpu).encode()):08x}.json"


async def load(gpu: "Gpu") -> dict[str, Choice]:
    """By the description of a product. A store that cannot be used gives a warning, and no choices."""
    try:
        data = await platform().recall(_name(gpu))
        return {} if data is None else _parse(gpu, data)
    except (OSError, ValueError) as error:
        problem = str(error)
    message = f"the tuning in {platform().location(_name(gpu))} is ignored: {problem}. Tuning again replaces it."
    warnings.warn(message, TuningWarning, stacklevel=1)
    return {}


def _parse(gpu: "Gpu", data: bytes) -> dict[str, Choice]:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        document = None
    match document:
        case {"format": version} if version != FORMAT:
            raise ValueError(f"it has format {version!r}, and this version of onnx-wgsl reads {FORMAT}")
        case {"format": _, "adapter": owner} if owner != _owner(gpu):
            raise ValueError("it is for another adapter or driver")
        case {"format": _, "adapter": _, "products": dict(products)}:
            tiles = tiles_by_name(gpu.schedule)
            return {product: _choice(entry, tiles) for product, entry in products.items()}
    raise ValueError("it is damaged")


def _choice(entry: object, tiles: dict[str, Tile]) -> Choice:
    """A tile is looked up, never built, so that no file can make a kernel wrong."""
    match entry:
        case {"tile": str(name), "busy_groups": int(groups), **rest} if (
            name in tiles and 0 < groups <= MOST_BUSY_GROUPS
        ):
            return Choice(tiles[name], groups, rest.get("winograd") is True)
    raise ValueError("it has a choice that this version of onnx-wgsl does not offer")


async def save(gpu: "Gpu", choices: dict[str, Choice]) -> str:
    """Replace the adapter's store, and say where it is."""
    products = {key: choice.to_dict() for key, choice in choices.items()}
    document = {"format": FORMAT, "adapter": _owner(gpu), "products": products}
    await platform().remember(_name(gpu), json.dumps(document, indent=1).encode())
    return platform().location(_name(gpu))
