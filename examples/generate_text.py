"""Go on with a text, token by token, while the cache of keys and values stays in a state.

    pip install tokenizers
    python examples/generate_text.py distilgpt2.onnx tokenizer.json "The history of the press"

The model is a decoder whose outputs present.0.key, present.0.value, ... go back to its inputs
past.0.key, ... or past_key_values.0.key, .... README.md here says where to get one.
"""

import argparse
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import plait


def generate(session: plait.InferenceSession, prompt: list[int]) -> Iterator[int]:
    """Yields the likeliest next token, over and over."""
    inputs = [port.name for port in session.get_inputs()]
    pasts = {f"present.{n.partition('.')[2]}": n for n in inputs if n.startswith("past")}
    if not pasts:
        raise ValueError(f"the model has no cache among its inputs, {inputs}")
    options = plait.RunOptions()
    options.state = session.create_state(pasts)

    # A run is given only the tokens that the cache lacks: the prompt, and then one at a time.
    fresh, length = prompt, len(prompt)
    while True:
        arrays = {
            "input_ids": np.array([fresh]),
            "attention_mask": np.ones((1, length), np.int64),
            "position_ids": np.arange(length - len(fresh), length)[np.newaxis],
        }
        feed = {name: array for name, array in arrays.items() if name in inputs}
        (logits,) = session.run(["logits"], feed, options)
        fresh, length = [int(logits[0, -1].argmax())], length + 1
        yield fresh[0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Go on with a text.")
    parser.add_argument("model", type=Path)
    parser.add_argument("tokenizer", type=Path, help="the model's tokenizer.json")
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=40, help="the most to add (default: 40)")
    arguments = parser.parse_args()

    tokenizer = Tokenizer.from_buffer(arguments.tokenizer.read_bytes())
    ends = {i for i, token in tokenizer.get_added_tokens_decoder().items() if token.special}
    prompt = tokenizer.encode(arguments.prompt).ids
    if not prompt:
        parser.error("the prompt is empty")
    session = plait.InferenceSession(arguments.model)

    print(arguments.prompt, end="", flush=True)
    stream = DecodeStream(prompt)  # A letter may take several tokens.
    for token in islice(generate(session, prompt), arguments.tokens):
        if token in ends:
            break
        print(stream.step(tokenizer, token) or "", end="", flush=True)
    print()


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        main()
    except (OSError, ValueError, plait.Error) as error:
        sys.exit(str(error))
