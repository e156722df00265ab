"""Measure what the package adds to a page's download and start: `scripts/run python -m web.startup`."""

import gzip
import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from playwright.sync_api import Browser, sync_playwright
from rich.console import Console
from rich.table import Table

from onnx_wgsl.browser.launchers import playwright_options
from onnx_wgsl.browser.server import serve
from onnx_wgsl.browser.site import build_site

from .bytecode import precompile

START_PYODIDE = """async () => {
  const wheels = (await (await fetch("wheels.json")).json()).map((path) => new URL(path, location).href);
  const { loadPyodide } = await import(new URL("pyodide/pyodide.mjs", location));
  const pyodide = await loadPyodide({ packages: wheels.filter((url) => url.includes("/numpy-")) });
  pyodide.runPython("import numpy as np");
  Object.assign(globalThis, { pyodide, others: wheels.filter((url) => !url.includes("/numpy-")) });
}"""
OURS = {
    "import onnx_wgsl": "import onnx_wgsl as ow",
    "Open the GPU": "await ow.connect()",
    "First operator": "await ow.ops.Relu(np.float32([-1, 2])).numpy_async()",
}
STEPS = {
    "Pyodide and NumPy": START_PYODIDE,
    "Fetch and unpack the other wheels": "async () => { await pyodide.loadPackage(others) }",
    **{name: f"async () => {{ await pyodide.runPythonAsync({json.dumps(code)}) }}" for name, code in OURS.items()},
}


def start_once(browser: Browser, url: str) -> Iterator[tuple[float, float]]:
    """Each step's seconds on the clock, and of the page's thread, which other programs disturb far less."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{url}wheels.json")
        protocol = context.new_cdp_session(page)
        protocol.send("Performance.enable")

        def now() -> tuple[float, float]:
            metrics = protocol.send("Performance.getMetrics")["metrics"]
            return time.perf_counter(), next(it["value"] for it in metrics if it["name"] == "ThreadTime")

        for script in STEPS.values():
            before = now()
            page.evaluate(script)
            after = now()
            yield after[0] - before[0], after[1] - before[1]


def times(site: Path, starts: int) -> Table:
    with serve(site) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(**playwright_options())
        runs = [dict(zip(STEPS, start_once(browser, url), strict=True)) for _ in range(starts)]
    for run in runs:
        run["Import to first result"] = sum(run[step][0] for step in OURS), sum(run[step][1] for step in OURS)
    table = Table(f"Least of {starts} starts", "Clock", "CPU")
    for step in runs[0]:
        table.add_row(step, *(f"{min(run[step][kind] for run in runs):.2f} s" for kind in (0, 1)))
    return table


def sizes(site: Path) -> Table:
    files = {path.name: path.read_bytes() for folder in ("pyodide", "wheels") for path in (site / folder).iterdir()}
    rows = {name: (len(data), len(gzip.compress(data, 6))) for name, data in sorted(files.items())}
    rows["All"] = sum(row[0] for row in rows.values()), sum(row[1] for row in rows.values())
    table = Table("File", "Size", "With gzip")
    for name, row in rows.items():
        table.add_row(name, *(f"{size / 1e6:.2f} MB" for size in row))
    return table


def main(
    starts: Annotated[int, typer.Option(min=1, help="How often to start.")] = 5,
    bytecode: Annotated[bool, typer.Option(help="Compile the Python first, as scripts/build-web does.")] = False,
) -> None:
    """Print the size of each download, and the time of each step from a blank page to an operator's result."""
    with tempfile.TemporaryDirectory() as folder:
        site = build_site(Path(folder))
        if bytecode:
            precompile(site)
        Console().print(sizes(site), times(site, starts))


if __name__ == "__main__":
    typer.run(main)
