"""`onnx-wgsl matrix`: run fixtures on every backend, and merge the reports."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from ..errors import Error, require
from ..fixtures import Case, Settings
from ..fixtures.report import Report
from .cases import (
    BaselineOption,
    Filters,
    Modules,
    Paths,
    Schedule,
    ScheduleOption,
    select_cases,
    select_settings,
    tally,
)
from .console import errors, output, progress

if TYPE_CHECKING:
    from ..matrix.backends import Backend


def matrix(
    paths: Paths = None,
    modules: Modules = None,
    filters: Filters = None,
    backends: Annotated[
        list[str] | None,
        typer.Option("--backend", metavar="TEXT", help="Use only backends with TEXT in their name. May be repeated."),
    ] = None,
    received: Annotated[
        list[Path] | None,
        typer.Option("--report", help="Merge a report from the harness, or an earlier matrix.json. May be repeated."),
    ] = None,
    schedule: ScheduleOption = Schedule.both,
    baseline: BaselineOption = False,
    folder: Annotated[Path, typer.Option("--output", "-o", help="Where matrix.html and matrix.json go.")] = Path(),
    force: Annotated[bool, typer.Option("--force", "-f", help="Replace those files if they exist.")] = False,
) -> None:
    """Run fixtures on every WebGPU implementation here, and compare. Exits with 1 if a case or a backend fails."""
    from ..matrix.merge import merge, read_reports, to_html, to_json

    page, data = folder / "matrix.html", folder / "matrix.json"
    for path in (page, data):
        require(force or not path.exists(), f"{path} exists. Choose another --output, or pass --force to replace it.")
    others = [report for path in received or [] for report in read_reports(path)]
    attempts: list[Report | None] = []
    if paths or modules or not others:
        drafts = select_cases(paths, modules, filters)
        with progress() as bars:
            cases = [draft.resolve() for draft in bars.track(drafts, description="Computing references")]
        attempts = _run_everywhere(cases, select_settings(schedule, baseline), backends)
    reports = [*filter(None, attempts), *others]
    require(reports, "no backend ran")

    folder.mkdir(parents=True, exist_ok=True)
    page.write_text(to_html(reports), encoding="utf-8")
    data.write_bytes(to_json(reports))
    for report in reports:
        output.print(Text.assemble(f"{report.backend}: ", tally(report.results)))
    verdicts = [row.verdict for row in merge(reports)]
    output.print(f"Cases that pass everywhere but differ in bits: {verdicts.count('differs')}")
    output.print(f"Wrote {page} and {data}")
    raise typer.Exit(1 if "failed" in verdicts or None in attempts else 0)


def _run_everywhere(
    cases: Sequence[Case], settings: Sequence[Settings], wanted: Sequence[str] | None
) -> list[Report | None]:
    """A report from each backend, or None from one that does not work."""
    from ..browser.site import build_site
    from ..matrix.backends import browser_backends, native_backends

    def run(backend: "Backend") -> Report | None:
        task = bars.add_task(backend.name, total=len(cases))
        try:
            return backend.run(cases, settings, lambda _: bars.advance(task))
        except Error as error:
            errors.print(f"error: {backend.name}: {str(error).strip().splitlines()[-1]}")
            return None

    with tempfile.TemporaryDirectory() as site:
        browsers = browser_backends(Path(site))
        found = [*native_backends(), *browsers]
        chosen = [each for each in found if any(text.lower() in each.name.lower() for text in wanted or [""])]
        require(chosen, f"no backend matches. This machine has: {'; '.join(each.name for each in found) or 'none'}")
        if set(chosen) & set(browsers):
            build_site(Path(site))
        with progress() as bars, ThreadPoolExecutor(len(chosen)) as threads:
            return list(threads.map(run, chosen))
