"""Judges models by what they are for, through the programs in examples/."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import skimage.data
from huggingface_hub import hf_hub_download
from PIL import Image
from tokenizers import Tokenizer

import onnx_wgsl as ow
from examples import chat, classify, search, speak, transcribe

from .trial import Array, Model, WrongResultError
from .workloads import language, minilm, speech, vision

KOKORO_RATE = 24000
NOTES = [
    "The invoice is due on Friday.",
    "A kitten naps on the sofa.",
    "Trains to Lyon leave hourly.",
    "Buy more rice.",
]


class Task(NamedTuple):
    perform: Callable[[Model], str]
    expected: str  # A regular expression.

    def check(self, model: Model) -> str:
        if not re.search(self.expected, result := self.perform(model), re.IGNORECASE):
            raise WrongResultError(f"its task gave {result!r}, which does not match {self.expected!r}")
        return result


def _folder(model: Model) -> Path:
    assert isinstance(model, Path)
    return model.parent


def _name_a_cat(model: Model) -> str:
    return classify.classify(_folder(model), Image.fromarray(skimage.data.chelsea()))[0][0]


def _find_a_note(model: Model) -> str:
    with ow.InferenceSession(model) as session:
        return search.search(session, "Where does my cat sleep?", NOTES)[0][1]


def _heard(sound: Array, rate: int) -> str:
    return transcribe.transcribe(_folder(speech.WHISPER_ENCODER.model("real")), sound, rate)


def _greet_with_piper(_model: Model) -> str:
    """With the voice's own random noise."""
    return _heard(*speak.speak(speech.GOOD_MORNING))


def _greet_with_kokoro(model: Model) -> str:
    with ow.InferenceSession(model) as session:
        return _heard(session.run(None, speech.kokoro_feeds(speech.GOOD_MORNING))[0].ravel(), KOKORO_RATE)


def _answer_a_question(model: Model) -> str:
    return "".join(islice(chat.answer(*chat.load(_folder(model)), "What is the capital of France?"), 7))


def _continue_a_series(model: Model) -> str:
    tokenizer = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json")).compile()
    with ow.InferenceSession(model) as session:
        (logits,) = session.run(None, {"input_ids": [tokenizer.encode("Monday, Tuesday, Wednesday,").ids]})
    return str(tokenizer.decode([logits[0, -1].argmax()]).strip())


TASKS = {
    workload.name: task
    for workloads, task in [
        ([vision.RESNET50, vision.VIT], Task(_name_a_cat, r"\bcat\b")),
        (minilm.WORKLOADS, Task(_find_a_note, "kitten")),
        ([speech.PIPER_VOICE], Task(_greet_with_piper, "good morning")),
        ([speech.KOKORO_FLOAT32, speech.KOKORO_INT8], Task(_greet_with_kokoro, "good morning to you")),
        ([language.DECODE], Task(_answer_a_question, "Paris")),
        ([language.GPT2], Task(_continue_a_series, "Thursday")),
    ]
    for workload in workloads
}
