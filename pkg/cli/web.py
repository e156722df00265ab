"""`onnx-wgsl web`: a static site that runs a user's script."""

import ast
import threading
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError, require
from .console import say, working
from .models import Force


def web(
    script: Annotated[Path, typer.Argument(help="Python that may use NumPy, onnx_wgsl and a top-level await.")],
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Models, data, modules or folders, which the script finds in its working folder."),
    ] = None,
    folder: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="For the site.")] = Path("site"),
    then_serve: Annotated[bool, typer.Option("--serve/--no-serve", help="Then serve it on loopback.")] = True,
    force: Force = False,
) -> None:
    """Write a self-contained static site that runs a script on the visitor's GPU, and serve it.

    The page shows what the script prints, and offers the files that it writes.
    """
    from ..browser.server import serve
    from ..browser.site import build_script_site

    try:
        compile(script.read_bytes(), script, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{script} is not a Python script: {error}") from error
    used = folder.exists() and any(folder.iterdir())
    require(force or not used, f"{folder} is not empty. Choose another --output, or pass --force to write into it.")
    with working("Building, with a download of Pyodide the first time"):
        build_script_site(folder, script, files or [])
    say(f"Wrote {folder}. Any static host can serve it, over HTTPS.")
    if then_serve:
        with serve(folder) as url:
            say(f"Open {url} and press Ctrl-C to stop.")
            threading.Event().wait()
