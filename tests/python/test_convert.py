"""Conversion to .plait: the file behaves as its source does, and is written whole or not at all."""

import json
import os
import re
import resource
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest

import plait
from material import ROOT, data_sets, shared, shared_folders
from test_conformance import CASES, EXCEPTIONS
from tiny_models import (
    FEEDS,
    PRODUCT,
    SUM,
    B,
    W,
    X,
    affine,
    assert_same,
    lookup,
    model,
    node,
    parsed,
    port,
    through,
)


@pytest.fixture(params=[True, False], ids=["prepared", "unprepared"])
def both(request, tmp_path):
    """Opens a model, or its file, as it is and after conversion."""

    def sessions(source, options=None):
        if not isinstance(source, Path):
            onnx.save(source, source := tmp_path / "model.onnx")
        plait.convert(source, tmp_path / "model.plait", prepared=request.param)
        return [plait.InferenceSession(p, options) for p in (source, tmp_path / "model.plait")]

    return sessions


def ports_of(session):
    return [repr(each) for each in (*session.get_inputs(), *session.get_outputs())]


def wide(rows=600):
    """Multiplies by a matrix that is large enough to be packed, and to stay in the file."""
    weights = np.arange(rows * 512, dtype=np.float32).reshape(rows, 512)
    return model([node("MatMul", ["x", "w"], ["y"])], [port("x")], [port("y")], w=weights)


@pytest.mark.parametrize("prepared", [True, False])
@pytest.mark.parametrize("name", shared_folders("models/*/*/model.*"))
def test_a_shared_model_gives_the_same_bits_or_the_same_refusal(name, prepared, tmp_path):
    folder, path = shared(name), tmp_path / "model.plait"
    (original,) = folder.glob("model.*")
    plait.convert(original, path, prepared=prepared)
    try:
        source = plait.InferenceSession(original)
    except plait.UnsupportedError as refusal:
        same = re.escape(str(refusal).replace(str(original), str(path)))
        with pytest.raises(plait.UnsupportedError, match=same):
            plait.InferenceSession(path)
        return
    converted, about = plait.InferenceSession(path), json.loads((folder / "about.json").read_text())
    with np.load(folder / "io.npz") as io:
        feeds = {name: io[f"in{i}"] for i, name in enumerate(about["inputs"])}
    assert ports_of(converted) == ports_of(source)
    assert_same(converted.run(None, feeds), source.run(None, feeds))


def test_onnxs_cases_give_the_same_bits(tmp_path):
    for name in CASES.keys() - EXCEPTIONS.keys():
        folder, path = Path(CASES[name].model_dir), tmp_path / "model.plait"
        plait.convert(folder / "model.onnx", path)
        source, converted = map(plait.InferenceSession, (folder / "model.onnx", path))
        assert ports_of(converted) == ports_of(source), name
        for inputs, _ in data_sets(folder, onnx.load(folder / "model.onnx").graph):
            feeds = dict(zip([each.name for each in source.get_inputs()], inputs, strict=True))
            assert_same(converted.run(None, feeds), source.run(None, feeds))


def test_an_initializer_can_still_be_overridden(both):
    _, session = both(affine(overridable=True))
    assert_same(session.run(None, FEEDS), [SUM, PRODUCT])
    assert_same(session.run(["sum"], {**FEEDS, "w": 2 * W}), [2 * PRODUCT + B])


def test_values_that_the_optimizer_removes_can_still_be_asked_for(both):
    _, session = both(
        parsed("""swish (float[n] x) => (float[n] y) <float two = {2}> {
            four = Mul (two, two)  gate = Sigmoid (x)  y = Mul (x, gate) }""")
    )
    results = session.run(["gate", "four"], {"x": np.zeros(1, np.float32)})
    assert [each.tolist() for each in results] == [[0.5], 4]


def test_sizes_of_one_name_can_still_differ(both):
    _, session = both(
        parsed("""longer (float[n] a, float[n] b) => (int64[1] by) {
            x = Shape (a)  y = Shape (b)  by = Sub (x, y) }""")
    )
    for size in (3, 1):
        feeds = {"a": np.zeros(3, np.float32), "b": np.zeros(size, np.float32)}
        assert session.run(None, feeds)[0] == 3 - size


@pytest.mark.parametrize(
    ("proto", "feeds"),
    [(lookup(), {"index": np.array([7])}), (affine(), {"x": X, "b": B[:3]})],
    ids=["index", "shapes"],
)
def test_a_failure_has_the_same_message(both, proto, feeds):
    source, converted = both(proto)
    with pytest.raises(plait.Error, match="node") as failure:
        source.run(None, feeds)
    with pytest.raises(failure.type, match=f"^{re.escape(str(failure.value))}$"):
        converted.run(None, feeds)


def test_an_unknown_operator_is_needed_only_to_open_the_file(both, cli, tmp_path):
    options = plait.SessionOptions()
    options.register_custom_op("local", "Apply", np.negative)
    _, session = both(through(), options)
    assert_same(session.run(None, {"x": X}), [-X])
    with pytest.raises(plait.UnsupportedError, match=r"local\.Apply"):
        plait.InferenceSession(tmp_path / "model.plait")
    assert "[local.Apply], which Plait lacks" in cli("convert", "model.onnx", "out.plait").stderr


def test_a_file_opens_from_bytes_and_needs_no_external_weights(tmp_path):
    source, path = tmp_path / "model.onnx", tmp_path / "model.plait"
    onnx.save(affine(), source, save_as_external_data=True, location="w.data", size_threshold=0)
    with pytest.raises(plait.InvalidArgumentError, match="holds weights"):
        plait.convert(source, tmp_path / "w.data")
    plait.convert(source, path)
    (tmp_path / "w.data").unlink()
    assert_same(plait.InferenceSession(path.read_bytes()).run(None, FEEDS), [SUM, PRODUCT])


@pytest.mark.parametrize("name", ["exported/llama_dynamo_opset23", "trained/onnx_silero_vad"])
def test_the_same_model_always_gives_the_same_bytes(name, cli, tmp_path):
    source = shared(f"models/{name}/model.onnx")
    cli("convert", source, "first.plait")
    cli("convert", source, "second.plait", "--no-prepared")
    assert (tmp_path / "second.plait").stat().st_size < (tmp_path / "first.plait").stat().st_size
    plait.convert(tmp_path / "second.plait", tmp_path / "second.plait")
    assert (tmp_path / "first.plait").read_bytes() == (tmp_path / "second.plait").read_bytes()


def test_info_shows_the_version_and_what_is_prepared(cli, tmp_path):
    onnx.save(wide(), tmp_path / "model.onnx")
    assert "plait" not in json.loads(cli("info", "model.onnx", "--json").stdout)
    packs = "avx2" in Path("/proc/cpuinfo").read_text()
    for flags, graphs in (["--no-prepared"], 0), ([], 1):
        cli("convert", "model.onnx", "model.plait", *flags)
        about = json.loads(cli("info", "model.plait", "--json").stdout)
        assert (about["format"], about["producer"]) == ("plait", "tests")
        assert about["plait"] == {
            "version": 1,
            "written_by": plait.__version__,
            "optimized_graphs": graphs,
            "optimized_graphs_used": graphs,
            "packed_bytes": graphs * packs * about["weight_bytes"],
            "packed_bytes_used": graphs * packs * about["weight_bytes"],
        }
    assert "1, written by Plait" in cli("info", "model.plait").stdout


@pytest.mark.parametrize("position", [100_000, -100_000], ids=["portable", "last"])
def test_verify_finds_a_changed_weight(cli, tmp_path, position):
    onnx.save(wide(), tmp_path / "model.onnx")
    cli("convert", "model.onnx", "model.plait")
    cli("verify", "model.plait", "--shape", "x=1x600")
    data = bytearray((tmp_path / "model.plait").read_bytes())
    data[position] ^= 1
    (tmp_path / "model.plait").write_bytes(data)
    assert "checksum" in cli("verify", "model.plait", "--shape", "x=1x600", status=1).stderr
    if position > 0:  # It must not be given a new checksum.
        assert "checksum" in cli("convert", "model.plait", "again.plait", status=1).stderr


@pytest.mark.parametrize(
    ("source", "destination", "error", "message"),
    [
        ("absent.onnx", "old.plait", plait.FileError, "absent.onnx: no such file"),
        ("old.plait", "old.plait", plait.InvalidModelError, "old.plait: the file is text"),
        ("broken.onnx", "old.plait", plait.InvalidModelError, 'nothing defines its input "w"'),
        ("model.onnx", "absent/new.plait", plait.FileError, "write absent/new.plait: no such"),
        ("model.onnx", "folder", plait.FileError, "write folder: not a regular file"),
        ("model.onnx", "pipe", plait.FileError, "write pipe: not a regular file"),
    ],
)
def test_a_failure_changes_nothing(model_path, monkeypatch, source, destination, error, message):
    monkeypatch.chdir(model_path.parent)
    onnx.save(model([node("Neg", ["w"], ["y"])], [], [port("y")]), "broken.onnx")
    Path("old.plait").write_text("The old file.")
    Path("folder").mkdir()
    os.mkfifo("pipe")
    before = sorted(Path().iterdir())
    with pytest.raises(error, match=message):
        plait.convert(source, destination)
    assert sorted(Path().iterdir()) == before
    assert Path("old.plait").read_text() == "The old file."


def test_a_conversion_that_finds_no_room_leaves_its_source(tmp_path):
    onnx.save(wide(), path := tmp_path / "model.onnx")
    before = path.read_bytes()
    result = subprocess.run(
        [ROOT / "build" / "plait", "convert", path, path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, result.stderr) == (1, f"plait: write {path}: file too large\n")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_a_killed_conversion_leaves_a_whole_file(tmp_path):
    onnx.save(wide(20_000), path := tmp_path / "model.onnx")
    with subprocess.Popen([ROOT / "build" / "plait", "convert", path, path]) as process:
        while process.poll() is None and list(tmp_path.iterdir()) == [path]:
            time.sleep(0.001)
        process.kill()
    last = np.eye(1, 20_000, 19_999, np.float32)
    assert plait.InferenceSession(path).run(None, {"x": last})[0][0, 0] == 19_999 * 512
