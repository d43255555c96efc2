"""Embed sentences, and find those that are nearest in meaning to a question.

    pip install tokenizers
    python examples/embed_sentences.py model.onnx tokenizer.json sentences.txt --query "A question"

The model is a sentence transformer that pools by the mean, such as all-MiniLM-L6-v2. README.md here
says where to get it. Each line that is not blank is a sentence, and a row of what --save writes.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

import plait

BATCH = 32
MOST_TOKENS = 256


def embed(
    session: plait.InferenceSession, tokenizer: Tokenizer, sentences: list[str]
) -> NDArray[np.float32]:
    """Returns a vector of length 1 for each sentence."""
    vectors = []
    for first in range(0, len(sentences), BATCH):
        batch = tokenizer.encode_batch(sentences[first : first + BATCH])
        arrays = {
            "input_ids": np.array([each.ids for each in batch]),
            "attention_mask": np.array([each.attention_mask for each in batch]),
            "token_type_ids": np.array([each.type_ids for each in batch]),
        }
        tokens = session.run(None, {p.name: arrays[p.name] for p in session.get_inputs()})[0]
        sums = (tokens * arrays["attention_mask"][..., np.newaxis]).sum(axis=1)
        vectors.append(sums / np.linalg.norm(sums, axis=1, keepdims=True))
    return np.concatenate(vectors, dtype=np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description="Embed sentences, and search them by meaning.")
    parser.add_argument("model", type=Path)
    parser.add_argument("tokenizer", type=Path, help="the model's tokenizer.json")
    parser.add_argument("sentences", type=Path, help="UTF-8 text, with a sentence on each line")
    parser.add_argument("--query", help="print the sentences that are nearest to this one")
    parser.add_argument("--top", type=int, default=3, help="how many to print (default: 3)")
    parser.add_argument("--save", type=Path, help="write the vectors to this .npy file")
    arguments = parser.parse_args()
    if not (arguments.query or arguments.save):
        parser.error("give --query, --save or both")

    lines = arguments.sentences.read_text("utf-8-sig").split("\n")
    sentences = [line.strip() for line in lines if line.strip()]
    if not sentences:
        sys.exit(f"{arguments.sentences} has no sentence")
    tokenizer = Tokenizer.from_buffer(arguments.tokenizer.read_bytes())
    tokenizer.enable_padding()  # to the longest of each batch, since shapes may change at every run
    tokenizer.enable_truncation(MOST_TOKENS)
    session = plait.InferenceSession(arguments.model)

    vectors = embed(session, tokenizer, sentences)
    if arguments.save:
        np.save(arguments.save, vectors)
    if arguments.query:
        cosines = vectors @ embed(session, tokenizer, [arguments.query])[0]
        for index in np.argsort(-cosines)[: arguments.top]:
            print(f"{cosines[index]:6.3f}  {sentences[index]}")


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        main()
    except UnicodeDecodeError as error:
        sys.exit(f"save the sentences as UTF-8: {error}")
    except (OSError, ValueError, plait.Error) as error:
        sys.exit(str(error))
