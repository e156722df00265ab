"""Language models: SmolLM2-135M with 4-bit weights, and GPT-2, whose embedding is larger than one binding."""

from functools import partial

import numpy as np

from ..trial import Feeds, Model
from . import Network, Weights
from ._decoder import Decoder
from ._sources import exported

SMOLLM2 = Decoder(layers=30, heads=9, key_heads=3, head_size=64, feed_forward=1536, vocabulary=49152)


def smollm2(weights: Weights) -> Model:
    return exported("smollm2")(weights) if weights == "real" else SMOLLM2.seeded()


def gpt2_tokens(length: int = 32) -> Feeds:
    """They span the vocabulary, and so every page of the embedding."""
    return {"input_ids": np.random.default_rng(0).integers(0, 50257, (1, length))}


_smollm2 = partial(Network, model=smollm2, cache=SMOLLM2.cache, seeded=True)
PREFILL = _smollm2(
    "smollm2 int4 prefill",
    feeds=partial(SMOLLM2.feeds, past=0, new=64),
    resized=partial(SMOLLM2.feeds, past=0, new=48),
    peer_tolerance=0.1,  # On lavapipe the peer is off by 7%, and by 5% even when told not to round activations.
)
DECODE = _smollm2(
    "smollm2 int4 decode",
    prompt=partial(SMOLLM2.feeds, past=0, new=128),
    feeds=partial(SMOLLM2.feeds, past=128, new=1),
    resized=partial(SMOLLM2.feeds, past=50, new=1),
    peer_tolerance=0.1,  # The file lets a runtime round activations to int8. The peer does, and we do not.
)
GPT2 = Network("gpt2", exported("gpt2"), gpt2_tokens, resized=partial(gpt2_tokens, 48), baseline=True)
WORKLOADS = [PREFILL, DECODE, GPT2]
