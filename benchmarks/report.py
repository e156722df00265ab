"""Results as Markdown."""

from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean
from typing import Protocol, TypeVar

from .race import Result


class Named(Protocol):
    @property
    def name(self) -> str: ...


Row = TypeVar("Row", bound=Named)
Columns = Mapping[str, Callable[[Row], str]]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.01 else f"{seconds * 1e3:.2f}"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f}"


TIMES: Columns[Result] = {
    "Ours, ms": lambda result: milliseconds(result.ours),
    "ORT WebGPU, ms": lambda result: milliseconds(result.peer),
    "Ratio": lambda result: f"{result.peer / result.ours:.2f}",
    "ORT CPU, ms": lambda result: milliseconds(result.cpu),
    "Our first run, ms": lambda result: milliseconds(result.ours_first),
    "ORT WebGPU's first run, ms": lambda result: milliseconds(result.peer_first),
}
COSTS: Columns[Result] = {
    "Dispatches": lambda result: str(result.dispatches),
    "Bound, MB": lambda result: megabytes(result.bytes_bound),
    "Peak GPU memory, MB": lambda result: megabytes(result.peak_bytes),
    "Shaders": lambda result: str(result.shaders),
    "Host, ms": lambda result: milliseconds(result.host),
}


def table(results: Sequence[Row], columns: Columns[Row]) -> str:
    rows = [["Workload", *columns], ["---", *["---:"] * len(columns)]]
    rows += [[result.name, *(cell(result) for cell in columns.values())] for result in results]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def report(results: Sequence[Result], conditions: str, unraced: Sequence[str]) -> str:
    first = results[0]
    kind = "a software adapter, not a GPU" if first.software else "a hardware GPU"
    heading = f"{first.adapter} ({kind}); {first.schedule} schedule; {conditions}."
    stand_ins = [
        f"For {result.name}, ORT WebGPU ran {result.peer_name}."
        for result in results
        if result.peer_name != result.name
    ]
    mean = f"Geometric mean of the ratios: {geometric_mean(result.peer / result.ours for result in results):.2f}."
    return "\n\n".join([heading, table(results, TIMES), mean, *stand_ins, *unraced, table(results, COSTS)])
