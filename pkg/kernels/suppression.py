"""Non-maximum suppression."""

from ..dtypes import int32, uint32
from ..layout import ceil_div
from ..runtime.gpu import gpu
from ..tensor import Tensor, full
from .copying import writable_copy
from .launching import launch
from .loops import MAX_LOOPS
from .sorting import sort_items

TILE = 32  # candidates that are settled together, one for each bit of a mask


def suppress(boxes: Tensor, scores: Tensor, limit: int, iou: Tensor, least: Tensor | None, centred: bool) -> Tensor:
    """[images * classes, limit]: the indices of the boxes that each class keeps, best first, and then -1."""
    images, classes, count = scores.shape
    rows = images * classes
    order = sort_items(scores.reshape((rows, count, 1)), count, descending=True)
    kept, counts = writable_copy(full((rows, limit), -1, int32)), writable_copy(full([rows], 0, uint32))
    threads = max(gpu().schedule.sharing.team, TILE)
    span = TILE * max(MAX_LOOPS // (ceil_div(limit * TILE, threads) + 3 * TILE), 1)
    for first in range(0, count, span):
        launch(
            "suppress",
            groups=rows,
            threads=threads,
            reads={
                "boxes": boxes,
                "scores": None if least is None else scores,
                "order": order,
                "iou": iou,
                "least": least,
            },
            writes={"kept": kept, "counts": counts},
            uniforms={"first": first, "end": min(first + span, count), "classes": classes},
            work=16 * rows * min(span, count - first) * limit,
            centred=centred,
        )
    return kept
