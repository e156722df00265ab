"""Bad models and feeds get an error that names the cause. Odd but valid ones work."""

import pickle
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import onnx_wgsl as ow
from onnx_wgsl.model.proto import Message

from .building import assert_equal, model, node, normal, refused, replaced, run, tensor, whole

W = whole(3, 2)
X = whole(4, 3, seed=1)


def _product() -> Message:
    return model([node("MatMul", "x w", "y", "dense")], {"x": ("float32", [-1, 3])}, w=W)


async def check_files_that_are_not_models() -> None:
    valid = _product().SerializeToString()
    lookalikes = {
        "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 102400\n",
        "web page": b"\n<!DOCTYPE html><html><title>404</title></html>",
        "cut short": valid[: len(valid) // 2],
        ".ort format": b"\x14\0\0\0ORTM\0\0\0\0",
        "zip archive, such as a PyTorch checkpoint": b"PK\x03\x04\0\0\x08\x08" + bytes(40),
        "pickle, such as a PyTorch checkpoint": pickle.dumps({"weight": [1.0]}, 2),
        "safetensors": (32).to_bytes(8, "little") + b'{"w": {"dtype": "F32"}}',
        "empty": b"",
    }
    for phrase, data in lookalikes.items():
        with refused(ow.ModelError, phrase):
            await run(data)
    for length in range(len(valid)):
        with refused(ow.Error):
            await run(valid[:length], x=X)
    for path in ("no such model.onnx", ".", "a\0b"):
        with refused(ow.ModelError, repr(path), "cannot be read"):
            await run(path)
    with refused(ow.InputError, "not int"):
        await run(3)


def _saved_with_external_data(folder: Path, **fields: str) -> Path:
    proto = _product()
    (weight,) = proto.graph.initializer
    weight.ClearField("raw_data")
    weight.data_location = weight.EXTERNAL
    for key, value in fields.items():
        weight.external_data.add(key=key, value=value)
    folder.mkdir(exist_ok=True)
    (path := folder / "modèle à moi.onnx").write_bytes(proto.SerializeToString())
    return path


async def check_external_data() -> None:
    with TemporaryDirectory() as name:
        outside, folder = Path(name) / "outside.bin", Path(name) / "mes modèles"
        path = _saved_with_external_data(folder, location="poids é.bin")
        with refused(ow.ModelError, "'w'", "poids é.bin", "beside the model"):
            await run(path, x=X)
        (folder / "poids é.bin").write_bytes(W.tobytes()[:-1])
        with refused(ow.ModelError, "'w'", "has 23 bytes, not 24", "Download it again"):
            await run(path, x=X)
        (folder / "poids é.bin").write_bytes(W.tobytes())
        assert_equal(await run(path, x=X), [X @ W])
        with refused(ow.ModelError, "'w'", "by its path or URL"):
            await run(path.read_bytes(), x=X)
        for fields in ({"offset": "-1"}, {"length": str(2**40)}, {"offset": str(2**70)}):
            with refused(ow.ModelError, "'w'"):
                await run(_saved_with_external_data(folder, location="poids é.bin", **fields), x=X)

        outside.write_bytes(W.tobytes())  # which would load, if it were read
        (folder / "link.bin").symlink_to(outside)
        for location in ("../outside.bin", "..\\outside.bin", "a/../../outside.bin", str(outside), "link.bin", ""):
            with refused(ow.ModelError, "'w'", "outside the model's folder"):
                await run(_saved_with_external_data(folder, location=location), x=X)


async def check_malformed_graphs() -> None:
    image, filters = normal(1, 3, 4, 4), normal(2, 5, 1, 1)
    faults = {
        ("cycle", "'one'", "'two'"): [node("Add", "x b", "y", "one"), node("Relu", "y", "b", "two")],
        ("Add 'sum'", "'ghost'", "nothing in the model defines"): [node("Add", "x ghost", "y", "sum")],
        ("output", "'y'"): [node("Relu", "x", "z")],
        ("'one'", "'two'", "both define 'y'"): [node("Relu", "x", "y", "one"), node("Abs", "x", "y", "two")],
        ("Relu 'one'", "'w'", "already"): [node("Relu", "x", "w", "one"), node("Abs", "w", "y")],
        ("Softmax 'odd'", "axis must be of type int"): [node("Softmax", "x", "y", "odd", axis="last")],
        ("Softmax 'odd'", "axis 7 is out of range"): [node("Softmax", "x", "y", "odd", axis=7)],
        ("Relu 'odd'", "no attribute 'alpha'"): [node("Relu", "x", "y", "odd", alpha=1.0)],
        ("MaxPool 'odd'", "kernel_shape is missing"): [node("MaxPool", "x", "y", "odd")],
        ("Conv 'odd'", "3 channels", "5"): [node("Conv", "x w", "y", "odd")],
        ("Add 'odd'", "do not broadcast"): [node("Add", "x w", "y", "odd")],
        ("MatMul 'odd'", "inner sizes"): [node("MatMul", "x w", "y", "odd")],
        ("Div 'odd'", "B is missing"): [node("Div", "x", "y", "odd")],
        ("Relu 'odd'", "at most 1 inputs"): [node("Relu", "x x", "y", "odd")],
    }
    for phrases, nodes in faults.items():
        with refused(ow.Error, *phrases):
            await run(model(nodes, w=filters), x=image)


async def check_an_opset_that_is_too_new() -> None:
    proto = _product()
    proto.opset_import[0].version = 99
    with refused(ow.UnsupportedError, "opset 99", "Upgrade"):
        await run(proto, x=X)


async def check_tensor_data_that_disagrees_with_its_shape() -> None:
    for dims, phrase in (([3, 3], "has 24 bytes"), ([2, 2], "takes 16"), ([-3, -2], "negative")):
        proto = _product()
        proto.graph.initializer[0].dims[:] = dims
        with refused(ow.ModelError, "'w'", phrase):
            await run(proto, x=X)


async def check_sparse_tensors() -> None:
    def sparse(indices: Any) -> Message:
        proto = model([node("Identity", "w", "y")], "")
        proto.graph.sparse_initializer.add(values=tensor("w", [5, 6]), indices=tensor("", indices), dims=[2, 2])
        return proto

    for valid in ([1, 2], [[0, 1], [1, 0]]):
        assert_equal(await run(sparse(valid)), [[[0, 5], [6, 0]]])
    for invalid in ([1, 4], [-1, 2], [1], [0, 1, 2], [[0, 2], [1, 0]], [0.0, 1.0]):
        with refused(ow.ModelError, "'w'", "do not fit"):
            await run(sparse(invalid))


async def check_bad_feeds() -> None:
    session = await ow.InferenceSession.create(_product())
    faults: dict[tuple[str, ...], Any] = {
        ("'x'", "is missing"): {},
        ("no input 'z'", "['x']"): {"x": X, "z": X},
        ("'x'", "must be float32, not float64", "astype"): {"x": X.astype(np.float64)},
        ("'x'", "[None, 3], not [3]"): {"x": X[0]},
        ("'x'", "not [3, 4]"): {"x": X.T},
        ("'x'", "cannot be read"): {"x": [[1, 2, 3], [4]]},
        ("'x'", "str"): {"x": [["a", "b", "c"]]},
        ("'x'", "object"): {"x": None},
        ("must be a dict", "['x']"): [X],
    }
    for phrases, feeds in faults.items():
        with refused(ow.InputError, *phrases):
            await session.run_async(None, feeds)
    with refused(ow.InputError, "no output 'z'", "['y']"):
        await session.run_async(["z"], {"x": X})
    assert_equal(await session.run_async(None, {"x": X}), [X @ W])


async def check_indices_out_of_range() -> None:
    shapes = {  # of the indices, and of any updates
        "Gather": [(1,)],
        "GatherElements": [(1, 1)],
        "GatherND": [(1, 1)],
        "ScatterElements": [(1, 1), (1, 1)],
        "ScatterND": [(1, 1), (1, 3)],
    }
    for operator, (shape, *updates) in shapes.items():
        nodes = [node(operator, "x i u" if updates else "x i", "t", "lookup"), node("Relu", "t", "y")]
        session = await ow.InferenceSession.create(model(nodes, "i", x=X, u=whole(*updates[0]) if updates else 0))
        for index in (4, -5, 2**32, -(2**63)):
            with refused(ow.InputError, f"{operator} 'lookup'", "out of range for size 4"):
                await session.run_async(None, {"i": np.full(shape, index, np.int64)})
        first, again = [await session.run_async(None, {"i": np.full(shape, index, np.int64)}) for index in (0, -4)]
        assert_equal(first, again)
    embedding = node("com.microsoft.GatherBlockQuantized", "w x scales", "y", "embedding", block_size=16)
    with refused(ow.InputError, "'embedding'", "out of range for size 4"):
        await run(model([embedding], w=np.ones((4, 8), np.uint8), scales=normal(4, 1)), x=np.int64([0, 4]))


async def check_a_bad_index_follows_its_tensor_and_costs_no_wait() -> None:
    session = await ow.InferenceSession.create(model([node("Gather", "w x", "y", "embedding")], w=X))
    device, waits = session.gpu.device, []
    read = device.read
    with replaced(device, "read", lambda *where: waits.append(where) or read(*where)):
        (bad,), (good,) = [await session.run_async(None, {"x": np.int64([at])}, on_gpu=True) for at in (9, 1)]
        assert not waits
        assert_equal(await good.numpy_async(), X[[1]])
        assert len(waits) == 1
    for derived in (bad + good, bad):
        with refused(ow.InputError, "Gather 'embedding'", "out of range"):
            await derived.numpy_async()


async def check_arrays_in_any_form() -> None:
    session = await ow.InferenceSession.create(_product())
    for x in (X, whole(6000, 3)):  # small arrays are copied, and large ones borrowed
        frozen, unaligned = x.copy(), np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
        frozen.flags.writeable = False
        spaced, mirrored = np.repeat(x, 2, 1)[:, ::2], x[::-1].copy()[::-1]
        for form in (spaced, mirrored, np.asfortranarray(x), frozen, unaligned, x.astype(">f4"), x.tolist()):
            assert_equal(await session.run_async(None, {"x": form}), [x @ W])
    scalar = model([node("Neg", "x", "y")], {"x": ("float32", [])})
    for number in (np.float32(2), np.array(2, ">f4"), 2.0, 2):
        assert_equal(await run(scalar, x=number), [-2])


async def check_unused_inputs_and_initializers_listed_as_inputs() -> None:
    proto = model([node("MatMul", "x w", "y")], "x w unused", w=W)
    assert_equal(await run(proto, x=X, unused=X), [X @ W])
    assert_equal(await run(proto, x=X, unused=X, w=-W), [X @ -W])
    proto.ir_version = 3
    assert_equal(await run(proto, x=X, unused=X), [X @ W])


async def check_names_with_any_characters() -> None:
    names = [
        "*/ } fn main() {\n",
        "{{ 7 * 7 }} {% x %} {0} %s",
        "\0run",
        "名前 🙂 '\"\\",
        "y#export",
        "constant#0",
        "y",
    ]
    nodes = [node("Add", [a, a], [b], b) for a, b in pairwise(names)]
    with ow.watch() as kernels:
        results = await run(model(nodes, {names[0]: None}, names[::-1]), **{names[0]: X})
    assert_equal(results, [X * 2**at for at in reversed(range(len(names)))])
    assert not any(name in kernel.source for kernel in kernels for name in names[:-1])
    for name in names:
        with refused(ow.InputError, repr(name)):
            await run(model([node("Softmax", "x", "y", name, axis=7)]), x=X)
