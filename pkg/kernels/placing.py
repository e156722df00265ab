"""Spares the copy of a Concat, a transpose or a DepthToSpace: what computes its input stores that in its place."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..layout import Layout
from ..runtime.storage import Storage
from ..tensor import Tensor
from .fusion import MAX_CHAIN, feeds_in_step, readers_of
from .operands import Place, is_inline
from .steps import Launch, Map, Move, Step

WORTH_SCATTERING = 24  # multiply-adds for each element, behind which stores that do not coalesce can hide


def _moves(step: Step) -> Sequence[Move]:
    if isinstance(step, Launch):
        return step.moves
    assert isinstance(step, Map)
    source = step.reads["0"] if step.formula == "{0}" else None
    if source is None or source.layout.contiguous or source.dtype is not step.result.dtype:
        return ()
    return [Move(source, Layout.dense(source.shape))]


def _in_order_of_source(move: Move) -> Move:
    order = move.source.layout.order
    return Move(move.source.transpose(order), move.destination.pick(order))


def _is_storable(destination: Layout, bits: int) -> bool:
    """Without atomics, for which invocations must own whole words."""
    return bits >= 32 or (bits >= 8 and Place("", destination).in_whole_quads)


class _Placer:
    def __init__(self, steps: Sequence[Step], wanted: Collection[Storage]) -> None:
        self._wanted, self._readers = wanted, readers_of(steps)
        self._producers = {it.result.storage: it for it in steps if it.result is not None and it.writes_alone}
        self.replacements: dict[Step, list[Step]] = {}

    def _has_one_use(self, storage: Storage) -> bool:
        return storage not in self._wanted and len(self._readers[storage]) == 1

    def _producer(self, x: Tensor) -> Step | None:
        """The step that computes just `x`, in this order, for one reader."""
        step = self._producers.get(x.storage)
        if step is None or step.result is None or step in self.replacements or not self._has_one_use(x.storage):
            return None
        is_whole = (x.size, x.dtype.bits) == (step.result.size, step.result.dtype.bits)
        return step if is_whole and x.layout.contiguous else None

    def _work_behind(self, x: Tensor) -> int:
        """That of the template at the head of the kernel that computes `x`."""
        for _ in range(MAX_CHAIN):
            if not isinstance(step := self._producer(x), Map):
                return step.work if isinstance(step, Launch) else 0
            x = next(filter(self._producer, step.reads.values()), step.reads["0"])
        return 0

    def _fuses(self, move: Move) -> bool:
        runs = move.destination.merged()
        coalesces = runs.strides[-1] == 1 and runs.shape[-1] >= 4
        hides = self._work_behind(move.source) >= WORTH_SCATTERING * move.source.size
        return bool(self._producer(move.source)) and (coalesces or hides)

    def _followers(self, result: Tensor) -> list[Map]:
        """The pointwise steps that come next and read only scalars besides, so that any order suits them."""
        followers: list[Map] = []
        while self._has_one_use(result.storage):
            (reader,) = self._readers[result.storage]
            others = (it for it in reader.reads.values() if it.storage is not result.storage)
            if not (feeds_in_step(result, reader) and reader.writes_alone and all(map(is_inline, others))):
                break
            assert isinstance(reader, Map)
            followers.append(reader)
            result = reader.result
        return followers

    def consider(self, step: Step) -> None:
        if step.result is None or not step.writes_alone or not (moves := _moves(step)):
            return
        followers = self._followers(step.result) if len(moves) == 1 else []
        last = followers[-1].result if followers else step.result
        if last.storage not in self._wanted and all(feeds_in_step(last, it) for it in self._readers[last.storage]):
            return  # the copy joins its readers, and is no pass of its own
        fused = {at: turned for at, turned in enumerate(map(_in_order_of_source, moves)) if self._fuses(turned)}
        moves = [fused.get(at, move) for at, move in enumerate(moves)]
        one_copy_at_most = fused and len(moves) - len(fused) <= 1
        if not one_copy_at_most or not all(_is_storable(it.destination, last.dtype.bits) for it in moves):
            return
        self.replacements[step] = [
            Map(
                formula="{0}",
                reads={"0": source},
                result=step.result.view(source.dtype),
                node=step.node,
                destination=None if followers else destination,
            )
            for source, destination in moves
        ]
        if followers:
            self.replacements[followers[-1]] = [replace(followers[-1], destination=moves[0].destination)]


def place(steps: Sequence[Step], wanted: Collection[Storage]) -> list[Step]:
    """The same work, with such copies turned into steps that can join the kernels before them."""
    placer = _Placer(steps, wanted)
    for step in steps:
        placer.consider(step)
    return [new for step in steps for new in placer.replacements.get(step, [step])]
