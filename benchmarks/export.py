"""Exports models that are published only for PyTorch: `python -m benchmarks.export NAME FOLDER`.

This needs the `export` dependency group, which nothing else imports.
"""

import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers
from transformers.cache_utils import DynamicCache, EncoderDecoderCache

Axes = Mapping[int, str]  # the sizes that stay symbolic


def _export(
    path: Path,
    network: Any,
    forward: Callable[..., Any],
    inputs: Mapping[str, tuple[Any, Axes]],
    outputs: Sequence[str],
) -> None:
    """Trace `forward` on the example inputs, as Optimum does."""
    module = torch.nn.Module()
    module.network, module.forward = network, forward
    with torch.no_grad():
        torch.onnx.export(
            module.eval(),
            tuple(example for example, _ in inputs.values()),
            path,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: axes for name, (_, axes) in inputs.items()},
            opset_version=14,
            dynamo=False,
        )


def _classifier(folder: Path, repository: str, axes: Axes) -> None:
    network = transformers.AutoModelForImageClassification.from_pretrained(repository)
    network.config.save_pretrained(folder)  # for the names of the classes
    inputs = {"image": (torch.zeros(2, 3, 224, 224), axes)}
    _export(folder / "model.onnx", network, lambda image: network(image).logits, inputs, ["logits"])


def resnet50(folder: Path) -> None:
    _classifier(folder, "microsoft/resnet-50", {0: "batch", 2: "height", 3: "width"})


def vit(folder: Path) -> None:
    _classifier(folder, "google/vit-base-patch16-224", {0: "batch"})


def gpt2(folder: Path) -> None:
    network = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2", attn_implementation="eager")
    inputs = {"input_ids": (torch.zeros(2, 5, dtype=torch.int64), {0: "batch", 1: "tokens"})}

    def predict(ids: Any) -> Any:
        return network(ids, attention_mask=torch.ones_like(ids), use_cache=False).logits

    _export(folder / "model.onnx", network, predict, inputs, ["logits"])


def whisper(folder: Path) -> None:
    """The encoder also projects the keys and values that every step of the decoder attends to."""
    network = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    layers, heads = network.model.decoder.layers, network.config.decoder_attention_heads
    caches = [f"{layer}.{kind}" for layer in range(len(layers)) for kind in ("key", "value")]

    def encode(features: Any) -> tuple[Any, ...]:
        hidden = network.model.encoder(features).last_hidden_state
        projections = (it for layer in layers for it in (layer.encoder_attn.k_proj, layer.encoder_attn.v_proj))
        return tuple(it(hidden).view(*hidden.shape[:2], heads, -1).transpose(1, 2) for it in projections)

    def filled(tensors: Sequence[Any]) -> DynamicCache:
        cache = DynamicCache()
        for layer in range(len(layers)):
            cache.update(*tensors[2 * layer : 2 * layer + 2], layer)
        return cache

    def decode(ids: Any, *tensors: Any) -> tuple[Any, ...]:
        cache = EncoderDecoderCache(filled(tensors[: len(caches)]), filled(tensors[len(caches) :]))
        unread = torch.zeros(1, 1, network.config.d_model)  # its presence turns cross-attention on
        hidden = network.model.decoder(ids, encoder_hidden_states=unread, past_key_values=cache).last_hidden_state
        present = (it for layer in cache.self_attention_cache.layers for it in (layer.keys, layer.values))
        return network.proj_out(hidden), *present

    audio = [f"audio.{name}" for name in caches]
    _export(folder / "encoder.onnx", network, encode, {"features": (torch.zeros(1, 80, 3000), {0: "batch"})}, audio)
    inputs: dict[str, tuple[Any, Axes]] = {"input_ids": (torch.zeros(1, 2, dtype=torch.int64), {0: "batch", 1: "new"})}
    inputs |= {f"past.{name}": (torch.zeros(1, heads, 3, 64), {0: "batch", 2: "past"}) for name in caches}
    inputs |= {name: (torch.zeros(1, heads, 1500, 64), {0: "batch"}) for name in audio}
    _export(folder / "decoder.onnx", network, decode, inputs, ["logits", *(f"present.{name}" for name in caches)])


def smollm2(folder: Path) -> None:
    builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-m", "HuggingFaceTB/SmolLM2-135M-Instruct"]
    with TemporaryDirectory() as scratch:
        options = ["-p", "int4", "-e", "cpu", "-o", str(folder), "-c", scratch, "--extra_options", "hf_token=false"]
        subprocess.run([*builder, *options], check=True)


EXPORTS = {export.__name__: export for export in (resnet50, vit, gpt2, whisper, smollm2)}

if __name__ == "__main__":
    EXPORTS[sys.argv[1]](Path(sys.argv[2]))
