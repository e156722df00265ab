"""How work is divided among invocations. The templates are the same for every adapter; these numbers differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tile:
    """One way to share a matrix product within a workgroup."""

    threads_m: int  # invocations along the rows, the columns and the inner dimension
    threads_n: int
    threads_k: int
    rows: int  # outputs of one invocation; `columns` is a multiple of 4
    columns: int
    cost: float  # relative time of one multiply-add, padding included
    staged: bool = False  # whether operands pass through workgroup memory
    blockwise_cost: float | None = None  # in place of `cost`, with weights of a few bits

    @property
    def name(self) -> str:
        kind = "staged" if self.staged else "direct"
        return f"{self.threads_m}x{self.threads_n}x{self.threads_k} threads of {self.rows}x{self.columns}, {kind}"

    @property
    def threads(self) -> int:
        return self.threads_m * self.threads_n * self.threads_k

    @property
    def height(self) -> int:
        return self.threads_m * self.rows

    @property
    def width(self) -> int:
        return self.threads_n * self.columns


@dataclass(frozen=True)
class Sharing:
    """How the rows of reductions, normalizations and scans are shared. A step is one load by one invocation."""

    threads: int  # the fewest invocations in a workgroup
    team: int  # the most invocations that share a row
    busy: int  # rows are shared more widely until there are about this many invocations
    stretch: int  # adjacent steps at which a team grows even so, to coalesce its loads
    split: int  # steps at which filling the adapter is worth a second dispatch


@dataclass(frozen=True)
class AttentionTile:
    """One way to share attention within a workgroup. A row is one query of one head."""

    threads_m: int  # invocations along the rows
    team: int  # invocations that share the keys of a row
    rows: int  # of one invocation
    cost: float  # relative time of a workgroup for one key of each member
    staged: bool = False  # whether keys and values pass through workgroup memory

    @property
    def height(self) -> int:
        return self.threads_m * self.rows


@dataclass(frozen=True)
class Schedule:
    name: str
    tiles: tuple[Tile, ...]
    candidates: tuple[Tile, ...]  # further tiles, which a product takes only where `tune` finds them faster
    busy_groups: int  # with fewer workgroups than this, long sums are split
    team: int  # the most invocations that share one sum
    sharing: Sharing
    attention: tuple[AttentionTile, ...]
    sweep: tuple[int, int]  # invocations in a workgroup of a kernel that maps elements, and the turns that each takes
    threads: int  # in a workgroup whose invocations work on their own
    simd: bool  # whether those are a CPU's vector lanes, which load cheaply only from one address
    recurrence: int  # the most invocations that carry one sequence through a recurrent layer
    piece: int  # multiply-adds in one submission: well under a second on a weak adapter, for desktops' watchdogs
    packed_dot: bool  # whether to use packed 8-bit dot products where the adapter has them


# Loads from workgroup memory cost about four multiply-adds and direct loads about sixteen.
HARDWARE = Schedule(
    "hardware",
    tiles=(
        Tile(8, 8, 1, rows=8, columns=8, cost=2, staged=True),
        Tile(16, 4, 1, rows=8, columns=4, cost=2.5, staged=True),
        Tile(8, 8, 1, rows=4, columns=4, cost=3, staged=True),
        # Small weights are unpacked straight into registers, and all lanes load the other operand from one address.
        Tile(1, 64, 1, rows=16, columns=4, cost=9, blockwise_cost=1.5),
        Tile(1, 32, 1, rows=16, columns=4, cost=9, blockwise_cost=1.6),
        Tile(1, 32, 1, rows=8, columns=4, cost=12, blockwise_cost=2.1),
        Tile(64, 1, 1, rows=2, columns=4, cost=8),
        Tile(1, 2, 32, rows=4, columns=4, cost=9),
        Tile(1, 2, 32, rows=1, columns=4, cost=21),
    ),
    candidates=(
        Tile(16, 16, 1, rows=8, columns=4, cost=2.3, staged=True),
        Tile(16, 8, 1, rows=4, columns=8, cost=2.4, staged=True),
        Tile(8, 8, 1, rows=4, columns=8, cost=2.5, staged=True),
        Tile(16, 16, 1, rows=4, columns=4, cost=2.8, staged=True),
        Tile(4, 16, 1, rows=4, columns=4, cost=3.2, staged=True),
        Tile(8, 8, 1, rows=4, columns=4, cost=3.5),
        Tile(1, 4, 16, rows=2, columns=4, cost=13),
        Tile(1, 1, 64, rows=1, columns=4, cost=21),
        Tile(1, 8, 32, rows=1, columns=4, cost=21),
    ),
    busy_groups=128,
    team=256,
    sharing=Sharing(threads=64, team=256, busy=16384, stretch=32, split=32),
    attention=(
        AttentionTile(64, 1, rows=1, cost=1, staged=True),
        AttentionTile(4, 16, rows=1, cost=3),
        AttentionTile(1, 64, rows=1, cost=4.5),
        AttentionTile(1, 128, rows=1, cost=7),
    ),
    sweep=(256, 1),
    threads=64,
    simd=False,
    recurrence=256,
    piece=1 << 34,
    packed_dot=True,
)

# A CPU runs a workgroup as SIMD lanes. Barriers are dear, and so is a load whose address differs between lanes, so
# one operand is the same for the whole workgroup. Costs fit timings on lavapipe.
SOFTWARE = Schedule(
    "software",
    tiles=(
        Tile(8, 1, 1, rows=8, columns=16, cost=2.5),
        Tile(8, 1, 1, rows=4, columns=4, cost=6.6),
        Tile(1, 8, 1, rows=16, columns=8, cost=2.45),
        Tile(1, 8, 1, rows=16, columns=4, cost=3.1),
        Tile(1, 8, 1, rows=4, columns=4, cost=6.7),
        Tile(1, 8, 1, rows=1, columns=4, cost=21),
    ),
    candidates=(
        Tile(8, 1, 1, rows=4, columns=32, cost=2.6),
        Tile(8, 1, 1, rows=4, columns=16, cost=3),
        Tile(8, 1, 1, rows=8, columns=8, cost=3.2),
        Tile(1, 8, 1, rows=8, columns=8, cost=3.4),
        Tile(1, 8, 1, rows=8, columns=4, cost=4.4),
        Tile(1, 8, 1, rows=1, columns=8, cost=20),
    ),
    busy_groups=1,
    team=1,
    sharing=Sharing(threads=16, team=16, busy=64, stretch=4096, split=1024),
    attention=(
        AttentionTile(8, 1, rows=3, cost=1.85),
        AttentionTile(8, 1, rows=1, cost=1),
        AttentionTile(1, 8, rows=1, cost=4),
    ),
    sweep=(8, 16),
    threads=8,
    simd=True,
    recurrence=8,
    piece=1 << 32,
    packed_dot=False,
)

SCHEDULES = {schedule.name: schedule for schedule in (HARDWARE, SOFTWARE)}
