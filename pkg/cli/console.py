"""Where commands print. Names and messages come from users' files, so nothing in them is read as markup."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from ..device.protocol import Adapter
from ..errors import require

output = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
errors = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """With control characters spelled out, which a terminal would otherwise obey."""
    return _CONTROLS.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def progress(console: Console = output) -> Progress:
    """Bars that vanish when they are done, and leave no trace in a pipe."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    shown = console.is_terminal
    return Progress(*columns, console=console, transient=True, disable=not shown, redirect_stdout=console is output)


@contextmanager
def working(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """A bar on standard error, and a function that sets how much of it is done, out of how much."""
    with progress(errors) as bars:
        task = bars.add_task(plain(description), total=None)
        yield lambda done, total: bars.update(task, completed=done, total=total)


def say(*lines: str) -> None:
    output.print(plain("\n".join(lines)))


def print_facts(facts: dict[str, str]) -> None:
    width = max(map(len, facts))
    say(*(f"{name:{width}}  {value}" for name, value in facts.items()))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """After a blank line. A heading that starts with ">" is that of a column of figures."""
    columns = (
        Column(it[1:], justify="right", no_wrap=True) if it.startswith(">") else Column(it, overflow="fold")
        for it in headings
    )
    table = Table(*columns, box=None, pad_edge=False, header_style="bold")
    for row in rows:
        table.add_row(*(Text(plain(str(cell))) for cell in row))
    # A pipe has no width, and whole lines suit grep.
    console = output if output.is_terminal else Console(width=10_000)
    with console.capture() as captured:
        console.print(table, soft_wrap=False)
    print("", *(line.rstrip() for line in captured.get().splitlines()), sep="\n")


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def adapter_line(adapter: Adapter) -> str:
    return f"{adapter.name} ({adapter.backend}{', software' if adapter.software else ''})"


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.{0 if seconds >= 0.1 else 1 if seconds >= 0.01 else 3}f}"


def size(nbytes: int) -> str:
    unit, scale = next(it for it in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3), ("B", 0)) if nbytes >= it[1])
    return f"{nbytes / scale:.1f} {unit}" if scale else f"{nbytes} B"


def check_target(path: Path | None, force: bool) -> None:
    """Refuse, before any long work, a file that could not be written or would be overwritten unasked."""
    if path:
        require(path.parent.is_dir(), f"there is no folder {path.parent}")
        require(force or not path.exists(), f"{path} exists. Choose another name, or pass --force to replace it.")
