"""Name what a picture shows.

The folder holds an ImageNet classifier's model.onnx and config.json.

    python examples/classify.py "$(scripts/export resnet50)" cat.jpg
"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import onnx_wgsl as ow

MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def classify(folder: Path, picture: Image.Image) -> list[tuple[str, float]]:
    """The five likeliest classes, with their probabilities."""
    pixels = np.asarray(ImageOps.fit(picture.convert("RGB"), (224, 224)), np.float32) / 255
    batch = ((pixels - MEAN) / DEVIATION).transpose(2, 0, 1)[None]
    with ow.InferenceSession(folder / "model.onnx") as session:
        (logits,) = session.run(None, {session.get_inputs()[0].name: batch}, on_gpu=True)
        chances, classes = (it.numpy()[0] for it in ow.ops.TopK(ow.ops.Softmax(logits), [5]))
    names = json.loads((folder / "config.json").read_text("utf-8"))["id2label"]
    return [(names[str(index)], float(chance)) for index, chance in zip(classes, chances, strict=True)]


if __name__ == "__main__":
    for name, chance in classify(Path(sys.argv[1]), Image.open(sys.argv[2])):
        print(f"{chance:6.1%}  {name}")
