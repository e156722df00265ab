"""Where commands print. Names and messages come from users' files, so nothing in them is read as markup."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

output = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
errors = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def progress() -> Progress:
    """Bars that vanish when they are done, and leave no trace in a pipe."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(*columns, console=output, transient=True, disable=not output.is_terminal)
