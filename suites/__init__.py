"""Every case that the tests run, natively and in a browser.

Cases come from the files in `fixtures/`, from this package's modules, and optionally from a folder of third-party
fixtures. A module adds cases by defining `cases()`, which yields drafts from `onnx_wgsl.fixtures.build`. Modules whose
names start with an underscore are helpers.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from onnx_wgsl.fixtures import Draft
from onnx_wgsl.fixtures.formats import read_cases, unique

OWN_FIXTURES = Path(__file__).parents[1] / "fixtures"

# The third-party folders that the tests run, each with the starts of the names to leave out.
THIRD_PARTY: dict[str, tuple[str, ...]] = {
    "core": (),
    "hazards": (),
    # Stale cases, which ONNX Runtime fails too: a removed operator, wrong answers, and int32 where int64 is required.
    "ort-web": (
        "image-scaler/",
        "quick-gelu/",
        "reshape-int32/",
        "reshape-pack/",
        "shape/",
        "resize-pack/ResizeBilinearPacked with asymmetric/input 1x1x2x2 with sizes",
    ),
}


def cases() -> list[Draft]:
    """All of the project's own cases."""
    return [draft for source in sources().values() for draft in source()]


def sources(third_party: Path | None = None) -> dict[str, Callable[[], Iterable[Draft]]]:
    """What lists each source's cases, by the name with which they all begin."""
    modules = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    return {
        OWN_FIXTURES.name: partial(read_cases, OWN_FIXTURES),
        **{name: partial(_generated, name) for name in modules},
        **{name: partial(_third_party, third_party / name) for name in THIRD_PARTY if third_party},
    }


def _generated(module: str) -> list[Draft]:
    drafts = importlib.import_module(f"{__name__}.{module}").cases()
    return unique(draft.renamed(f"{module}/{draft.name}") for draft in drafts)


def _third_party(folder: Path) -> list[Draft]:
    left_out = tuple(f"{folder.name}/{start}" for start in THIRD_PARTY[folder.name])
    return [draft for draft in read_cases(folder) if not draft.name.startswith(left_out)]
