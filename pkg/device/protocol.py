"""What the runtime needs from a WebGPU implementation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from ..dtypes import Array

Handle = Any  # an object of the implementation's own, which the runtime only hands back

# GPUBufferUsage flags.
STORAGE = 0x80 | 0x08 | 0x04
UNIFORM = 0x40 | 0x08
READBACK = 0x01 | 0x08
QUERY_RESULTS = 0x200 | 0x04
SHARED_INPUT = 0x80 | 0x02  # storage that the host writes or reads in place, given `SHARED_MEMORY`
SHARED_OUTPUT = STORAGE | 0x01

PACKED_DOT = "packed_4x8_integer_dot_product"
SUBGROUP_ID = "subgroup_id"
LANGUAGE_FEATURES = frozenset({PACKED_DOT, SUBGROUP_ID})  # of WGSL, which a device does not have to request
SHARED_MEMORY = "mappable-primary-buffers"  # wgpu's own, and taken only where the GPU has no memory of its own
SUBGROUPS = "subgroups"
TIMESTAMPS = "timestamp-query"
MOST_PASSES = 2048  # a query set holds 4,096 timestamps
OPTIONAL_FEATURES = ("shader-f16", SUBGROUPS, TIMESTAMPS)
DEFAULT_LIMITS = {
    "maxBufferSize": 256 << 20,
    "maxStorageBufferBindingSize": 128 << 20,
    "maxStorageBuffersPerShaderStage": 8,
    "maxComputeWorkgroupStorageSize": 16 << 10,
    "maxComputeInvocationsPerWorkgroup": 256,
    "maxComputeWorkgroupSizeX": 256,
    "maxComputeWorkgroupsPerDimension": 65535,
}


@dataclass(frozen=True)
class Adapter:
    """A GPU, or a program that emulates one, with the features and limits in force."""

    name: str
    backend: str
    software: bool
    features: frozenset[str] = field(repr=False)
    limits: Mapping[str, int] = field(repr=False)

    def baseline(self) -> "Adapter":
        """With WebGPU's default limits, and no optional features."""
        return replace(self, features=frozenset(), limits=DEFAULT_LIMITS)


class Shader(NamedTuple):
    """WGSL whose bindings are a uniform block, `reads` read-only buffers and `writes` writable ones, in that order."""

    source: str
    reads: int
    writes: int

    @property
    def binding_types(self) -> list[str]:
        return ["uniform", *["read-only-storage"] * self.reads, *["storage"] * self.writes]


class Range(NamedTuple):
    buffer: Handle
    offset: int
    size: int


class Command(NamedTuple):
    pipeline: Handle
    bind_group: Handle
    x: int
    y: int


# Called with a URL, the bytes that have arrived, and the total if the server states it.
Progress = Callable[[str, int, int | None], object]


class Download(Protocol):
    """A fetched file, held outside Python's heap."""

    size: int

    def read(self, offset: int, length: int) -> Array: ...


class Device(Protocol):
    """Every method raises `DeviceError` on a GPU failure, at the latest from the next `read`."""

    adapter: Adapter

    @property
    def lost(self) -> bool:
        """Whether the device has failed for good."""

    def create_buffer(self, size: int, usage: int) -> Handle: ...

    def write(self, buffer: Handle, offset: int, data: Array) -> None:
        """Queue a write of whole words. A buffer of `SHARED_INPUT` usage must be idle, and is written at once."""

    async def compile(self, shaders: Sequence[Shader]) -> list[Handle]: ...

    def bind(self, pipeline: Handle, ranges: Sequence[Range]) -> Handle: ...

    def record(self, commands: Sequence[Command]) -> Handle:
        """The commands in the form that `submit` replays fastest."""

    def submit(self, recorded: Sequence[Handle], copies: Sequence[Range] = (), staging: Handle = None) -> None:
        """Run the commands, and then copy these ranges into `staging`, end to end."""

    async def read(self, buffer: Handle, size: int) -> Array:
        """The start of a buffer of `READBACK` or `SHARED_OUTPUT` usage, after the submitted work that writes it."""

    async def time(self, passes: Sequence[Sequence[Command]]) -> Array:
        """Run at most `MOST_PASSES` passes, and give the nanosecond at which each began and ended, end to end.

        This needs the feature `TIMESTAMPS`.
        """

    async def drain(self) -> None:
        """Wait for all submitted work, where this platform can."""

    def destroy(self, buffer: Handle) -> None:
        """Safe from a finalizer."""
