"""Write down up to 30 seconds of English from a 16-bit WAV file. Whisper's two models are chained on the GPU.

Install `huggingface-hub` and `tokenizers>=1`.

    python examples/transcribe.py "$(scripts/export whisper)" hello.wav
"""

import json
import sys
import wave
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import onnx_wgsl as ow

REPOSITORY = "openai/whisper-tiny"
PROMPT = "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>"
RATE, SECONDS, WINDOW, HOP = 16000, 30, 400, 160
MAX_TOKENS = 224


def log_mel(sound: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
    """The spectrogram that Whisper was trained on."""
    config = json.loads(Path(hf_hub_download(REPOSITORY, "preprocessor_config.json")).read_text("utf-8"))
    samples = np.interp(np.arange(RATE * SECONDS) * rate / RATE, np.arange(len(sound)), sound, right=0)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, WINDOW // 2, "reflect"), WINDOW)[:-1:HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1])) ** 2
    levels = np.log10(np.maximum(config["mel_filters"] @ power.T, 1e-10))
    return np.asarray(np.maximum(levels, levels.max() - 8) / 4 + 1, np.float32)


def transcribe(folder: Path, sound: NDArray[np.float32], rate: int) -> str:
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    with ow.InferenceSession(folder / "encoder.onnx") as encoder:
        results = encoder.run(None, {"features": log_mel(sound, rate)[None]}, on_gpu=True)
        audio = {output.name: tensor for output, tensor in zip(encoder.get_outputs(), results, strict=True)}
    past = {name.replace("audio", "past"): tensor[:, :, :0] for name, tensor in audio.items()}
    new, written = tokenizer.encode(PROMPT, add_special_tokens=False).ids, list[int]()
    with ow.InferenceSession(folder / "decoder.onnx") as decoder:
        while new != [tokenizer.token_to_id("<|endoftext|>")] and len(written) < MAX_TOKENS:
            logits, *present = decoder.run(None, {"input_ids": [new], **past, **audio}, on_gpu=True)
            past = dict(zip(past, present, strict=True))
            new = ow.ops.ArgMax(logits[0, -1]).numpy().tolist()
            written += new
    return str(tokenizer.decode(written).strip())


if __name__ == "__main__":
    with wave.open(sys.argv[2]) as file:
        channels = np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, file.getnchannels())
        print(transcribe(Path(sys.argv[1]), channels.mean(axis=1, dtype=np.float32) / 32768, file.getframerate()))
