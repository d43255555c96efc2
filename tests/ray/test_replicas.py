"""Whole models in Ray Data's actors, and behind Ray Serve."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import requests
from onnx import TensorProto, helper, numpy_helper
from ray import serve
from tokenizers import Tokenizer, models, pre_tokenizers

import plait
from bench.cluster import eventually
from material import ROOT
from plait.ray import Predictor
from tiny_models import PRODUCT, SUM, B, X, affine, identity, lookup, model, node, parsed, port

AFFINE = affine().SerializeToString()


def objects(rows):
    return np.fromiter(rows, object, len(rows))


def test_a_batch_keeps_the_columns_that_are_not_read():
    got = Predictor(AFFINE)({"id": np.arange(4), "x": X, "b": B})
    np.testing.assert_equal(got, {"id": np.arange(4), "sum": SUM, "product": PRODUCT})


def test_columns_may_have_other_names():
    predict = Predictor(AFFINE, inputs={"x": "features"}, outputs={"sum": "score"})
    np.testing.assert_equal(predict({"features": X, "b": B}), {"score": SUM})


@pytest.mark.parametrize("x", [X.astype(float), X.astype(int), objects(X), objects(X.tolist())])
def test_numbers_are_taken_as_tables_hold_them(x):
    got = Predictor(AFFINE)({"x": x, "b": B})["sum"]
    np.testing.assert_array_equal(got, SUM, strict=True)


def test_strings_and_maps_make_columns():
    words = objects(["a", "naïve"])
    assert Predictor(identity(object).SerializeToString())({"x": words})["y"].tolist() == [*words]
    scores = helper.make_map_type_proto(TensorProto.STRING, port("", []).type)
    zipped = model(
        [node("ZipMap", ["b"], ["y"], domain="ai.onnx.ml", classlabels_strings=["no", "yes"])],
        [port("b", ["batch", 2])],
        [helper.make_value_info("y", helper.make_sequence_type_proto(scores))],
    )
    got = Predictor(zipped.SerializeToString())({"b": B[:2]})["y"]
    assert got.tolist() == [{"no": 0, "yes": 1}, {"no": 2, "yes": 3}]


TOTAL = parsed("g (float[n, 3] x) => (float y) { y = ReduceSum <keepdims = 0> (x) }")


@pytest.mark.parametrize(
    ("proto", "options", "batch", "message"),
    [
        (affine(), {}, {"x": X}, r'input "b" has no column "b": the batch has \[.x.\]'),
        (affine(), {"inputs": {"z": "x"}}, {}, 'unknown input "z"'),
        (affine(), {"outputs": {"z": "z"}}, {"x": X, "b": B}, 'unknown output "z"'),
        (affine(), {"outputs": {"sum": "a", "product": "a"}}, {}, "names a column twice"),
        (affine(), {}, {"x": X, "b": B, "sum": B}, 'would replace the column "sum"'),
        (affine(), {}, {"x": objects([[1], [1, 2]]), "b": B}, 'column "x": rows of shapes'),
        (affine(), {}, {"x": objects([[1, None, 3]]), "b": B[:1]}, 'input "x": type object'),
        (lookup(), {}, {"index": np.array([0.5])}, 'column "index": 0.5 is not a value of type'),
        (TOTAL, {}, {"x": X}, r'output "y" has the shape \[\], for a batch of 4 rows'),
    ],
)
def test_what_does_not_fit_is_named(proto, options, batch, message):
    with pytest.raises(plait.InvalidArgumentError, match=message):
        Predictor(proto.SerializeToString(), **options)(batch)


def test_the_served_example_batches_requests_and_refuses_a_bad_one_alone(idle, tmp_path):
    words = "abcdefgh"
    table = np.random.default_rng(0).standard_normal((len(words), 4), np.float32)
    proto = parsed("""
        g (int64[b, s] input_ids) => (float[b, s, 4] last_hidden_state) {
            last_hidden_state = Gather (table, input_ids)
        }""")
    proto.graph.initializer.append(numpy_helper.from_array(table, "table"))
    onnx.save(proto, tmp_path / "model.onnx")
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "a"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "words.json"))

    def post(body):
        return requests.post("http://127.0.0.1:8000", json=body, timeout=120)

    def is_up():
        assert server.poll() is None
        try:
            return post({"text": "a"}).ok
        except requests.ConnectionError:
            return False

    def came_in_batches():
        bad = [{"text": 5}, [], {}, {"text": "\ud800"}]
        rows = [[i % 8 for i in range(first, 2 * first + 1)] for first in range(12)]
        bodies = [{"text": " ".join(words[i] for i in row)} for row in rows]
        with ThreadPoolExecutor(16) as pool:
            answers = list(pool.map(post, [*bodies, *bad]))
        assert [each.status_code for each in answers] == [200] * len(rows) + [400] * len(bad)
        for row, answer in zip(rows, answers, strict=False):
            total = table[row].sum(axis=0)
            np.testing.assert_allclose(answer.json()["vector"], total / np.linalg.norm(total), 1e-4)
        return any(each.json().get("batch", 0) > 1 for each in answers)

    command = [
        sys.executable,
        ROOT / "examples" / "serve_embeddings.py",
        "model.onnx",
        "words.json",
    ]
    environment = os.environ | {"RAY_ADDRESS": idle.address}
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            eventually(is_up)
            eventually(came_in_batches)
        finally:
            server.send_signal(signal.SIGINT)
    assert (server.returncode, serve.status().applications) == (0, {})
    serve.shutdown()
