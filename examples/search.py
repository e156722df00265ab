"""Find the lines of a file that are nearest in meaning to a question.

Install `huggingface-hub` and `tokenizers>=1`.

    python examples/search.py "Where does my cat sleep?" notes.txt
"""

import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Padding, Tokenizer

import onnx_wgsl as ow

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
BATCH = 16


def embed(session: ow.InferenceSession, tokenizer: CompiledTokenizer, texts: list[str]) -> NDArray[np.float32]:
    """A unit vector for each text."""
    encodings = tokenizer.encode_batch(texts, padding=Padding(pad_to_multiple_of=16))  # Few lengths, so few plans.
    ids, mask = np.array([it.ids for it in encodings]), np.array([it.attention_mask for it in encodings])
    (tokens,) = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})
    sums = (tokens * mask[..., None]).sum(axis=1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)


def search(session: ow.InferenceSession, question: str, lines: list[str]) -> list[tuple[float, str]]:
    """The lines with their similarity to the question, best first."""
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    texts = [question, *lines]
    vectors = np.concatenate([embed(session, tokenizer, texts[at : at + BATCH]) for at in range(0, len(texts), BATCH)])
    return sorted(zip((vectors[1:] @ vectors[0]).tolist(), lines, strict=True), reverse=True)


if __name__ == "__main__":
    model = ow.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"))
    notes = [line for line in Path(sys.argv[2]).read_text("utf-8").splitlines() if line.strip()]
    for similarity, line in search(model, sys.argv[1], notes)[:5]:
        print(f"{similarity:5.2f}  {line}")
