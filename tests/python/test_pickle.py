"""Sessions that go to other processes."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import onnx
import pytest

import plait
from material import ROOT
from tiny_models import FEEDS, SUM, X, affine, assert_same, opened, through


def again(session):
    return pickle.loads(pickle.dumps(session))


def test_a_session_runs_in_another_process(session):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_same(pool.submit(session.run, ["sum"], FEEDS).result(), [SUM])


@pytest.mark.parametrize("as_bytes", [False, True])
def test_paths_do_not_depend_on_the_current_folder(as_bytes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(affine(), "m.onnx", save_as_external_data=True, location="w", size_threshold=0)
    options = plait.SessionOptions()
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", ".")
    model = (tmp_path / "m.onnx").read_bytes() if as_bytes else "m.onnx"
    session = plait.InferenceSession(model, options)
    monkeypatch.chdir(ROOT)
    assert_same(again(session).run(["sum"], FEEDS), [SUM])


def test_the_options_are_those_of_the_opening(model_path):
    options = plait.SessionOptions()
    options.memory_limit = 1 << 20
    session = plait.InferenceSession(model_path, options)
    options.memory_limit = 1
    assert again(session).get_session_options().memory_limit == 1 << 20


def test_custom_operators_go_along():
    assert_same(again(opened(through(), {"Apply": np.negative})).run(None, {"x": X}), [-X])


def test_an_entry_stays_that_entry():
    entry = plait.InferenceSession(ROOT / "tests/testdata/account.tflite").entry("read")
    assert again(entry).get_outputs() == entry.get_outputs()
    assert_same(again(entry).run(None, {}), entry.run(None, {}))


class Labelled(plait.InferenceSession):
    def __init__(self, path, label):
        super().__init__(path)
        self.label = label


@pytest.mark.parametrize("duplicate", [again, copy.copy, copy.deepcopy])
def test_a_subclass_keeps_its_attributes(model_path, duplicate):
    twin = duplicate(Labelled(model_path, "mine"))
    assert (type(twin), twin.label) == (Labelled, "mine")
    assert_same(twin.run(["sum"], FEEDS), [SUM])


def test_a_file_that_has_gone_is_named(model_path):
    data = pickle.dumps(plait.InferenceSession(model_path))
    model_path.unlink()
    with pytest.raises(plait.FileError, match=model_path.name):
        pickle.loads(data)
