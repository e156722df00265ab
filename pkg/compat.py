"""The parts of onnxruntime's interface that its programs expect, and that mostly have no work to do here.

An option that only steers ONNX Runtime's own machinery is accepted. One that would change results is refused.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NoReturn

from .errors import UnsupportedError, require
from .model.graph import ValueInfo
from .model.proto import Message

PROVIDER = "WebGpuExecutionProvider"

NodeArg = ValueInfo
Providers = Sequence[str | tuple[str, dict[Any, Any]]]


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


@dataclass(slots=True)
class _Options:
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    _entries: dict[str, str] = field(default_factory=dict, repr=False)

    def _add_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def _get_entry(self, key: str) -> str:
        require(key in self._entries, f"these options have no entry {key!r}")
        return self._entries[key]


@dataclass(slots=True)
class SessionOptions(_Options):
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    inter_op_num_threads: int = 0
    intra_op_num_threads: int = 0
    optimized_model_filepath: str = ""
    profile_file_prefix: str = "onnxruntime_profile_"
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True

    add_session_config_entry = _Options._add_entry
    get_session_config_entry = _Options._get_entry

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """Not needed: each set of input shapes gets a plan of its own."""

    add_free_dimension_override_by_denotation = add_free_dimension_override_by_name

    def add_initializer(self, *_: object) -> NoReturn:
        raise UnsupportedError("weights cannot come from SessionOptions. Put them in the model, or feed them.")

    add_external_initializers = add_external_initializers_from_files_in_memory = add_initializer

    def register_custom_ops_library(self, path: str) -> NoReturn:
        raise UnsupportedError(f"{path} is for ONNX Runtime. Write its operators with `onnx_wgsl.operator`.")


@dataclass(slots=True)
class RunOptions(_Options):
    terminate: bool = False  # A run that has not started is refused.
    only_execute_path_to_fetches: bool = False  # Every run does that.

    add_run_config_entry = _Options._add_entry
    get_run_config_entry = _Options._get_entry


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    graph_description: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


class OnnxRuntimeMethods:
    """Those of a session's methods that are there for onnxruntime's programs."""

    def _describe(self, model: Message, options: SessionOptions | None) -> None:
        self._options = options or SessionOptions()
        for name, reason in _UNFULFILLED.items():
            if getattr(options, name, None):
                warnings.warn(f"SessionOptions.{name} is ignored: {reason}", stacklevel=1)
        self._metadata = ModelMetadata(
            producer_name=model.producer_name,
            graph_name=model.graph.name,
            graph_description=model.graph.doc_string,
            domain=model.domain,
            description=model.doc_string,
            version=model.model_version,
            custom_metadata_map={entry.key: entry.value for entry in model.metadata_props},
        )

    def get_modelmeta(self) -> ModelMetadata:
        return self._metadata

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        """Where the model runs, whichever providers were asked for."""
        return [PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {PROVIDER: {}}

    def set_providers(self, providers: Providers | None = None, provider_options: object = None) -> None:
        """Changes nothing. `onnx_wgsl.configure` chooses the adapter."""

    def enable_fallback(self) -> None:
        """Changes nothing: there is no other provider to fall back on."""

    disable_fallback = enable_fallback

    def end_profiling(self) -> str:
        """No file's name, as in onnxruntime when profiling is off."""
        return ""


# Options that promise a file, whose absence would otherwise be a puzzle.
_UNFULFILLED = {
    "enable_profiling": "use `onnx-wgsl profile` or `onnx_wgsl.tools.profile`",
    "optimized_model_filepath": "no optimized model is written",
}


def get_available_providers() -> list[str]:
    """Programs count on finding the CPU's name here. A session that asks for it still runs on WebGPU."""
    return [PROVIDER, "CPUExecutionProvider"]


def get_device() -> str:
    return "GPU"


def get_version_string() -> str:
    """This package's own version."""
    from importlib.metadata import version

    return version("onnx-wgsl")


def _nothing(*_: object, **__: object) -> None:
    """There is no log, telemetry or CUDA library to set up."""


get_all_providers = get_available_providers
set_default_logger_severity = set_default_logger_verbosity = _nothing
enable_telemetry_events = disable_telemetry_events = preload_dlls = _nothing
