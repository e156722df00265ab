"""Set reports side by side, as a page and as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import jinja2
import msgspec

from ..fixtures import Result
from ..fixtures.formats.document import blame
from ..fixtures.report import Report

Verdict: TypeAlias = Literal["failed", "unchecked", "differs", "passed"]
"""From worst to best. A case that "differs" passes everywhere, but not with the same bits."""


@dataclass(frozen=True)
class Row:
    name: str
    results: list[Result | None]
    """One for each report, or None where that did not run the case."""

    @property
    def verdict(self) -> Verdict:
        statuses = {result.status for result in self.results if result}
        if "failed" in statuses:
            return "failed"
        if "unchecked" in statuses:
            return "unchecked"
        return "differs" if len(self.variants) > 1 else "passed"

    @property
    def variants(self) -> dict[str, str]:
        """A letter for each distinct output, by its digest."""
        digests = dict.fromkeys(result.digest for result in self.results if result and result.digest)
        return {digest: chr(ord("A") + place) for place, digest in enumerate(digests)}


class Merged(msgspec.Struct):
    reports: list[Report]


def read_reports(path: Path) -> list[Report]:
    """The report that the harness downloads, or those in an earlier `matrix.json`."""
    with blame(f"{path}: not a report"):
        document = msgspec.json.decode(path.read_bytes())
        is_merged = isinstance(document, dict) and "reports" in document
        return msgspec.convert(document, Merged).reports if is_merged else [msgspec.convert(document, Report)]


def merge(reports: Sequence[Report]) -> list[Row]:
    """A row for each case, worst first."""
    columns = [{result.name: result for result in report.results} for report in reports]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [Row(name, [column.get(name) for column in columns]) for name in names]
    return sorted(rows, key=lambda row: get_args(Verdict).index(row.verdict))


def to_json(reports: Sequence[Report]) -> bytes:
    return msgspec.json.encode({"cases": {row.name: row.verdict for row in merge(reports)}, "reports": reports})


def to_html(reports: Sequence[Report]) -> str:
    """One file that needs no other. Reports come from strangers, so all their text is escaped."""
    loader = jinja2.FileSystemLoader(Path(__file__).parents[1])
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    rows, facts = merge(reports), [report.facts for report in reports]
    return environment.get_template("matrix/page.html.jinja").render(
        reports=reports,
        rows=rows,
        facts={label: [column.get(label, "") for column in facts] for each in facts for label in each},
        verdicts=Counter(row.verdict for row in rows),
        shaders={key: source for report in reports for key, source in report.shaders.items()},
    )
