"""Results as a picture."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from .race import Result


def plot(results: Sequence[Result], path: Path) -> None:
    """One bar for each workload, from the peer's speed to ours."""
    ranked = sorted(results, key=lambda result: result.peer / result.ours)
    ratios = [result.peer / result.ours for result in ranked]
    figure = Figure(figsize=(8, 1 + 0.19 * len(ranked)), layout="constrained")
    axes = figure.subplots()
    colours = ["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios]
    bars = axes.barh([result.name for result in ranked], [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.bar_label(bars, [f"{ratio:.1f}" for ratio in ratios], padding=2, fontsize=8)
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(*ratios, 1) / 1.3, max(ratios) * 1.3)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(y=0.01)
    axes.tick_params(labelsize=8)
    axes.set_xlabel("Times as fast as ONNX Runtime's WebGPU provider")
    figure.suptitle(ranked[0].adapter + (", a software adapter" if ranked[0].software else ""), fontsize=9)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "plot"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
