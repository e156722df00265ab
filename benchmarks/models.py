"""The command behind scripts/models."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

import typer

import onnx_wgsl as ow
from onnx_wgsl.tools.departure import compare_nodes, exact_model, reference_values

from .audit import Audit, audit
from .browser import TIMEOUT_SECONDS, benchmark_tab, published
from .footprint import live_bytes, weight_bytes
from .native import in_new_process
from .reference import prepare
from .report import Columns, megabytes, table
from .tasks import TASKS
from .trial import Feeds, Trial, WrongResultError
from .workloads import Network, all_workloads

IN_BROWSER = ("minilm", "smollm2")  # Unless others are named, since a software adapter is slow there.


@dataclass(frozen=True)
class Checked:
    name: str
    audit: Audit
    needed_bytes: int  # Weights and live activations.
    node_error: float | None
    task: str | None


RESULTS: Columns[Checked] = {
    "Error": lambda it: f"{it.audit.error:.1e}",
    "Worst node": lambda it: "" if it.node_error is None else f"{it.node_error:.1e}",
    "Task": lambda it: it.task or "",
}
COSTS: Columns[Checked] = {
    "Dispatches": lambda it: str(it.audit.dispatches),
    "Segments": lambda it: str(it.audit.segments),
    "Largest value on the host": lambda it: str(it.audit.host_elements),
    "Peak GPU memory, MB": lambda it: megabytes(it.audit.peak_bytes),
    "Over need": lambda it: f"{it.audit.peak_bytes / it.needed_bytes:.2f}",
    "Host memory, MB": lambda it: megabytes(it.audit.host_bytes),
    "Shaders": lambda it: str(it.audit.shaders),
    "For a second size": lambda it: "" if it.audit.resized_shaders is None else str(it.audit.resized_shaders),
}


def _audit_here(trial: Trial, resized: Feeds | None) -> Audit:
    return asyncio.run(audit(trial, resized))


async def _audit_there(trial: "Trial", resized: "Feeds | None") -> "Audit":
    from benchmarks.audit import audit

    return await audit(trial, resized)


def _audit_in_browser(trial: Trial, resized: Feeds | None) -> Audit:
    with benchmark_tab() as tab:
        return tab.call(_audit_there, published(tab, trial), resized, timeout=TIMEOUT_SECONDS)


def _worst_node(trial: Trial, reference: Feeds) -> float:
    worst = 0.0
    for comparison in compare_nodes(trial.model, trial.feeds, reference):
        if comparison.departs:
            raise WrongResultError(str(comparison))
        worst = max(worst, comparison.error)
    return worst


def _check(network: Network, browser: bool, nodes: bool) -> Checked:
    trial, resized = prepare(network, "real"), network.resized() if network.resized else None
    found = _audit_in_browser(trial, resized) if browser else in_new_process(_audit_here, trial, resized)
    model, reference = exact_model(trial.model), reference_values(trial.model, trial.feeds)
    needed = weight_bytes(model) + live_bytes(model, trial.feeds | reference)
    if browser:
        return Checked(network.name, found, needed, None, None)
    ow.configure(baseline=network.baseline)
    node_error = _worst_node(trial, reference) if nodes else None
    task = TASKS[network.name].check(trial.model) if network.name in TASKS else None
    return Checked(network.name, found, needed, node_error, task)


def models(
    name: Annotated[str, typer.Argument(help="Only models whose name contains this.")] = "",
    browser: Annotated[bool, typer.Option("--browser", help="Run in Chromium; by default MiniLM and SmolLM2.")] = False,
    nodes: Annotated[bool, typer.Option(help="Natively, also compare node by node.")] = True,
) -> None:
    """Check real models against ONNX Runtime's CPU provider, and print Markdown tables."""
    networks = [workload for workload in all_workloads() if isinstance(workload, Network)]
    parts = IN_BROWSER if browser and not name else [name.lower()]
    chosen = [network for network in networks if any(part in network.name.lower() for part in parts)]
    if not chosen:
        raise typer.BadParameter(f"the models are: {', '.join(network.name for network in networks)}")
    results = []
    for network in chosen:
        typer.echo(f"Checking {network.name}", err=True)
        try:
            results.append(_check(network, browser, nodes))
        except (WrongResultError, ow.Error) as error:
            typer.echo(f"FAILED {network.name}: {error}", err=True)
    typer.echo(f"{table(results, RESULTS)}\n\n{table(results, COSTS)}")
    raise typer.Exit(len(results) < len(chosen))


if __name__ == "__main__":
    typer.run(models)
