"""Build the static site: the playground, the harness and its cases, Pyodide and the wheels."""

import json
import shutil
import tempfile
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
from scripts.build_wheel import build_wheel

from .bytecode import precompile
from .notebook import build_jupyterlite

WEB = Path(__file__).parent


def build(folder: Path, drafts: Iterable[Draft], bytecode: bool = False) -> Path:
    build_site(folder)
    if bytecode:
        precompile(folder)
    for page in WEB.glob("*.html"):
        shutil.copy(page, folder)
    shutil.copytree(WEB / "playground", folder / "playground", dirs_exist_ok=True)
    (folder / "playground" / "size.json").write_text(str(_bytes_fetched(folder)), encoding="utf-8")
    write_suite(folder, (draft.resolve() for draft in drafts))
    return folder


def _bytes_fetched(folder: Path) -> int:
    """The total of the playground's progress bar, which cannot see the scripts that are imported."""
    files = [*map(folder.joinpath, json.loads((folder / "wheels.json").read_bytes())), *(folder / "pyodide").iterdir()]
    return sum(file.stat().st_size for file in files if file.suffix != ".mjs")


def main(
    paths: Annotated[list[Path] | None, typer.Argument(help="Fixtures to run in place of the project's own.")] = None,
    folder: Annotated[Path, typer.Option("--output", "-o", help="The site's folder.")] = Path("build/web"),
    bytecode: Annotated[
        bool, typer.Option(help="Compile the Python, for a quicker start and terser tracebacks.")
    ] = True,
    notebook: Annotated[bool, typer.Option("--notebook", help="Add JupyterLite, with the example notebook.")] = False,
    then_serve: Annotated[bool, typer.Option("--serve", help="Then serve the site on loopback.")] = False,
) -> None:
    """Build a site that any static host can serve."""
    build(folder, read_cases(*paths) if paths else suites.cases(), bytecode)
    if notebook:
        with tempfile.TemporaryDirectory() as scratch:
            build_jupyterlite(folder / "jupyter", build_wheel(Path(scratch)))
    print(f"Built {folder}")
    if then_serve:
        with serve(folder, isolated=not notebook) as url:  # On an isolated page, JupyterLite loses some replies.
            print(f"Playground  {url}\nHarness     {url}harness.html")
            if notebook:
                print(f"Notebook    {url}jupyter/notebooks/index.html?path=notebook.ipynb")
            print("Press Ctrl-C to stop.", flush=True)
            threading.Event().wait()


if __name__ == "__main__":
    typer.run(main)
