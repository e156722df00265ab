"""The `onnx-wgsl` command. Each subcommand has a module, which imports its optional dependencies only when it runs."""

import sys
import warnings

import typer

from ..errors import Error
from .check import check
from .console import errors, plain
from .demo import demo
from .matrix import matrix
from .profile import profile

EXTRA_MODULES = {"ml_dtypes", "msgspec", "onnx", "onnxruntime", "playwright", "pyjson5", "wheel"}

app = typer.Typer(help="Run ONNX models on WebGPU.", no_args_is_help=True, pretty_exceptions_enable=False)
for command in (demo, profile, check, matrix):
    app.command()(command)


def main() -> None:
    """Report what a user can mend in one line. Only a bug of ours gets a traceback."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app()
    except (Error, OSError) as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in EXTRA_MODULES:
            raise
        _fail(f"this command needs {error.name}. Install onnx-wgsl with its `check` extra.")


def _fail(message: str) -> None:
    errors.print(plain(f"error: {message}"))
    sys.exit(1)
