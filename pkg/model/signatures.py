"""Each operator's inputs, outputs and attributes, from the table that `scripts/tables.py` derives."""

import json
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple


class Parameter(NamedTuple):
    name: str
    option: Literal["single", "optional", "variadic"]
    variable: str | None  # parameters that share one have the same type
    types: tuple[str, ...]  # such as "tensor(float)"


class Attribute(NamedTuple):
    type: str
    required: bool
    default: Any


@dataclass(frozen=True)
class Signature:
    since: int
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    attributes: dict[str, Attribute]

    def input(self, index: int) -> Parameter | None:
        if index < len(self.inputs):
            return self.inputs[index]
        return self.inputs[-1] if self.inputs and self.inputs[-1].option == "variadic" else None


@cache
def _table() -> Any:
    return json.loads(Path(__file__).with_name("signatures.json").read_bytes())


def newest_opset() -> int:
    return int(_table()["opset"])


@cache
def versions(domain: str, name: str) -> list[Signature]:
    def parameters(rows: list[Any]) -> tuple[Parameter, ...]:
        return tuple(Parameter._make([*facts, tuple(_table()["types"][types].split())]) for *facts, types in rows)

    return [
        Signature(
            version["since"],
            parameters(version["inputs"]),
            parameters(version["outputs"]),
            {attribute: Attribute(*facts) for attribute, facts in version["attributes"].items()},
        )
        for version in _table().get(f"{domain}:{name}", [])
    ]


@lru_cache(maxsize=4096)
def signature_at(domain: str, name: str, opset: int) -> Signature | None:
    return next((version for version in reversed(versions(domain, name)) if version.since <= opset), None)
