"""What the commands on a model share: finding the file, making its inputs, and choosing the GPU."""

import asyncio
import hashlib
import json
import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import quote

import numpy as np
import typer

from ..cache import cached
from ..dtypes import Array
from ..errors import InputError, require
from ..feeds import as_array
from ..model.graph import ValueInfo
from ..model.sources import is_url, save
from ..runtime.gpu import Gpu
from ..tools.inputs import declared_inputs, random_feeds
from .console import adapter_line, errors, plain, working


def _option(panel: str, *names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel=panel, **details)


Model = Annotated[
    str, typer.Argument(metavar="MODEL", help="An .onnx file, its URL, or hf://OWNER/REPO/FILE on Hugging Face.")
]
Inputs = Annotated[
    list[str] | None,
    _option(
        "Inputs",
        "--input",
        "-i",
        metavar="VALUE",
        help="NAME=FILE.npy, NAME=NUMBERS in JSON, or FILE.npz for several. The other inputs are random.",
    ),
]
Sizes = Annotated[
    list[str] | None, _option("Inputs", "--size", "-s", metavar="SYMBOL=N", help="A symbolic size. The default is 1.")
]
Shapes = Annotated[
    list[str] | None, _option("Inputs", "--shape", metavar="NAME=2x3x4", help="The whole shape of a random input.")
]
Seed = Annotated[int, _option("Inputs", min=0, metavar="N", help="For the random inputs.")]
AdapterName = Annotated[str | None, _option("GPU", metavar="TEXT", help="Part of a name that `devices` lists.")]
ScheduleName = Annotated[
    Literal["hardware", "software"] | None, _option("GPU", help="By default, the one that suits the adapter.")
]
Baseline = Annotated[bool, _option("GPU", "--baseline", help="Use WebGPU's default limits and no optional features.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace what exists.")]


class Prepared(NamedTuple):
    path: Path
    feeds: dict[str, Array]

    @property
    def inputs(self) -> str:
        listed = [f"{name} {x.dtype}{list(x.shape)}" for name, x in self.feeds.items()]
        return ", ".join(listed[:4]) + (f", and {len(listed) - 4} more" if listed[4:] else "") or "none"


def prepare(
    model: str, inputs: Sequence[str] | None, sizes: Sequence[str] | None, shapes: Sequence[str] | None, seed: int
) -> Prepared:
    sized = {name: _numbers(name, text, r"\d+", "a number")[0] for name, text in _pairs("--size", sizes)}
    shaped = {name: _numbers(name, text, r"(\d+([x,]\d+)*)?", "like 2x3x4") for name, text in _pairs("--shape", shapes)}
    path = locate(model)
    declared = asyncio.run(declared_inputs(path))
    given = {
        name: x for text in inputs or () for name, x in _read_input(text, {it.name: it for it in declared}).items()
    }
    feeds = random_feeds(declared, given=given, sizes=sized, shapes=shaped, seed=seed)
    _note_open_sizes(declared, {*given, *shaped}, {*sized})
    return Prepared(path, feeds)


def _note_open_sizes(declared: Sequence[ValueInfo], fixed_inputs: set[str], fixed_sizes: set[str]) -> None:
    known = fixed_sizes | {size for it in declared if it.name in fixed_inputs for size in it.shape}
    free = [it for it in declared if it.name not in fixed_inputs]
    symbols = {size: None for it in free for size in it.shape if isinstance(size, str) and size not in known}
    if symbols:
        errors.print(plain(f"note: taking 1 for {', '.join(symbols)}. Choose with --size {next(iter(symbols))}=N."))
    if names := [it.name for it in free if None in it.shape]:
        errors.print(plain(f"note: taking 1 for the unnamed sizes of {', '.join(names)}. Choose with --shape."))


def arrays_in(results: Sequence[Any]) -> list[Array]:
    """With sequences spread out, and without absent optionals."""
    return [x for it in results if it is not None for x in (it if isinstance(it, list) else [it])]


def describe(gpu: Gpu) -> str:
    return f"{adapter_line(gpu.adapter)}, {gpu.schedule.name} schedule"


def locate(model: str) -> Path:
    """A file on this machine. One from elsewhere is downloaded once, into the cache."""
    url = _url(model)
    if not is_url(url):
        return Path(model)

    def download(folder: Path) -> None:
        with working("Downloading, in MB") as report:
            saving = save(url, folder / "model.onnx", lambda _, done, total: report(done >> 20, total and total >> 20))
            asyncio.run(saving)

    folder = cached(f"download-{hashlib.sha256(url.encode()).hexdigest()[:16]}", download)
    errors.print(plain(f"Using the download in {folder}. Delete that folder to fetch it again."))
    return folder / "model.onnx"


def _url(model: str) -> str:
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    if not model.startswith("hf://"):  # The address of a file's page on the hub stands for the file.
        return re.sub(rf"^({re.escape(hub)}/[^/]+/[^/]+)/blob/", r"\1/resolve/", model)
    if not (found := re.fullmatch(r"hf://([^/@]+/[^/@]+)(?:@([^/]+))?/(.+)", model)):
        raise InputError(f"name a file on Hugging Face as hf://OWNER/REPO[@REVISION]/FILE, not as {model}")
    return f"{hub}/{quote(found[1])}/resolve/{quote(found[2] or 'main')}/{quote(found[3])}"


def _pairs(flag: str, texts: Sequence[str] | None) -> list[tuple[str, str]]:
    for text in texts or ():
        require("=" in text, f"{flag} takes NAME=VALUE, not {text!r}")
    return [text.rpartition("=")[::2] for text in texts or ()]


def _numbers(name: str, text: str, pattern: str, wanted: str) -> list[int]:
    require(re.fullmatch(pattern, text), f"the value for {name!r} must be {wanted}, not {text!r}")
    return [int(number) for number in re.findall(r"\d+", text)]


def _read_input(text: str, declared: Mapping[str, ValueInfo]) -> dict[str, Array]:
    name, _, value = ("", "", text) if Path(text).is_file() or "=" not in text else text.partition("=")
    if value.endswith(".npz"):
        require(not name, f"an .npz file names its own inputs: pass --input {value}")
        return _load(value)
    require(name or len(declared) == 1, f"say which input {value} is for, as NAME={value}. They are {list(declared)}.")
    name = name or next(iter(declared))
    if value.endswith(".npy"):
        return {name: next(iter(_load(value).values()))}
    require(name in declared, f"the model has no input {name!r}. Its inputs are {list(declared)}.")
    try:
        array = as_array(declared[name], json.loads(value))
    except ValueError as error:
        raise InputError(f"{value!r} is not an .npy file, an .npz file, or numbers that suit {name!r}") from error
    return {name: array}


def _load(path: str) -> dict[str, Array]:
    try:
        loaded = np.load(path, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {Path(path).stem: loaded}
        with loaded:
            return dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a NumPy file of numbers, or is cut short") from error
