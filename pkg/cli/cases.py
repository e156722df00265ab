"""What `check` and `matrix` share: choosing cases and settings, and printing results."""

import pkgutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from ..fixtures import SCHEDULES, Draft, FixtureError, Result, Settings
from ..fixtures.runner import Status
from .console import output

STYLES: dict[Status, str] = {"passed": "green", "failed": "bold red", "unchecked": "yellow"}


class Schedule(StrEnum):
    both = "both"
    hardware = "hardware"
    software = "software"


Paths = Annotated[
    list[Path] | None,
    typer.Argument(help="Fixture files (.json, .jsonc), ONNX test folders, or folders of those.", show_default=False),
]
Modules = Annotated[
    list[str] | None,
    typer.Option("--suite", metavar="MODULE", help="Also run what `cases()` of this Python module yields."),
]
Filters = Annotated[
    list[str] | None,
    typer.Option("--filter", "-k", metavar="TEXT", help="Run only cases with TEXT in their name. May be repeated."),
]
ScheduleOption = Annotated[Schedule, typer.Option(help="The schedule to run the kernels on.")]
BaselineOption = Annotated[
    bool, typer.Option("--baseline", help="Use WebGPU's default limits and no optional features.")
]


def select_cases(
    paths: Sequence[Path] | None, modules: Sequence[str] | None, filters: Sequence[str] | None
) -> list[Draft]:
    from ..fixtures.formats import read_cases, unique

    if not paths and not modules:
        raise typer.BadParameter("name a fixture file, a folder, or a --suite")
    found = unique([*read_cases(*paths or []), *(draft for module in modules or [] for draft in _generated(module))])
    if not found:
        raise FixtureError(f"there are no cases in {', '.join(map(str, paths or modules or []))}")
    chosen = [draft for draft in found if any(text.lower() in draft.name.lower() for text in filters or [""])]
    if not chosen:
        raise FixtureError(f"none of the {len(found)} cases has {' or '.join(map(repr, filters or []))} in its name")
    return chosen


def _generated(module: str) -> Iterable[Draft]:
    sys.path.insert(0, str(Path.cwd()))
    try:
        cases: Callable[[], Iterable[Draft]] = pkgutil.resolve_name(f"{module}:cases")
    except (AttributeError, ImportError, ValueError) as error:
        raise FixtureError(f"--suite {module}: {error}") from error
    return cases()


def select_settings(schedule: Schedule, baseline: bool) -> list[Settings]:
    return [Settings(each.schedule, baseline) for each in SCHEDULES if schedule in (Schedule.both, each.schedule)]


def print_result(result: Result) -> None:
    output.print(Text.assemble((result.status.upper(), STYLES[result.status]), " ", result.name))
    for line in result.message.splitlines():
        output.print(f"    {line}")


def tally(results: Iterable[Result]) -> Text:
    counts = Counter(result.status for result in results)
    shown = [status for status in STYLES if counts[status] or status == "passed"]
    return Text(", ").join(Text(f"{counts[status]} {status}", STYLES[status]) for status in shown)
