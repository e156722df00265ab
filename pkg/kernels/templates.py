"""Loading the Jinja templates."""

from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment, Template

FOLDER = Path(__file__).parent.parent / "wgsl_templates"


@cache
def _environment() -> "Environment":
    import jinja2  # slow to import under Pyodide, and not needed until the first kernel

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        cache_size=-1,
    )


def load(name: str) -> "Template":
    return _environment().get_template(f"{name}.wgsl.jinja")


@lru_cache(maxsize=256)
def template_from(text: str) -> "Template":
    """A template for `launch` or `generate` from Jinja source of your own."""
    return _environment().from_string(text)
