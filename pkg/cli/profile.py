"""`onnx-wgsl profile`: GPU time for each kernel."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from .. import InferenceSession, configure, tools
from . import models
from .console import check_target, milliseconds, print_facts, print_json, print_table, say, working

_TIMING = {
    "timestamps": "timestamp queries",
    "submissions": "single submissions, for lack of timestamp queries, so each time includes a trip to the GPU",
}


def profile(
    model: models.Model,
    inputs: models.Inputs = None,
    sizes: models.Sizes = None,
    shapes: models.Shapes = None,
    seed: models.Seed = 0,
    runs: Annotated[int, typer.Option(min=1, metavar="N", help="Each time is the median of this many.")] = 5,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="List only the slowest kernels. 0 lists all.")] = 20,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a trace for ui.perfetto.dev.")] = None,
    force: models.Force = False,
    as_json: models.AsJson = False,
    adapter: models.AdapterName = None,
    schedule: models.ScheduleName = None,
    baseline: models.Baseline = False,
) -> None:
    """Show each kernel's GPU time, its nodes, and how near it comes to the adapter's ceilings."""
    check_target(trace, force)
    configure(adapter, schedule, baseline)
    prepared = models.prepare(model, inputs, sizes, shapes, seed)
    with working("Profiling") as report:
        session = InferenceSession(prepared.path)
        result = tools.profile(session, prepared.feeds, runs=runs, progress=report)
    if trace:
        trace.write_text(json.dumps(result.trace()), encoding="utf-8")
    if as_json:
        print_json(result.to_dict())
        return
    print_facts(
        {
            "Adapter": models.describe(session.gpu),
            "Inputs": prepared.inputs,
            "Ceilings": f"{result.ceilings.bytes_per_second / 1e9:,.1f} GB/s copied, "
            f"{result.ceilings.multiply_adds_per_second / 1e9:,.1f} G multiply-adds/s",
            "Timed by": _TIMING[result.method],
            "GPU time": f"{milliseconds(result.seconds)} ms in {len(result.kernels)} kernels",
        }
    )
    if result.seconds:
        _print_kernels(result, top or len(result.kernels))
    if trace:
        say("", f"Wrote {trace}. Open it at https://ui.perfetto.dev.")


def _print_kernels(result: tools.Profile, top: int) -> None:
    def percent(share: float | None) -> str:
        return "" if share is None else f"{share:.0%}"

    def cost(seconds: float) -> tuple[str, str]:
        return milliseconds(seconds), percent(seconds / result.seconds)

    names = Counter(it.kernel.name for it in result.kernels)
    totals = [(sum(it.seconds for it in result.kernels if it.kernel.name == name), name) for name in names]
    rows = ((name, names[name], *cost(seconds)) for seconds, name in sorted(totals, reverse=True))
    print_table(["Kernel", ">Count", ">ms", ">Time"], rows)

    slowest = sorted(enumerate(result.kernels, 1), key=lambda pair: -pair[1].seconds)
    print_table(
        [">#", "Kernel", ">ms", ">Time", ">Bandwidth", ">Arithmetic", "Nodes"],
        (
            [
                number,
                it.kernel.name + (f" x{it.calls}" if it.calls > 1 else ""),
                *cost(it.seconds),
                percent(it.bandwidth_share),
                percent(it.arithmetic_share),
                ", ".join(it.kernel.nodes),
            ]
            for number, it in slowest[:top]
        ),
    )
    if rest := slowest[top:]:
        say(f"The other {len(rest)} take {milliseconds(sum(it.seconds for _, it in rest))} ms. --top 0 lists them.")
