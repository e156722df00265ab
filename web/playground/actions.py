"""What the playground does, in its worker. Nothing here blocks, so JSPI is not needed."""

import io
import linecache
import re
import shutil
import time
import traceback
import warnings
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from math import inf
from pathlib import Path
from statistics import median
from typing import Any

import js
import numpy as np
from pyodide.code import eval_code_async
from pyodide.ffi import to_js

import onnx_wgsl as ow
from onnx_wgsl import demo
from onnx_wgsl.dtypes import Array
from onnx_wgsl.errors import require
from onnx_wgsl.model.graph import ValueInfo
from onnx_wgsl.printing import type_of
from onnx_wgsl.runtime.dispatch import Kernel
from onnx_wgsl.tools.ceilings import Ceilings
from onnx_wgsl.tools.inputs import random_feeds
from onnx_wgsl.tools.profiling import profile_async

Result = dict[str, Any]

MODELS = Path("models")
CODE = "<playground>"
RUNS = 3
MOST_PRINTED = 100_000  # characters; a loop that prints without end would otherwise freeze the page

warnings.simplefilter("ignore", ow.SoftwareAdapterWarning)  # The footer says so.
session: ow.InferenceSession | None = None
namespace: dict[str, Any] = {"__name__": "__main__"}


def post(**message: object) -> None:
    js.postMessage(to_js(message, dict_converter=js.Object.fromEntries, create_pyproxies=False))


async def answer(request: Any) -> None:
    name, *arguments = request.to_py()
    try:
        await ow.connect()
        post(result=await ACTIONS[name](*arguments))
    except ow.Error as error:
        post(error=str(error))
    except MemoryError:
        post(error="That needs more memory than this page can have.")
    except Exception:
        post(error=traceback.format_exc())


async def start() -> Result:
    adapter = ow.gpu().adapter
    caveat = ", a software adapter that is far slower than a GPU" if adapter.software else ""
    return {"adapter": f"Running on {adapter.name}{caveat}", "sample": demo.SAMPLE.read_bytes()}


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.{0 if seconds >= 0.1 else 2}f} ms"


def _listed(kernels: Iterable[Kernel]) -> list[Result]:
    titled = ((f"{it.name}: {', '.join(it.nodes)}".removesuffix(": "), it.source) for it in kernels)
    return [{"title": title, "source": source} for title, source in titled]


def _distinct(kernels: Iterable[Kernel]) -> list[Result]:
    return _listed({(it.nodes, it.source): it for it in kernels}.values())


# Pictures


async def _bicubic(pixels: Array, scale: float) -> Array:
    """Pillow's filter, which browsers lack."""
    x, scales = ow.Tensor(pixels).astype("float32"), [scale, scale, 1.0]
    resized = ow.ops.Resize(x, scales=scales, mode="cubic", cubic_coeff_a=-0.5, exclude_outside=1, antialias=1)
    return await ow.ops.Round(ow.ops.Clip(resized, 0, 255)).astype("uint8").numpy_async()


async def _enlarged(rgba: Array) -> Result:
    began = time.perf_counter()
    with ow.watch() as kernels:
        colours = await demo.enlarge(rgba[..., :3])
    seconds = time.perf_counter() - began
    # A channel at a time, which keeps the float32 form of the largest picture within WebGPU's limits.
    bicubic = np.dstack([await _bicubic(rgba[..., [channel]], demo.SCALE) for channel in range(4)])
    height, width, _ = colours.shape
    return {
        "ours": np.dstack([colours, bicubic[..., 3]]),
        "bicubic": bicubic,
        "width": width,
        "height": height,
        "facts": [
            ["Size", f"{rgba.shape[1]} x {rgba.shape[0]} to {width} x {height}"],
            ["Time", f"{_duration(seconds)}, with set-up"],
        ],
        "kernels": _distinct(kernels),
    }


def _for_canvas(result: Result) -> Result:
    return result | {side: result[side].tobytes() for side in ("ours", "bicubic")}


async def enlarge_picture(data: memoryview, width: int, height: int, *whole: int) -> Result:
    result = await _enlarged(np.frombuffer(data, np.uint8).reshape(height, width, 4))
    if whole != (width, height):
        result["facts"].append(["Cropped", f"to the middle of {whole[0]} x {whole[1]}"])
    return _for_canvas(result)


async def enlarge_sample(data: memoryview, width: int, height: int, *_: int) -> Result:
    """The sample is shrunk first, so that there is a right answer to compare with."""
    original = np.frombuffer(data, np.uint8).reshape(height, width, 4)
    result = await _enlarged(await _bicubic(original, 1 / demo.SCALE))
    ours, bicubic = (demo.psnr(result[side][..., :3], original[..., :3]) for side in ("ours", "bicubic"))
    result["facts"].append(["PSNR", f"{ours:.1f} dB; bicubic {bicubic:.1f} dB"])
    return _for_canvas(result)


# Models


async def open_files(*files: tuple[str, memoryview]) -> Result:
    """A model and its external data. They stay in `models/`, where the user's Python can open them."""
    names = [name for name, _ in files if name.lower().endswith(".onnx")]
    require(len(names) == 1, "Choose one .onnx file, together with any external data that it has.")
    shutil.rmtree(MODELS, ignore_errors=True)
    MODELS.mkdir()
    for name, data in files:
        (MODELS / Path(name).name).write_bytes(data)
    return await _open(MODELS / Path(names[0]).name)


async def open_demo() -> Result:
    return await _open(demo.MODEL)


async def _open(path: Path) -> Result:
    global session
    if session:
        session.close()
    session = await ow.InferenceSession.create(path)
    symbols: dict[str, int] = {}
    inputs = [{"name": it.name, "declared": type_of(it), "shape": _guess(it, symbols)} for it in session.get_inputs()]
    return {"name": path.name, "inputs": inputs}


def _guess(declared: ValueInfo, symbols: dict[str, int]) -> str:
    """A shape to start from: a batch of one, pictures of 128 pixels, and sequences of 16."""
    sizes = []
    for axis, size in enumerate(declared.shape):
        usual = 1 if axis == 0 else 128 if len(declared.shape) == 4 else 16
        sizes.append(symbols.setdefault(size, usual) if isinstance(size, str) else usual if size is None else size)
    return ", ".join(map(str, sizes))


def _shape(name: str, text: str) -> list[int]:
    sizes = re.split(r"[\s,x]+", text.strip(" ,[]()"))
    require(
        all(it.isdecimal() for it in sizes if it), f"The shape of {name!r} must be sizes such as 1, 3, not {text!r}."
    )
    return [int(it) for it in sizes if it]


def _summary(value: Array | Sequence[Array] | None) -> list[str]:
    if not isinstance(value, np.ndarray):
        return ["absent" if value is None else f"a sequence of {len(value)}", ""]
    values = f"{value.min():.4g} to {value.max():.4g}, mean {value.mean(dtype=np.float64):.4g}" if value.size else ""
    return [f"{value.dtype}{list(value.shape)}", values]


async def run_model(*texts: str) -> Result:
    assert session  # The page offers a run only once a model is open.
    inputs = session.get_inputs()
    feeds = random_feeds(
        inputs, shapes={it.name: _shape(it.name, text) for it, text in zip(inputs, texts, strict=True)}
    )
    times = []
    for _ in range(1 + RUNS):
        began = time.perf_counter()
        outputs = await session.run_async(None, feeds)
        times.append(time.perf_counter() - began)
    found = await profile_async(
        session,
        feeds,
        runs=RUNS,
        ceilings=Ceilings(inf, inf),  # The page shows no shares of them, so they need not be measured.
        progress=lambda done, total: post(state="Profiling…", share=done / total),
    )
    rows = [
        {"index": at, "name": it.kernel.name, "nodes": ", ".join(it.kernel.nodes), "time": _duration(it.seconds)}
        | {"share": it.seconds / found.seconds if it.seconds else 0}
        for at, it in enumerate(found.kernels)
    ]
    return {
        "facts": [
            ["First run", f"{_duration(times[0])}, with compiling"],
            ["Later runs", f"{_duration(median(times[1:]))}, the median of {RUNS}"],
        ],
        "outputs": [[it.name, *_summary(value)] for it, value in zip(session.get_outputs(), outputs, strict=True)],
        "method": f"slowest first, timed by {found.method}",
        "profile": sorted(rows, key=lambda row: -row["share"]),
        "kernels": _listed(it.kernel for it in found.kernels),
    }


# Python


class _Printed(io.TextIOBase):
    def __init__(self) -> None:
        self._room = MOST_PRINTED

    def write(self, text: str) -> int:
        if text and self._room > 0:
            shown = text[: self._room]
            self._room -= max(len(text), 10)  # Each piece is a message, which costs more than its characters.
            post(printed=shown if self._room > 0 else f"{shown}\n[The rest is not shown.]\n")
        return len(text)


async def run_code(code: str) -> Result:
    """As in a notebook: names last between runs, `await` works anywhere, and a last expression is shown."""
    linecache.cache[CODE] = len(code), None, code.splitlines(keepends=True), CODE
    failure, printed = "", _Printed()
    with ow.watch() as kernels, redirect_stdout(printed), redirect_stderr(printed):
        try:
            if (value := await eval_code_async(code, namespace, filename=CODE)) is not None:
                print(repr(value))
        except BaseException as error:  # also `exit()`, which would otherwise end Python
            frames = error.__traceback__
            while frames and frames.tb_frame.f_code.co_filename != CODE:
                frames = frames.tb_next
            failure = "".join(traceback.format_exception(type(error), error, frames))
    return {"traceback": failure, "kernels": _distinct(kernels)}


ACTIONS: dict[str, Callable[..., Awaitable[Result]]] = {
    it.__name__: it for it in (start, enlarge_picture, enlarge_sample, open_files, open_demo, run_model, run_code)
}
