"""The code samples of a page of the docs. As a program, this runs a page's Python in the current folder."""

import ast
import asyncio
import re
import runpy
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BROWSER_PAGE = ROOT / "docs" / "browser.md"


def samples(page: Path, language: str = "python") -> list[str]:
    """Each starts with enough blank lines that a traceback gives lines of the page."""
    text = page.read_text("utf-8")
    blocks = re.finditer(rf"^ *```{language}\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL)
    return ["\n" * text.count("\n", 0, block.start(1)) + textwrap.dedent(block[1]) for block in blocks]


def run(page: Path) -> None:
    """The samples share a namespace. A file of the page's name in sample_setup/ defines what they take for granted."""
    setup = ROOT / "tests_native" / "sample_setup" / f"{page.stem}.py"
    namespace = (runpy.run_path(str(setup)) if setup.exists() else {}) | {"__name__": "__main__"}
    with asyncio.Runner() as runner:
        for sample in samples(page):
            if coroutine := eval(compile(sample, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), namespace):
                runner.run(coroutine)


if __name__ == "__main__":
    sys.path.append(str(ROOT))
    run(Path(sys.argv[1]))
