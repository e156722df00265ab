"""Writes the stubs of `ops`, the index of families and the docs' operator page. Run it after adding an operator."""

import inspect
import json
from pathlib import Path

from onnx_wgsl import dtypes
from onnx_wgsl.model.signatures import Signature, newest_opset, versions
from onnx_wgsl.ops.describing import python_signature
from onnx_wgsl.ops.registry import INDEX, INTERNAL, MICROSOFT, operators

ROOT = Path(__file__).parent.parent
STUBS, PAGE = ROOT / "pkg" / "ops" / "__init__.pyi", ROOT / "docs" / "operators.md"
TABLES_START = "<!-- The tables below are written by scripts/describe_operators.py. -->\n"

STUBS_START = '''"""Written by scripts/describe_operators.py."""
# fmt: off
# ruff: noqa: E501, I001

from collections.abc import Sequence
from typing import Any, TypeAlias, TypedDict, Unpack as _Unpack

from numpy.typing import ArrayLike

from ..dtypes import DTypeLike
from ..tensor import Tensor

Input: TypeAlias = Tensor | ArrayLike

class Options(TypedDict, total=False):
    outputs: int
    opset: int
    domain: str

def __getattr__(name: str) -> Any: ...
'''

# Operators that have no host path, and refuse float64. tests_native/test_types.py checks this list.
WITHOUT_FLOAT64 = {"DeformConv", "GridSample", "GRU", "LSTM", "MaxRoiPool", "RNN", "RoiAlign"}
NO_KERNEL = ("Identity", "Optional", "Sequence", "Shape", "Size", "SplitToSequence")

TYPE_GROUPS = {
    "floats": "float16 float32 float64",
    "integers": "int8 int16 int32 int64 uint8 uint16 uint32 uint64",
    "8-bit floats": "float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz",
    "6-bit floats": "float6_e2m3fn float6_e3m2fn",
}


def _own() -> list[tuple[str, str]]:
    return sorted(key for key in operators() if key[0] != INTERNAL and versions(*key))


def _summary(domain: str, name: str) -> str:
    return " ".join(inspect.cleandoc(operators()[domain, name].function.__doc__ or "").split("\n\n")[0].split())


def stubs() -> str:
    usual = {name: domain for domain, name in reversed(_own()) if not operators()[domain, name].is_async}
    definitions = [
        f'def {name}{python_signature(versions(domain, name)[-1])}:\n    """{_summary(domain, name)}"""\n'
        for name, domain in sorted(usual.items())
    ]
    return "\n".join([STUBS_START, *definitions]).replace(": Unpack[", ": _Unpack[")


def _types(name: str, signature: Signature) -> str:
    """Of the first input, or of the first output where the inputs only give sizes."""
    formal = (*signature.inputs, *signature.outputs)[0]
    if len(formal.types) == 1 and signature.outputs:
        formal = max(formal, signature.outputs[0], key=lambda it: len(it.types))
    names = [it.name for it in dtypes.ALL if any(f"tensor({it.onnx_name})" in spelled for spelled in formal.types)]
    names = [it for it in names if it != "float64" or name not in WITHOUT_FLOAT64]
    groups = [group for group, members in TYPE_GROUPS.items() if set(members.split()) <= set(names)]
    grouped = {member for group in groups for member in TYPE_GROUPS[group].split()}
    return ", ".join([*groups, *(it for it in names if it not in grouped)])


def _row(domain: str, name: str) -> str:
    known = versions(domain, name)
    since = [version.since for version in known]
    opsets = sorted({max(version, 7) for version in since}) if domain == "" else since
    controls = operators()[domain, name].is_async
    place = "host decides, GPU computes" if controls else "no kernel" if name.startswith(NO_KERNEL) else "GPU"
    summary = _summary(domain, name).replace("|", "\\|").replace("*", "\\*")
    return f"| {name} | {', '.join(map(str, opsets))} | {_types(name, known[-1])} | {place} | {summary} |"


def page() -> str:
    lines = []
    for wanted, title in (("", f"ai.onnx, opsets 7 to {newest_opset()}"), (MICROSOFT, MICROSOFT)):
        lines += ["", f"## {title}", "", "| Operator | Versions | Types | Runs on | What it does |", "| --- " * 5 + "|"]
        lines += [_row(domain, name) for domain, name in _own() if domain == wanted]
    return PAGE.read_text("utf-8").partition(TABLES_START)[0] + TABLES_START + "\n".join(lines) + "\n"


def index() -> str:
    families: dict[str, set[str]] = {}
    for (_, name), operator in operators().items():
        if operator.function.__module__.startswith("onnx_wgsl.ops."):
            families.setdefault(name, set()).add(operator.function.__module__.rpartition(".")[2])
    rows = (f'"{name}": {json.dumps(sorted(modules))}' for name, modules in sorted(families.items()))
    return "{\n" + ",\n".join(rows) + "\n}\n"


def files() -> dict[Path, str]:
    return {STUBS: stubs(), INDEX: index(), PAGE: page()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, "utf-8")
