"""Sharing the rows of a tensor among invocations. A row is the elements that differ only along some axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..layout import Layout, Shape, ceil_div
from ..runtime.gpu import gpu
from ..tensor import Tensor
from .launching import launch

MAX_STEPS = 4096  # for one invocation in one pass, which bounds both rounding error and loop length
MAX_THREADS = 256
RADIX = 4  # teams grow by this factor, and each round of their exchange joins this many shares
NEIGHBOURS = 16  # lanes that must read adjacent positions for a load to use its whole cache line


def collapsed(shape: Shape, axes: Sequence[int]) -> Shape:
    """The shape with one element for each row."""
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape))


@dataclass(frozen=True)
class Teams:
    """Each row is cut into `splits` chunks, and `team` invocations share each chunk. See `teams.wgsl.jinja`."""

    dense: Layout  # the tensor's shape without gaps, in the order of its storage
    order: Shape
    kept: Layout  # where in `dense` each row starts
    along: Layout  # where a row's elements lie from there
    quads: Literal["along", "across", None]  # whether one load is four elements of a row, or one each of four rows
    adjacent: bool  # whether neighbouring lanes are teammates, or else work on neighbouring rows
    team: int
    threads: int
    splits: int

    @staticmethod
    def of(x: Tensor, axes: Sequence[int]) -> "Teams":
        order = x.layout.order
        dense = Layout.dense(x.shape, order)
        kept = dense.pick([axis for axis in order if axis not in axes])
        along = dense.pick([axis for axis in order if axis in axes])
        adjacent = along.merged().strides[-1] == 1
        aligned = (along if adjacent else kept).merged().shape[-1] % 4 == 0 or (adjacent and kept.size == 1)
        by_four = aligned and x.dtype.bits <= 32
        rows = kept.size // (4 if by_four and not adjacent else 1)
        steps = ceil_div(along.size, 4 if by_four and adjacent else 1)
        quads: Literal["along", "across"] = "along" if adjacent else "across"
        return Teams(dense, order, kept, along, quads if by_four else None, adjacent, *_share(rows, steps, adjacent))

    def launch(self, template: str, *, walks: dict[str, Tensor], **arguments: Any) -> None:
        """`walks` are the tensors that the template reads by index into `dense`. The rest is as for `launch`."""
        rows = self.kept.size // (4 if self.quads == "across" else 1)
        steps = ceil_div(self.along.size, 4 if self.quads == "along" else 1)
        shuffles = "result" not in arguments or arguments["result"].dtype.kind != "bool"  # WGSL shuffles only numbers
        walked = {name: x.broadcast_to(self.dense.shape) for name, x in walks.items()}
        launch(
            template,
            groups=ceil_div(rows * self.splits * self.team, self.threads),
            threads=self.threads,
            reads={name: x.transpose(self.order) for name, x in walked.items()} | arguments.pop("reads", {}),
            places={"kept": self.kept, "along": self.along},
            uniforms={"rows": rows, "steps": steps, "splits": self.splits, "chunk": ceil_div(steps, self.splits)},
            teams=self,
            subgroups=self.team > 1 and shuffles and gpu().numbers_subgroups,
            **arguments,
        )


def _share(rows: int, steps: int, adjacent: bool) -> tuple[int, int, int]:
    """The invocations in a team and in a workgroup, and the chunks in a row."""
    sharing = gpu().schedule.sharing
    most = sharing.team if adjacent else min(sharing.team, MAX_THREADS // max(min(rows, NEIGHBOURS), 1))
    team = 1
    while team * RADIX <= most:
        idle = rows * team * RADIX <= sharing.busy and steps >= 2 * RADIX * team
        if not (idle or (adjacent and steps >= sharing.stretch * team)):
            break
        team *= RADIX
    threads = max(sharing.threads, team if adjacent else min(team * NEIGHBOURS, sharing.team))
    worthwhile = RADIX * steps // (team * sharing.split) if steps >= team * sharing.split else 1
    splits = max(min(sharing.busy // max(rows * team, 1), worthwhile), ceil_div(steps, team * MAX_STEPS), 1)
    return team, threads, splits
