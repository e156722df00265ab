"""`onnx-wgsl diff`: the first node that departs from ONNX Runtime."""

from dataclasses import replace
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import configure, gpu
from . import models
from .console import check_target, print_facts, print_json, print_table, say, working

if TYPE_CHECKING:
    from ..tools.departure import Comparison

NEAREST = 5  # When no node departs, this many of the largest errors are shown.


def diff(
    model: models.Model,
    inputs: models.Inputs = None,
    sizes: models.Sizes = None,
    shapes: models.Shapes = None,
    seed: models.Seed = 0,
    tolerance: Annotated[
        float | None,
        typer.Option(
            min=0,
            metavar="SHARE",
            help="Of an output's largest value. By default 1e-4, 5e-3 for float16, and 0 for integers.",
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", "-a", help="Go on past the first node that departs.")] = False,
    folder: Annotated[
        Path | None, typer.Option("--save", metavar="FOLDER", help="Save the first as a fixture for `check`.")
    ] = None,
    force: models.Force = False,
    as_json: models.AsJson = False,
    adapter: models.AdapterName = None,
    schedule: models.ScheduleName = None,
    baseline: models.Baseline = False,
) -> None:
    """Find the first node whose result departs from ONNX Runtime's CPU provider. Exits with 1 if there is one.

    Each node gets ONNX Runtime's values as its inputs, so an error shows where it arises and nowhere after it.
    """
    from ..tools.departure import compare_nodes, exact_model, reference_values
    from ..tools.excerpt import save_node

    check_target(folder, force)
    configure(adapter, schedule, baseline)
    path, feeds = prepared = models.prepare(model, inputs, sizes, shapes, seed)
    compared: list[Comparison] = []
    with working("Comparing") as report:
        reference = reference_values(path, feeds)
        for it in compare_nodes(path, feeds, reference):
            compared.append(it if tolerance is None else replace(it, tolerance=tolerance))
            report(len(compared), len(reference))
            if compared[-1].departs and not everything:
                break
    departures = [it for it in compared if it.departs]
    if folder and departures:
        save_node(exact_model(path), departures[0].output, feeds | reference, departures[0].tolerance, folder)
    if as_json:
        print_json({"compared": len(compared), "departures": [*map(_json, departures)]})
    else:
        print_facts({"Adapter": models.describe(gpu()), "Inputs": prepared.inputs})
        _print_verdict(compared, departures, folder)
    raise typer.Exit(1 if departures else 0)


def _json(it: "Comparison") -> dict[str, Any]:
    return vars(it) | {"error": it.error if isfinite(it.error) else "unbounded"}


def _print_verdict(compared: list["Comparison"], departures: list["Comparison"], folder: Path | None) -> None:
    largest = sorted((it for it in compared if it.error), key=lambda it: -it.error)[:NEAREST]
    if departures:
        say("", f"The first to depart, after {compared.index(departures[0])} outputs that agree, is {departures[0]}.")
    else:
        say("", f"All {len(compared)} outputs agree{'. The largest errors:' if largest else ' exactly.'}")
    if listed := departures or largest:
        rows = ([it.node, it.output, it.got, f"{it.error:.2g}", f"{it.tolerance:g}"] for it in listed)
        print_table(["Node", "Output", "Type", ">Error", ">Tolerance"], rows)
    if departures:
        say("", f"Saved it. To run it: onnx-wgsl check {folder}" if folder else "--save FOLDER keeps it as a fixture.")
