"""Serve embeddings of sentences over HTTP, from replicas that run requests in batches.

    pip install "ray[serve]" tokenizers
    python examples/serve_embeddings.py model.onnx tokenizer.json --replicas 2
    curl http://127.0.0.1:8000 --json '{"text": "A sentence"}'

The model is as for embed_sentences.py. It joins the cluster that RAY_ADDRESS names, or starts one.
Only this machine needs the two files.
"""

import argparse
import asyncio
import sys
from pathlib import Path

import numpy as np
import ray
from ray import serve
from starlette.requests import Request
from starlette.responses import JSONResponse
from tokenizers import Tokenizer

from plait.ray import Predictor

BATCH = 32
MOST_TOKENS = 256


class Embedder:
    """One replica."""

    def __init__(self, model: "ray.ObjectRef[bytes]", tokenizer: bytes) -> None:
        self.predict = Predictor(model, outputs={"last_hidden_state": "tokens"})
        self.tokenizer = Tokenizer.from_buffer(tokenizer)
        self.tokenizer.enable_padding()
        self.tokenizer.enable_truncation(MOST_TOKENS)

    async def __call__(self, request: Request) -> JSONResponse:
        # Checked here, since a failure in a batch would be that of all its requests.
        try:
            text = (await request.json())["text"]
            text.encode()
        except (ValueError, LookupError, TypeError, AttributeError):
            return JSONResponse({"error": 'expected JSON such as {"text": "A sentence"}'}, 400)
        return JSONResponse(await self.batched(text))

    @serve.batch(max_batch_size=BATCH, batch_wait_timeout_s=0.01)  # type: ignore[untyped-decorator]
    async def batched(self, texts: list[str]) -> list[dict[str, object]]:
        # On a thread, so that the next batch gathers while this one runs.
        vectors = await asyncio.to_thread(self.embed, texts)
        return [{"vector": vector, "batch": len(texts)} for vector in vectors]

    def embed(self, texts: list[str]) -> list[list[float]]:
        """Returns a vector of length 1 for each text."""
        batch = self.tokenizer.encode_batch(texts)
        mask = np.array([each.attention_mask for each in batch])
        columns = {
            "input_ids": np.array([each.ids for each in batch]),
            "attention_mask": mask,
            "token_type_ids": np.array([each.type_ids for each in batch]),
        }
        sums = (self.predict(columns)["tokens"] * mask[..., np.newaxis]).sum(axis=1)
        return [(each / (np.linalg.norm(each) or 1)).tolist() for each in sums]


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve embeddings of sentences over HTTP.")
    parser.add_argument("model", type=Path)
    parser.add_argument("tokenizer", type=Path, help="the model's tokenizer.json")
    parser.add_argument("--replicas", type=int, default=1, help="each takes a CPU (default: 1)")
    parser.add_argument("--port", type=int, default=8000, help="on 127.0.0.1 (default: 8000)")
    arguments = parser.parse_args()
    model, tokenizer = arguments.model.read_bytes(), arguments.tokenizer.read_bytes()

    ray.init(include_dashboard=False)
    serve.start(proxy_location="HeadOnly", http_options={"port": arguments.port})
    replicas = serve.deployment(
        Embedder,
        num_replicas=arguments.replicas,
        max_ongoing_requests=2 * BATCH,  # The default would keep batches from filling.
    )
    try:
        serve.run(replicas.bind(ray.put(model), tokenizer), name="embeddings", blocking=True)
    except KeyboardInterrupt:
        pass
    finally:
        serve.delete("embeddings")  # It would outlive this process, and the model that was put.


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(str(error))
