"""Speech to text with Whisper, and text to speech with Piper and Kokoro."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download

from onnx_wgsl.browser.downloads import npm_package

from ..trial import Cache, Feeds, spectral_error
from . import Network
from ._sources import downloaded, exported

PIPER = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"

# In the International Phonetic Alphabet, as espeak-ng writes it.
HELLO = "həlˈoʊ wˈɜːld."  # noqa: RUF001
GOOD_MORNING = "ɡˈʊd mˈɔːɹnɪŋ tə juː."  # noqa: RUF001

WHISPER_CACHES = [f"{layer}.{kind}" for layer in range(4) for kind in ("key", "value")]


def published_json(repository: str, file: str) -> Any:
    return json.loads(Path(hf_hub_download(repository, file)).read_text("utf-8"))


def piper_feeds(phonemes: str = HELLO, scales: Sequence[float] = (0, 1, 0)) -> Feeds:
    """The scales are of noise, of length, and of noise in the durations. Without noise, a run can be repeated."""
    table = published_json(PIPER[0], f"{PIPER[1]}.json")["phoneme_id_map"]
    ids = [it for symbol in "_".join(f"^{phonemes}$") for it in table[symbol]]
    return {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": np.array(scales, np.float32)}


def kokoro_feeds(phonemes: str = HELLO) -> Feeds:
    """A voice has one style for each length of text. The model's makers publish the voices in their npm package."""
    styles = np.fromfile(npm_package("kokoro-js", "1.2.1") / "voices/af_heart.bin", np.float32).reshape(-1, 1, 256)
    table = published_json(KOKORO, "tokenizer.json")["model"]["vocab"]
    return {
        "input_ids": np.array([[table[symbol] for symbol in f"${phonemes}$"]]),
        "style": styles[len(phonemes)],
        "speed": np.ones(1, np.float32),
    }


def spectrogram() -> Feeds:
    return {"features": np.random.default_rng(0).standard_normal((1, 80, 3000), np.float32) / 2}


def decoder_feeds(past: int = 20) -> Feeds:
    rng = np.random.default_rng(0)
    caches = {
        f"{kind}.{name}": rng.standard_normal((1, 6, length, 64), np.float32)
        for kind, length in (("past", past), ("audio", 1500))
        for name in WHISPER_CACHES
    }
    return {"input_ids": np.array([[2425]]), **caches}


WHISPER_ENCODER = Network("whisper-tiny encoder", exported("whisper", "encoder.onnx"), spectrogram, resized=None)
WHISPER_DECODER = Network(
    "whisper-tiny decoder",
    exported("whisper", "decoder.onnx"),
    decoder_feeds,
    resized=partial(decoder_feeds, past=21),
    cache=Cache([f"{kind}.{name}" for kind in ("past", "audio") for name in WHISPER_CACHES]),
)
PIPER_VOICE = Network("piper", downloaded(*PIPER), piper_feeds, 1e-3, resized=partial(piper_feeds, GOOD_MORNING))
# Kokoro feeds a network the phase of silent frequencies, which is rounding noise and differs between any two runtimes.
_kokoro = partial(Network, feeds=kokoro_feeds, resized=partial(kokoro_feeds, GOOD_MORNING), measure=spectral_error)
KOKORO_FLOAT32 = _kokoro("kokoro float32", downloaded(KOKORO, "onnx/model.onnx"), tolerance=0.15)
KOKORO_INT8 = _kokoro(
    "kokoro int8", downloaded(KOKORO, "onnx/model_quantized.onnx"), tolerance=0.4, stand_in=KOKORO_FLOAT32
)
WORKLOADS = [WHISPER_ENCODER, WHISPER_DECODER, PIPER_VOICE, KOKORO_FLOAT32, KOKORO_INT8]
