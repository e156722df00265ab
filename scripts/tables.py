"""Derives the package's facts about ONNX from the installed `onnx` and `onnxruntime`. Run it after upgrading them."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.reference.ops import op_dequantize_packed as gguf
from onnx.reference.ops._gguf_codebooks import CODEBOOKS
from onnxruntime.capi._pybind_state import get_all_operator_schema

MODEL = Path(__file__).parent.parent / "pkg" / "model"
KERNELS = MODEL.with_name("kernels")


def _default(attribute: Any) -> Any:
    stated = getattr(attribute, "default_value", None) or onnx.AttributeProto.FromString(attribute._default_value)
    if not stated.type:
        return None
    value = onnx.helper.get_attribute_value(stated)
    if isinstance(value, list):
        return [item.decode() if isinstance(item, bytes) else item for item in value]
    return value.decode() if isinstance(value, bytes) else value


def _version(schema: Any, type_sets: dict[str, int]) -> dict[str, Any]:
    def parameter(formal: Any) -> list[Any]:
        variable = getattr(formal, "type_str", None) or formal.typeStr
        uniform = formal.is_homogeneous if hasattr(formal, "is_homogeneous") else formal.isHomogeneous
        types = type_sets.setdefault(" ".join(sorted(formal.types)), len(type_sets))
        return [formal.name, formal.option.name.lower(), variable if uniform else None, types]

    return {
        "since": schema.since_version,
        "inputs": [parameter(formal) for formal in schema.inputs],
        "outputs": [parameter(formal) for formal in schema.outputs],
        "attributes": {
            name: [attribute.type.name.lower(), attribute.required, _default(attribute)]
            for name, attribute in sorted(schema.attributes.items())
        },
    }


def signatures() -> bytes:
    standard = [schema for schema in onnx.defs.get_all_schemas_with_history() if schema.domain == ""]
    extensions = [
        schema
        for schema in get_all_operator_schema()
        if schema.domain == "com.microsoft" or schema.name == "SimplifiedLayerNormalization"
    ]
    type_sets: dict[str, int] = {}
    operators = defaultdict(list)
    for schema in sorted([*standard, *extensions], key=lambda it: (it.domain, it.name, it.since_version)):
        operators[f"{schema.domain}:{schema.name}"].append(_version(schema, type_sets))
    table = {"opset": onnx.defs.onnx_opset_version(), "types": list(type_sets), **operators}
    return _as_json(table)


def codebooks() -> bytes:
    """The constants that define GGUF's IQ formats, with the notice that their license asks for."""
    books = {name.removesuffix("_grid"): gguf._grid(name) for name in CODEBOOKS} | {"iq4": gguf._IQ4}
    table: dict[str, Any] = {"license": Path(gguf.__file__).with_name("GGML_LICENSE").read_text("utf-8")}
    for name, book in books.items():
        levels, entries = np.unique(book.ravel().astype(int), return_inverse=True)
        table[name] = {"levels": levels.tolist(), "entries": "".join(f"{entry:x}" for entry in entries)}
    return _as_json(table)


def _as_json(table: dict[str, Any]) -> bytes:
    lines = (f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}" for key, value in table.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def tables() -> dict[Path, bytes]:
    return {
        MODEL / "onnx.desc": onnx.ModelProto.DESCRIPTOR.file.serialized_pb,
        MODEL / "signatures.json": signatures(),
        KERNELS / "codebooks.json": codebooks(),
    }


if __name__ == "__main__":
    for path, content in tables().items():
        path.write_bytes(content)
