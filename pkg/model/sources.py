"""Where a model and its external data come from: a path, a URL, bytes, or a ModelProto."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Protocol
from urllib.parse import quote, urljoin

import numpy as np

from ..device import platform
from ..device.protocol import Download, Progress
from ..dtypes import Array
from ..errors import InputError, ModelError
from .proto import Message, check_file_size, parse_model
from .tensors import ExternalData, external_fields


class Serializable(Protocol):
    def SerializeToString(self) -> bytes: ...  # noqa: N802


Source = str | os.PathLike[str] | bytes | bytearray | memoryview | Serializable

_PIECE = 16 << 20


def is_url(source: Source) -> bool:
    return isinstance(source, str) and source.startswith(("http://", "https://"))


async def load(source: Source, progress: Progress | None = None) -> tuple[Message, ExternalData]:
    if is_url(source):
        _, model, files = await _download_all(str(source), progress)
        return model, partial(_from_download, files)
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        return parse_model(_read_file(path)), partial(_from_folder, path)
    if isinstance(source, bytes | bytearray | memoryview):
        return parse_model(bytes(source)), _from_nowhere
    if hasattr(source, "SerializeToString"):
        return parse_model(source.SerializeToString()), _from_nowhere
    raise InputError(f"a model is a path, a URL, bytes or a ModelProto, not {type(source).__name__}")


async def save(url: str, path: Path, progress: Progress | None = None) -> None:
    """Download a model to `path`, with its external data beside it."""
    main, _, files = await _download_all(url, progress)
    for target, file in {**{path.parent / _relative(it): files[it] for it in files}, path: main}.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as written:
            written.writelines(file.read(at, min(_PIECE, file.size - at)).data for at in range(0, file.size, _PIECE))


async def _download_all(url: str, progress: Progress | None) -> tuple[Download, Message, dict[str, Download]]:
    file = await _download(url, progress)
    check_file_size(file.size)
    model = parse_model(file.read(0, file.size).tobytes())
    locations = dict.fromkeys(_locations(model))
    return file, model, {it: await _download(urljoin(url, quote(str(_relative(it)))), progress) for it in locations}


def _read_file(path: Path) -> bytes:
    try:
        check_file_size(path.stat().st_size)
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise ModelError(f"the model {str(path)!r} cannot be read: {error}") from error


async def _download(url: str, progress: Progress | None) -> Download:
    try:
        return await platform().fetch(url, progress or (lambda *_: None))
    except (OSError, ValueError) as error:
        raise ModelError(f"{url} cannot be downloaded: {error}") from error


def _locations(message: Message) -> Iterator[str]:
    if message.DESCRIPTOR.name == "TensorProto":
        if fields := external_fields(message):
            yield fields.get("location", "")
        return
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "DESCRIPTOR") else value:
                yield from _locations(child)


def _outside(location: str) -> ModelError:
    return ModelError(
        f"the external data {location!r} lies outside the model's folder, so it was not read. "
        "Save the model again with its data beside it."
    )


def _relative(location: str) -> PurePosixPath:
    path = PureWindowsPath(location)  # which takes either kind of slash, and knows drives
    if path.anchor or ".." in path.parts or not path.parts or "\0" in location:
        raise _outside(location)
    return PurePosixPath(*path.parts)


def _check_length(location: str, size: int, end: int) -> None:
    if size < end:
        raise ModelError(f"the external data {location!r} has {size:,} bytes, not {end:,} or more. Download it again.")


def _from_folder(model: Path, location: str, offset: int, length: int) -> Array:
    path = Path(os.path.realpath(model.parent / _relative(location)))  # `resolve` may raise on a loop of links
    # Download caches link both files into a store, so the folder of the model's real file counts too.
    if not any(path.is_relative_to(folder) for folder in (model.parent.resolve(), model.resolve().parent)):
        raise _outside(location)
    try:
        _check_length(location, path.stat().st_size, offset + length)
        return np.fromfile(path, np.uint8, length, offset=offset)
    except OSError as error:
        raise ModelError(f"the external data {location!r} must be beside the model: {error.strerror}") from error


def _from_download(files: dict[str, Download], location: str, offset: int, length: int) -> Array:
    _check_length(location, files[location].size, offset + length)
    return files[location].read(offset, length)


def _from_nowhere(location: str, offset: int, length: int) -> Array:
    raise ModelError(f"the model keeps weights in {location!r}. Open it by its path or URL, so that they can be found.")
