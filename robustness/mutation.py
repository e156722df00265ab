"""Seeded damage to models, feeds and fixture files. A mutant depends only on its number and on the cases."""

import json
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import onnx_wgsl as ow
import suites
from onnx_wgsl.fixtures import Case, Draft
from onnx_wgsl.fixtures.formats import read_cases
from onnx_wgsl.fixtures.formats.document import parse
from onnx_wgsl.model.proto import Message, model_class

from .building import tensor

Mutant = tuple[bytes, dict[str, Any]]  # a model and its feeds

INTEGERS = (0, 1, -1, 2, -2, 3, 4, 5, 7, 10, 16, 64, 257, 65536, 2**31 - 1, 2**31, 2**32 + 1, 2**63 - 1, -(2**63))
FLOATS = (0.0, -1.0, 0.5, 1e-30, 1e9, 1e30, float("inf"), float("nan"))
MOST_BYTES = 1 << 16  # of a case that is worth mutating
SOURCES = ("fixtures", "onnx_nodes", "control", "fusion", "idioms", "products", "sequence_models")


def _damaged(data: bytes, rng: Random) -> bytes:
    """With a few bytes replaced, dropped, inserted or repeated, or cut short."""
    at, length = rng.randrange(len(data)), rng.randint(1, 4)
    before, span, after = data[:at], data[at : at + length], data[at + length :]
    noise = rng.randbytes(length)
    middle = rng.choice([noise, noise[:1] + span[1:], b"", noise + span, span * 2, None])
    return before if middle is None else before + middle + after


def _slots(message: Message) -> Iterator[tuple[Message, Any]]:
    """Each field that is set, with the message that holds it."""
    for field, value in message.ListFields():
        yield message, field
        if field.message_type:
            for child in [value] if hasattr(value, "DESCRIPTOR") else value:
                yield from _slots(child)


def _other_value(value: Any, words: list[str], rng: Random) -> Any:
    match value:
        case int():
            return rng.choice([value + 1, value - 1, *rng.sample(INTEGERS, 3)])
        case float():
            return rng.choice(FLOATS)
        case bytes():
            return _damaged(value or b" ", rng)
    return rng.choice(["", *words])


def _change_field(model: Message, rng: Random) -> None:
    slots = list(_slots(model))
    telling = [it for it in slots if it[0].DESCRIPTOR.name in ("NodeProto", "AttributeProto", "TensorProto")]
    message, field = rng.choice(telling if telling and rng.random() < 0.8 else slots)
    words = [name for node in model.graph.node for name in (*node.input, *node.output)]
    words = _operators() if field.name == "op_type" else words
    value = getattr(message, field.name)
    if rng.random() < 0.1 or hasattr(value, "DESCRIPTOR"):
        message.ClearField(field.name)
    elif not hasattr(value, "append"):
        setattr(message, field.name, _other_value(value, words, rng))
    elif rng.random() < 0.2:
        value.append(rng.choice(value))
    elif field.message_type or rng.random() < 0.2:
        del value[rng.randrange(len(value))]
    else:
        at = rng.randrange(len(value))
        value[at] = _other_value(value[at], words, rng)


def _change_feed(model: Message, feeds: dict[str, Any], rng: Random) -> None:
    """The model's declarations go, so that the feed reaches the operators."""
    name = rng.choice(sorted(feeds))
    for declared in model.graph.input:
        if declared.type.HasField("tensor_type"):
            declared.type.tensor_type.ClearField("shape")
    if not isinstance(x := feeds[name], np.ndarray):
        return
    if x.size and rng.random() < (0.6 if x.dtype.kind == "i" else 0.2):
        feeds[name] = x = x.copy()
        odd = np.array(rng.choice(FLOATS if x.dtype.kind == "f" else INTEGERS))
        with np.errstate(all="ignore"):
            x.flat[rng.randrange(x.size)] = odd.astype(x.dtype)
        return
    shape, at = list(x.shape), rng.randint(0, x.ndim)
    shape[at : at + rng.randint(0, 1)] = rng.choice([[], [0], [1], [2], [5]])
    feeds[name] = np.resize(x, shape)


def _freeze_feeds(model: Message, feeds: dict[str, Any]) -> None:
    """As initializers, they go through the passes and the host's folding."""
    for declared in list(model.graph.input):
        if isinstance(value := feeds.get(declared.name), np.ndarray):
            model.graph.initializer.add(**tensor(declared.name, value))
            model.graph.input.remove(declared)


@cache
def _drafts() -> list[Draft]:
    sources = suites.sources()
    return [draft for name in SOURCES for draft in sources[name]()]


@cache
def _operators() -> list[str]:
    return sorted({draft.name.split("/")[1] for draft in _drafts() if draft.name.startswith("onnx_nodes/")})


@cache
def _small_case(index: int) -> Case | None:
    case = _drafts()[index].resolve()
    size = len(case.model) + sum(getattr(feed, "nbytes", 0) for feed in case.runs[0].feeds.values())
    return case if size <= MOST_BYTES else None


def model_mutant(number: int) -> Mutant:
    rng, case = Random(number), None
    while case is None:
        case = _small_case(rng.randrange(len(_drafts())))
    model, feeds = model_class().FromString(case.model), dict(case.runs[0].feeds)
    if rng.random() < 0.1:
        return _damaged(case.model, rng), feeds
    for _ in range(rng.choice([1, 1, 2, 3])):
        with suppress(ValueError):  # the number does not fit the field
            _change_feed(model, feeds, rng) if feeds and rng.random() < 0.4 else _change_field(model, rng)
    if rng.random() < 0.3:
        _freeze_feeds(model, feeds)
    return model.SerializeToString(), feeds


def _change_item(document: Any, rng: Random) -> None:
    """Walk down from the top at random, and replace or drop what is there."""
    while True:
        key: Any = rng.choice(list(document)) if isinstance(document, dict) else rng.randrange(len(document))
        if not (isinstance(document[key], dict | list) and document[key] and rng.random() < 0.9):
            break
        document = document[key]
    if rng.random() < 0.2:
        del document[key]
    else:
        document[key] = rng.choice(
            [*INTEGERS, *INTEGERS, 0.5, 1e300, None, True, "", "int4", [], {}, [[]], {"$ref": 1}]
        )


def fixture_mutant(number: int) -> list[Mutant] | str:
    """The damaged file's models and feeds, or "error", or a traceback."""
    rng = Random(number)
    original = rng.choice(sorted(suites.OWN_FIXTURES.glob("*.json*")))
    document = parse(original)
    cases = document["cases"] if isinstance(document, dict) else document
    cases[:] = [rng.choice(cases)]
    if rng.random() < 0.2:
        data = _damaged(json.dumps(document).encode(), rng)
    else:
        _change_item(document, rng)
        data = json.dumps(document).encode()
    with TemporaryDirectory() as folder:
        (path := Path(folder) / original.name).write_bytes(data)
        try:
            return [(case.model, run.feeds) for it in read_cases(path) for case in [it.resolve()] for run in case.runs]
        except Exception as error:
            return "error" if isinstance(error, ow.Error) else traceback.format_exc()
