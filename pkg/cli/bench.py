"""`onnx-wgsl bench`: a model's latency, beside ONNX Runtime's."""

import asyncio
from collections.abc import Sequence
from functools import partial
from math import isfinite
from typing import Annotated, Any

import typer

from .. import InferenceSession, configure, gpu
from ..dtypes import Array
from ..tools import peer
from ..tools.distance import relative_error
from ..tools.race import Provider, Run, Side, Timing, time_sides
from . import models
from .console import milliseconds, print_facts, print_json, print_table, say, working

NAMES: dict[Side, str] = {"ours": "onnx-wgsl", "webgpu": "ONNX Runtime, WebGPU", "cpu": "ONNX Runtime, CPU"}


def bench(
    model: models.Model,
    inputs: models.Inputs = None,
    sizes: models.Sizes = None,
    shapes: models.Shapes = None,
    seed: models.Seed = 0,
    runs: Annotated[int, typer.Option(min=1, metavar="N", help="Timed runs for each runtime.")] = 10,
    alone: Annotated[bool, typer.Option("--alone", help="Leave ONNX Runtime out.")] = False,
    as_json: models.AsJson = False,
    adapter: models.AdapterName = None,
    schedule: models.ScheduleName = None,
    baseline: models.Baseline = False,
) -> None:
    """Time a model from arrays to arrays, beside ONNX Runtime if that is installed."""
    configure(adapter, schedule, baseline)
    prepared = models.prepare(model, inputs, sizes, shapes, seed)
    providers = [] if alone else peer.installed_providers()
    rows = asyncio.run(_race(prepared, providers, runs))
    if as_json:
        print_json({"adapter": models.describe(gpu()), "runs": runs, "runtimes": rows})
        return
    print_facts({"Adapter": models.describe(gpu()), "Inputs": prepared.inputs, "Runs": str(runs)})
    print_table(
        ["Runtime", ">Median ms", ">Least ms", ">Most ms", ">Ratio", ">Open + run ms", ">Difference"],
        (_cells(row, rows[0]["median_seconds"]) for row in rows),
    )
    if providers:
        say("", "Ratio: its time over ours. Difference: from the CPU's outputs, as a share of their largest value.")
    if "webgpu" not in providers and not alone:
        say("", "To compare with ONNX Runtime on this GPU, install onnxruntime and onnxruntime-ep-webgpu.")


async def _race(prepared: models.Prepared, providers: Sequence[Provider], runs: int) -> list[dict[str, Any]]:
    async def open_side(side: Side) -> Run:
        if side == "ours":
            return partial((await InferenceSession.create(prepared.path)).run_async, None, prepared.feeds)
        return peer.runner(peer.open_session(prepared.path, side), prepared.feeds)

    if "webgpu" in providers:
        peer.load_plugin()
    sides: list[Side] = ["ours", *providers]
    outputs: dict[Side, Sequence[Array]] = {}
    with working("Timing") as report:
        timings = await time_sides(
            {side: partial(open_side, side) for side in sides}, runs, outputs.__setitem__, report
        )
    return [_row(side, timings[side], outputs) for side in sides]


def _row(side: Side, timing: Timing, outputs: dict[Side, Sequence[Array]]) -> dict[str, Any]:
    row: dict[str, Any] = {"runtime": NAMES[side], "median_seconds": timing.median, "seconds": timing.later}
    if side != "cpu" and "cpu" in outputs:
        pairs = zip(*(models.arrays_in(outputs[it]) for it in (side, "cpu")), strict=False)
        error = max((relative_error(*pair) for pair in pairs), default=0)
        row["difference"] = error if isfinite(error) else "unbounded"
    return row | {"first_seconds": timing.first}


def _cells(row: dict[str, Any], ours: float) -> list[str]:
    median, difference = row["median_seconds"], row.get("difference", "")
    times = map(milliseconds, (median, min(row["seconds"]), max(row["seconds"])))
    shown = difference if isinstance(difference, str) else f"{difference:.1g}"
    return [row["runtime"], *times, f"{median / ours:.2f}", milliseconds(row["first_seconds"]), shown]
