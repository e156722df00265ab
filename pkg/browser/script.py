"""The browser's half of a site from `build_script_site`: fetch the files, run the script, and post what it makes."""

import io
import os
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from urllib.parse import quote

LISTING, FILES = "script.json", "files"


class _Stream(io.TextIOBase):
    def __init__(self, post: Callable[[str], None]) -> None:
        self._post = post

    def write(self, text: str) -> int:
        self._post(text)
        return len(text)


def _post(**message: object) -> None:
    import js
    from pyodide.ffi import to_js

    js.postMessage(to_js(message, dict_converter=js.Object.fromEntries))


def _versions() -> dict[Path, int]:
    return {it: it.stat().st_mtime_ns for it in Path().rglob("*") if it.is_file() and "__pycache__" not in it.parts}


async def _fetch_files() -> Path:
    """Into a working folder of their own. Returns the script."""
    from pyodide.http import pyfetch

    (folder := Path("/script")).mkdir()
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    names: list[str] = await (await pyfetch(LISTING)).json()
    for name in names:
        _post(status=f"Loading {name}")
        response = await pyfetch(f"{FILES}/{quote(name)}")
        response.raise_for_status()
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(await response.bytes())
        os.utime(name, (0, 0))  # so that a rewrite shows, however soon it comes
    return Path(names[0])


async def main() -> None:
    from pyodide.code import eval_code_async

    script = await _fetch_files()
    before, sys.argv = _versions(), [script.name]
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    _post(status="Running")
    failed = False
    with redirect_stdout(_Stream(lambda it: _post(text=it))), redirect_stderr(_Stream(lambda it: _post(warning=it))):
        try:
            scope = {"__name__": "__main__", "__file__": str(script.resolve())}
            await eval_code_async(script.read_text("utf-8"), scope, filename=script.name, return_mode="none")
        except SystemExit as stop:
            if failed := bool(stop.code):
                print(stop.code, file=sys.stderr)
        except Exception:
            failed = True
            traceback.print_exc()
    for path, version in sorted(_versions().items()):
        if version != before.get(path):
            _post(file=str(path), data=path.read_bytes())
    _post(status="Failed" if failed else "Done")
