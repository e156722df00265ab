"""`onnx-wgsl inspect`: whether and how a model runs."""

from collections import Counter
from typing import Annotated, Any

import typer

from .. import configure, gpu, tools
from ..errors import LimitError, ModelError, UnsupportedError, require
from ..tools.inspection import PLACES, Placement
from . import models
from .console import print_facts, print_json, print_table, say, size, working

FEW_NODES = 40  # A larger model gets a summary, unless all is asked for.


def inspect(
    model: models.Model,
    inputs: models.Inputs = None,
    sizes: models.Sizes = None,
    shapes: models.Shapes = None,
    seed: models.Seed = 0,
    everything: Annotated[bool, typer.Option("--all", "-a", help="List every node and kernel, however many.")] = False,
    wgsl: Annotated[int | None, typer.Option(min=1, metavar="N", help="Print only the WGSL of kernel N.")] = None,
    as_json: models.AsJson = False,
    adapter: models.AdapterName = None,
    schedule: models.ScheduleName = None,
    baseline: models.Baseline = False,
) -> None:
    """Show whether a model runs, where each node does, its kernels and its memory. Exits with 1 if it does not."""
    configure(adapter, schedule, baseline)
    try:
        prepared = models.prepare(model, inputs, sizes, shapes, seed)
        with working("Inspecting"):
            found = tools.inspect(prepared.path, prepared.feeds)
    except (LimitError, ModelError, UnsupportedError) as error:
        if as_json:
            print_json({"runs": False, "problem": str(error)})
        raise
    if wgsl:
        require(wgsl <= len(found.kernels), f"there is no kernel {wgsl}: the model has {len(found.kernels)}")
        source = found.kernels[wgsl - 1].source
        print_json({"wgsl": source}) if as_json else print(source)
    elif as_json:
        print_json(_document(found))
    else:
        print_facts(
            {
                "Runs": f"yes, on {models.describe(gpu())}",
                "Inputs": prepared.inputs,
                "Kernels": f"{len(found.kernels)}, from {len({it.shader for it in found.kernels})} shaders",
                "Memory": f"{size(found.weight_bytes)} between runs, {size(found.peak_bytes)} at most during one",
            }
        )
        _print_all(found) if everything or len(found.nodes) <= FEW_NODES else _print_summary(found)


def _document(found: tools.Inspection) -> dict[str, Any]:
    nodes, kernels = [vars(it) for it in found.nodes], [it.to_dict() for it in found.kernels]
    return {"runs": True, "adapter": models.describe(gpu()), **vars(found), "nodes": nodes, "kernels": kernels}


def _print_summary(found: tools.Inspection) -> None:
    def operators(place: str) -> str:
        counts = Counter(it.node.partition(" ")[0] for it in found.nodes if it.place == place)
        return ", ".join(f"{count} {name}" for name, count in counts.most_common())

    places = Counter(it.place for it in found.nodes)
    print_table(["Place", ">Nodes", "Operators"], ([it, places[it], operators(it)] for it in PLACES if places[it]))
    _explain(found)
    print_table(["Kernel", ">Count"], Counter(it.name for it in found.kernels).most_common())
    say("", "--all lists every node and kernel.")


def _print_all(found: tools.Inspection) -> None:
    def row(it: Placement) -> list[str]:
        return [it.node, it.place, ", ".join(map(str, it.kernels))]

    print_table(["Node", "Place", "Kernels"], map(row, found.nodes))
    _explain(found)
    if found.kernels:
        kernels = enumerate(found.kernels, 1)
        rows = ([at, it.name, f"{it.groups:,}", size(it.bytes_bound), ", ".join(it.nodes)] for at, it in kernels)
        print_table([">#", "Kernel", ">Workgroups", ">Bound", "Nodes"], rows)
        say("", "--wgsl N prints the source of a kernel.")


def _explain(found: tools.Inspection) -> None:
    used = {it.place for it in found.nodes}
    say("", *(f"{place}: {meaning}" for place, meaning in PLACES.items() if place in used))
