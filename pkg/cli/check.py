"""`onnx-wgsl check`: run fixtures on this machine's adapter."""

import asyncio
from typing import Annotated

import typer

from .. import configure, gpu
from ..fixtures import Draft, FixtureError, Result, Settings, run_case
from .cases import (
    BaselineOption,
    Filters,
    Modules,
    Paths,
    Schedule,
    ScheduleOption,
    print_result,
    select_cases,
    select_settings,
    tally,
)
from .console import output, progress


def check(
    paths: Paths = None,
    modules: Modules = None,
    filters: Filters = None,
    schedule: ScheduleOption = Schedule.both,
    baseline: BaselineOption = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="List the cases that pass too.")] = False,
) -> None:
    """Run fixtures on the GPU and compare the results. Exits with 1 if a case fails."""
    drafts, settings = select_cases(paths, modules, filters), select_settings(schedule, baseline)
    configure(baseline=baseline)
    adapter = gpu().adapter
    output.print(f"{adapter.name} ({adapter.backend})")
    results = []
    with progress() as bars:
        for draft in bars.track(drafts, description="Checking"):
            results.append(result := _run(draft, settings))
            if verbose or result.status != "passed":
                print_result(result)
    output.print(tally(results))
    raise typer.Exit(1 if any(result.status == "failed" for result in results) else 0)


def _run(draft: Draft, settings: list[Settings]) -> Result:
    try:
        return asyncio.run(run_case(draft.resolve(), settings))
    except FixtureError as error:  # One malformed case need not hide the other results.
        return Result(draft.name, "failed", str(error))
