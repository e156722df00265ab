"""`onnx-wgsl run`: run a model once."""

import time
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from .. import InferenceSession, configure
from ..dtypes import Array
from ..errors import require
from . import models
from .console import check_target, print_facts, print_json, print_table, say, working


def run(
    model: models.Model,
    inputs: models.Inputs = None,
    sizes: models.Sizes = None,
    shapes: models.Shapes = None,
    seed: models.Seed = 0,
    only: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Compute only this output.")] = None,
    target: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the outputs as .npz, or one as .npy.")
    ] = None,
    force: models.Force = False,
    as_json: models.AsJson = False,
    adapter: models.AdapterName = None,
    schedule: models.ScheduleName = None,
    baseline: models.Baseline = False,
) -> None:
    """Run a model on inputs from files, or on random ones, and sum up its outputs."""
    require(not target or target.suffix in (".npy", ".npz"), f"the output's name must end in .npy or .npz: {target}")
    check_target(target, force)
    configure(adapter, schedule, baseline)
    prepared = models.prepare(model, inputs, sizes, shapes, seed)
    start = time.perf_counter()
    with working("Running"):
        session = InferenceSession(prepared.path)
        names = only or [it.name for it in session.get_outputs()]
        arrays = _by_name(dict(zip(names, session.run(names, prepared.feeds), strict=True)))
    seconds = time.perf_counter() - start
    if target:
        _save(arrays, target)
    summaries = [_summary(name, array) for name, array in arrays.items()]
    if as_json:
        print_json({"adapter": models.describe(session.gpu), "seconds": seconds, "outputs": summaries})
        return
    took = f"{seconds:.2f} s, with opening the model and compiling its shaders"
    print_facts({"Adapter": models.describe(session.gpu), "Inputs": prepared.inputs, "Time": took})
    print_table(["Output", "Type", ">Least", ">Mean", ">Greatest", ">Not finite"], map(_cells, summaries))
    if target:
        say("", f"Wrote {target}")


def _by_name(results: Mapping[str, Any]) -> dict[str, Array]:
    """The items of a sequence are numbered, and an absent optional is left out."""
    arrays = {}
    for name, result in results.items():
        for at, array in enumerate(models.arrays_in([result])):
            arrays[f"{name}[{at}]" if isinstance(result, list) else name] = array
    return arrays


def _summary(name: str, array: Array) -> dict[str, Any]:
    finite = array[np.isfinite(array)]
    figures = (finite.min().item(), finite.mean(dtype=float).item(), finite.max().item()) if finite.size else [None] * 3
    described = {"name": name, "dtype": str(array.dtype), "shape": list(array.shape)}
    return described | dict(zip(("min", "mean", "max"), figures, strict=True), not_finite=array.size - finite.size)


def _cells(summary: Mapping[str, Any]) -> list[object]:
    figures = (summary[key] for key in ("min", "mean", "max"))
    shown = ("" if it is None else f"{it:.5g}" if isinstance(it, float) else it for it in figures)
    return [summary["name"], f"{summary['dtype']}{summary['shape']}", *shown, summary["not_finite"]]


def _save(arrays: Mapping[str, Array], target: Path) -> None:
    if target.suffix == ".npy":
        require(len(arrays) == 1, f"an .npy file holds one array, not {len(arrays)}. Use .npz, or --only NAME.")
        np.save(target, next(iter(arrays.values())))
        return
    with zipfile.ZipFile(target, "w") as archive:  # `np.savez` would take an output named "file" for its argument.
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
