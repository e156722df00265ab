"""Build the static site: the pages in this folder, Pyodide, the wheels, and the harness's cases."""

import shutil
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

import suites
from onnx_wgsl.browser.server import serve
from onnx_wgsl.browser.site import build_site
from onnx_wgsl.fixtures import Draft
from onnx_wgsl.fixtures.formats import read_cases
from onnx_wgsl.fixtures.harness import write_suite

from .bytecode import precompile


def build(folder: Path, drafts: Iterable[Draft]) -> Path:
    build_site(folder)
    for page in Path(__file__).parent.glob("*.html"):
        shutil.copy(page, folder)
    write_suite(folder, (draft.resolve() for draft in drafts))
    return folder


def main(
    paths: Annotated[list[Path] | None, typer.Argument(help="Fixtures to run in place of the project's own.")] = None,
    folder: Annotated[Path, typer.Option("--output", "-o", help="The site's folder.")] = Path("build/web"),
    bytecode: Annotated[
        bool, typer.Option(help="Compile the Python, for a quicker start and terser tracebacks.")
    ] = True,
    then_serve: Annotated[bool, typer.Option("--serve", help="Then serve the site on loopback.")] = False,
) -> None:
    """Build a site that any static host can serve."""
    build(folder, read_cases(*paths) if paths else suites.cases())
    if bytecode:
        precompile(folder)
    print(f"Built {folder}")
    if then_serve:
        with serve(folder) as url:
            print(f"Open {url}harness.html, and press Ctrl-C to stop.", flush=True)
            threading.Event().wait()


if __name__ == "__main__":
    typer.run(main)
