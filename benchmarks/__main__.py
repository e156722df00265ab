"""The command behind scripts/bench."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from .browser import race_in_browser
from .native import race_natively
from .plot import plot
from .race import Race
from .reference import prepare
from .report import report, table
from .scaling import COLUMNS, GROWTHS, scale
from .trial import Forfeit
from .workloads import Network, Weights, all_workloads

# Each race's process or browser inherits these.
ENVIRONMENT = {
    "MESA_SHADER_CACHE_DISABLE": "true",
    "__GL_SHADER_DISK_CACHE": "0",  # NVIDIA's.
    "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1",
    "ONNX_WGSL_TUNING": "off",
    "ONNX_WGSL_ADAPTER": "",  # The peer would not follow us to another adapter.
}


def bench(
    name: Annotated[str, typer.Argument(help="Only workloads whose name matches this regular expression.")] = "",
    models: Annotated[bool | None, typer.Option("--models/--operators", help="Only these workloads.")] = None,
    browser: Annotated[bool, typer.Option("--browser", help="Race in Chromium, against onnxruntime-web.")] = False,
    scaling: Annotated[bool, typer.Option("--scaling", help="Do not race: time inputs ten times as large.")] = False,
    schedule: Annotated[Literal["hardware", "software"] | None, typer.Option(help="Force our schedule.")] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use seeded weights, and leave out models that have none.")
    ] = False,
    runs: Annotated[int, typer.Option(min=1, help="Timed runs for each side.")] = 7,
    picture: Annotated[Path | None, typer.Option("--plot", help="Also draw the ratios, as .svg or .png.")] = None,
) -> None:
    """Race ONNX Runtime's WebGPU provider, and print Markdown tables."""
    os.environ.update(ENVIRONMENT)
    weights: Weights = "seeded" if offline else "real"
    if scaling:
        growths = [
            it for it in GROWTHS if re.search(name, it.name, re.IGNORECASE) and (it.network.seeded or not offline)
        ]
        typer.echo(table([scale(growth, weights, schedule, runs) for growth in growths], COLUMNS))
        return
    workloads = [
        workload
        for workload in all_workloads()
        if re.search(name, workload.name, re.IGNORECASE) and models in (None, isinstance(workload, Network))
        if not (offline and isinstance(workload, Network) and not workload.seeded)
    ]
    if not workloads:
        raise typer.BadParameter(f"the workloads are: {', '.join(workload.name for workload in all_workloads())}")
    results, unraced = [], []
    for workload in workloads:
        typer.echo(f"{workload.name}: ", err=True, nl=False)
        stand_in = prepare(workload.stand_in, weights) if workload.stand_in else None
        race = Race(prepare(workload, weights), stand_in, schedule, runs)
        outcome = race_in_browser(race) if browser else race_natively(race)
        if isinstance(outcome, Forfeit):
            unraced.append(outcome.reason)
            typer.echo(outcome.reason, err=True)
        else:
            results.append(outcome)
            typer.echo(f"{outcome.peer / outcome.ours:.2f} times as fast", err=True)
    if not results:
        raise typer.Exit(1)
    if picture:
        plot(results, picture)
    conditions = f"{'in Chromium' if browser else 'native'}; {weights} weights; medians of {runs} runs"
    typer.echo(report(results, conditions, unraced))


if __name__ == "__main__":
    typer.run(bench)
