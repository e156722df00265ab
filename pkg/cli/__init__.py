"""The `onnx-wgsl` command. Each subcommand has a module, which imports its optional dependencies only when it runs."""

import sys
import warnings
from collections.abc import Callable

import typer

from ..errors import Error
from .bench import bench
from .check import check
from .console import errors, plain
from .demo import demo
from .devices import devices
from .diff import diff
from .inspect import inspect
from .matrix import matrix
from .profile import profile
from .run import run
from .tune import tune
from .web import web

EXTRA_MODULES = {"ml_dtypes", "msgspec", "onnx", "onnxruntime", "playwright", "pyjson5", "wheel"}

COMMANDS: dict[str, list[Callable[..., None]]] = {
    "First steps": [demo, devices],
    "Models": [run, inspect, diff, bench, profile, tune],
    "Browsers and fixtures": [web, check, matrix],
}

app = typer.Typer(
    help="Run ONNX models on WebGPU.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    add_completion=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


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
    except MemoryError as error:
        _fail(f"the host is out of memory. {error}")
    except Exception as error:
        if not type(error).__module__.startswith("onnxruntime"):  # whose errors share no base class
            raise
        _fail(f"ONNX Runtime cannot run this model: {error}")


def _fail(message: str) -> None:
    errors.print(plain(f"error: {message}"))
    sys.exit(1)
