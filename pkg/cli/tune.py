"""`onnx-wgsl tune`: find the best tiles for a model on this adapter."""

from typing import Annotated, Any

import typer

from .. import configure, gpu, tools
from ..tools.tuning import Outcome
from . import models
from .console import errors, milliseconds, plain, print_facts, print_json, print_table, say, working


def tune(
    model: models.Model,
    inputs: models.Inputs = None,
    sizes: models.Sizes = None,
    shapes: models.Shapes = None,
    seed: models.Seed = 0,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Measure, but store nothing.")] = False,
    winograd: Annotated[bool, typer.Option(help="Try Winograd's convolution, which takes more memory.")] = True,
    as_json: models.AsJson = False,
    adapter: models.AdapterName = None,
    schedule: models.ScheduleName = None,
    baseline: models.Baseline = False,
) -> None:
    """Time other tiles for each convolution and matrix product, and keep those that are clearly faster here.

    The choices hold for these input shapes, on this adapter and driver. Later sessions use them by themselves.
    """
    configure(adapter, schedule, baseline)
    prepared = models.prepare(model, inputs, sizes, shapes, seed)
    with working("Tuning") as report:
        result = tools.tune(prepared.path, prepared.feeds, save=not dry_run, allow_winograd=winograd, progress=report)
    if as_json:
        print_json(
            {"adapter": models.describe(gpu()), "store": result.store, "products": [*map(_json, result.outcomes)]}
        )
        return
    print_facts({"Adapter": models.describe(gpu()), "Inputs": prepared.inputs})
    if not result.outcomes:
        say("", "With these inputs, the model has no tiled products to tune.")
        return
    print_table(["Nodes", ">Tried", ">Default ms", ">Best ms", ">Gain", "Choice"], map(_cells, result.outcomes))
    for outcome in result.outcomes:
        for reason in outcome.rejected:
            errors.print(plain(f"warning: for {outcome.product}, a candidate was rejected. {reason}"))
    improved = sum(it.chosen != it.default for it in result.outcomes)
    stored = f"This adapter's choices are in {result.store}" if result.store else "Nothing was stored."
    say("", f"{improved} of {len(result.outcomes)} products have a clearly faster choice. {stored}")


def _json(outcome: Outcome) -> dict[str, Any]:
    return vars(outcome) | {"default": outcome.default.to_dict(), "chosen": outcome.chosen.to_dict()}


def _cells(it: Outcome) -> list[object]:
    nodes = it.nodes[0] + (f" and {len(it.nodes) - 1} more" if it.nodes[1:] else "")
    row: list[object] = [nodes, it.tried, milliseconds(it.default_seconds)]
    if it.chosen == it.default:
        return [*row, "", "", "the default"]
    split = f", split for {it.chosen.busy_groups} groups" if it.chosen.busy_groups != it.default.busy_groups else ""
    gain = f"{it.default_seconds / it.chosen_seconds:.2f}" if it.chosen_seconds else ""
    return [*row, milliseconds(it.chosen_seconds), gain, it.chosen.name + split]
