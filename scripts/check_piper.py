"""Has the published piper-tts speak a sentence twice: as it is, and with onnx_wgsl in the place of onnxruntime.

Usage: scripts/run python scripts/check_piper.py

It downloads piper-tts and a 64 MB voice into the user's cache, which is why it is not one of the tests.
"""

import os
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from onnx_wgsl.cache import cached

PIPER = "piper-tts==1.8.0"
VOICE = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SENTENCE = "Only the import was swapped."
TOLERANCE = 1e-3  # of full scale

SWAP = "import sys, onnx_wgsl; sys.modules['onnxruntime'] = onnx_wgsl; "
MAIN = "from piper.__main__ import main; main()"


def install(folder: Path) -> None:
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(folder)]
    subprocess.run([*command, PIPER, "pathvalidate"], check=True)


def speak(code: str) -> NDArray[np.float64]:
    hf_hub_download(VOICE[0], f"{VOICE[1]}.json")
    environment = os.environ | {"PYTHONPATH": str(cached(PIPER.replace("==", "-"), install))}
    with tempfile.TemporaryDirectory() as folder:
        target = f"{folder}/speech.wav"
        # The two runtimes draw different random numbers, so the voice's noise is turned off.
        options = ["-m", hf_hub_download(*VOICE), "-f", target, "--noise-scale", "0", "--noise-w-scale", "0"]
        subprocess.run([sys.executable, "-c", code, *options, "--", SENTENCE], env=environment, check=True)
        with wave.open(target) as sound:
            return np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 32768


if __name__ == "__main__":
    theirs, ours = speak(MAIN), speak(SWAP + MAIN)
    if len(ours) != len(theirs):
        sys.exit(f"onnx-wgsl gave {len(ours):,} samples, and ONNX Runtime {len(theirs):,}")
    difference = np.abs(ours - theirs).max()
    print(f"{len(ours):,} samples, which differ by at most {difference:.1e} of full scale")
    sys.exit(not difference <= TOLERANCE)
