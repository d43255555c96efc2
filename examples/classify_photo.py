"""Say what photos show, with a classifier that was trained on ImageNet.

    pip install pillow
    python examples/classify_photo.py resnet50.onnx labels.txt photo.jpg

The model takes normalized RGB images as [batch, 3, 224, 224], as those of timm and torchvision do.
The labels are a text file with a line for each class. README.md here says where to get both.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import plait

SIDE = 224
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def pixels_of(path: Path) -> NDArray[np.float32]:
    """Returns the middle of a photo, upright and as the model was trained to see it."""
    with Image.open(path) as photo:
        square = ImageOps.fit(ImageOps.exif_transpose(photo).convert("RGB"), (SIDE, SIDE))
    normalized = (np.asarray(square) / 255 - MEAN) / DEVIATION
    return np.asarray(normalized, np.float32).transpose(2, 0, 1)[np.newaxis]


def main() -> None:
    parser = argparse.ArgumentParser(description="Say what photos show.")
    parser.add_argument("model", type=Path)
    parser.add_argument("labels", type=Path, help="UTF-8 text, with a line for each class")
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--top", type=int, default=3, help="how many classes to print (default: 3)")
    arguments = parser.parse_args()

    lines = arguments.labels.read_text("utf-8-sig").split("\n")
    labels = [line.strip() for line in lines if line.strip()]
    session = plait.InferenceSession(arguments.model)
    for photo in arguments.photos:
        logits = session.run(None, {session.get_inputs()[0].name: pixels_of(photo)})[0][0]
        if len(labels) != len(logits):
            sys.exit(f"{arguments.labels} has {len(labels)} labels, for {len(logits)} classes")
        odds = np.exp(logits - logits.max())
        print(photo)
        for index in np.argsort(-odds)[: arguments.top]:
            print(f"{odds[index] / odds.sum():8.1%}  {labels[index]}")


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        main()
    except UnicodeDecodeError as error:
        sys.exit(f"save the labels as UTF-8: {error}")
    except (OSError, plait.Error) as error:
        sys.exit(str(error))
