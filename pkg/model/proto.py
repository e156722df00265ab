"""Parsing ONNX's protocol buffers."""

from functools import cache
from pathlib import Path
from typing import Any

from ..errors import LimitError, ModelError
from ..limits import MAX_FILE_BYTES, MAX_NESTING

Message = Any  # the classes are made at run time

# Files that people mistake for a model: where a tell-tale lies, the tell-tale, and what to say.
_LOOKALIKES = (
    (0, b"version https://git-lfs", "a Git LFS pointer. Fetch the file itself with `git lfs pull`"),
    (0, b"<", "a web page, probably an error from a download. Download the raw file again"),
    (4, b"ORTM", "in ONNX Runtime's own .ort format. Use the .onnx file that it was made from"),
    (0, b"PK\x03\x04", "a zip archive, such as a PyTorch checkpoint. Export the model with torch.onnx.export"),
    (0, b"\x80", "a Python pickle, such as a PyTorch checkpoint. Export the model with torch.onnx.export"),
    (8, b'{"', "a safetensors file, which has weights but no graph. Export the model to ONNX"),
)


@cache
def model_class() -> Any:
    from google.protobuf import descriptor_pool, message_factory  # slow to import, and `ops` never need it

    pool = descriptor_pool.DescriptorPool()  # our own, so as not to clash with the `onnx` package
    pool.AddSerializedFile(Path(__file__).with_name("onnx.desc").read_bytes())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("onnx.ModelProto"))


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(
            f"the model's file has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}. "
            "Save its weights as external data."
        )


def parse_model(data: bytes) -> Message:
    from google.protobuf.message import DecodeError

    check_file_size(len(data))
    try:
        model = model_class().FromString(data)
        if model.HasField("graph"):
            return model
    except (DecodeError, UnicodeDecodeError):
        pass
    start = data[:256].lstrip()
    known = (what for at, sign, what in _LOOKALIKES if data.startswith(sign, at) or start.startswith(sign, at))
    guess = f"cut short, damaged, in another format or nested over {MAX_NESTING} deep. Download or export it again"
    raise ModelError(f"this is not an ONNX model: it is {next(known, guess if data else 'empty')}")
