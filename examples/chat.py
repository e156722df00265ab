"""Chat with a 4-bit language model, whose cache stays on the GPU. Words appear as they are chosen.

Install `tokenizers>=1`. The folder is what onnxruntime-genai's model builder writes.

    python examples/chat.py "$(scripts/export smollm2)"
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer

import onnx_wgsl as ow

END = "<|im_end|>"


class Conversation:
    """The cache and the mask have a fixed size, so every generated token replays one plan."""

    def __init__(self, session: ow.InferenceSession, key_heads: int, head_size: int, capacity: int = 1024) -> None:
        self.session, self.capacity, self.length = session, capacity, 0
        names = [it.name for it in session.get_inputs() if it.name.startswith("past_key_values")]
        self.cache = {name: ow.Tensor(np.zeros((1, key_heads, capacity, head_size), np.float32)) for name in names}

    def read(self, tokens: Sequence[int]) -> int:
        """Add the tokens to the cache, and return the likeliest next one."""
        self.length += len(tokens)
        if self.length > self.capacity:
            raise ValueError(f"the conversation is longer than the cache's {self.capacity} tokens")
        mask = (np.arange(self.capacity) < self.length).astype(np.int64)
        feeds = {"input_ids": [tokens], "attention_mask": mask[None], **self.cache}
        outputs = ["logits", *(name.replace("past_key_values", "present") for name in self.cache)]
        logits, *present = self.session.run(outputs, feeds, on_gpu=True, donate=self.cache)
        self.cache = dict(zip(self.cache, present, strict=True))
        return int(logits[0, -1].numpy().argmax())


def load(folder: Path) -> tuple[Conversation, CompiledTokenizer]:
    sizes = json.loads((folder / "genai_config.json").read_text("utf-8"))["model"]["decoder"]
    session = ow.InferenceSession(folder / "model.onnx")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    return Conversation(session, sizes["num_key_value_heads"], sizes["head_size"]), tokenizer


def answer(conversation: Conversation, tokenizer: CompiledTokenizer, message: str) -> Iterator[str]:
    opening = f"{END}\n" if conversation.length else ""
    prompt = f"{opening}<|im_start|>user\n{message}{END}\n<|im_start|>assistant\n"
    token, stream = conversation.read(tokenizer.encode(prompt).ids), tokenizer.decode_stream()
    while token != tokenizer.token_to_id(END):
        yield stream.step(token) or ""
        token = conversation.read([token])


if __name__ == "__main__":
    chat = load(Path(sys.argv[1]))
    print("> ", end="", flush=True)
    for line in sys.stdin:
        for piece in answer(*chat, line.strip()):
            print(piece, end="", flush=True)
        print("\n> ", end="", flush=True)
