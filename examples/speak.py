"""Speak a sentence to a WAV file, with a Piper voice. The program espeak-ng turns the text into phonemes.

Install that and `huggingface-hub`.

    python examples/speak.py "Hello from the graphics card" hello.wav
"""

import json
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

import onnx_wgsl as ow

REPOSITORY, VOICE = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def phonemes_of(text: str) -> str:
    command = ["espeak-ng", "-q", "--ipa", "-v", "en-us", "--stdin"]
    clauses = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True).stdout
    return ", ".join(clause.strip() for clause in clauses.strip().splitlines()) + "."


def speak(phonemes: str) -> tuple[NDArray[np.float32], int]:
    """Samples, and how many make a second."""
    voice = json.loads(Path(hf_hub_download(REPOSITORY, f"{VOICE}.json")).read_text("utf-8"))
    ids = [it for symbol in "_".join(f"^{phonemes}$") for it in voice["phoneme_id_map"].get(symbol, [])]
    scales = [voice["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")]
    with ow.InferenceSession(hf_hub_download(REPOSITORY, VOICE)) as session:
        (samples,) = session.run(None, {"input": [ids], "input_lengths": [len(ids)], "scales": scales})
    return samples.ravel(), voice["audio"]["sample_rate"]


if __name__ == "__main__":
    sound, rate = speak(phonemes_of(sys.argv[1]))
    with wave.open(sys.argv[2], "wb") as file:
        file.setparams((1, 2, rate, len(sound), "NONE", ""))
        file.writeframes((sound.clip(-1, 1) * 32767).astype("<i2").tobytes())
