"""Files as users have them open, or say what they are. Names from a model stay text."""

import gzip
import io
import json
import lzma
import os
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest

import plait
import tflite_models as lite
from capped import outcome
from material import ROOT
from tiny_models import FEEDS, SUM, W, affine, assert_same, identity, model, node, opened, port

WHOLE = affine().SerializeToString()
FILES = {
    "onnx": WHOLE,
    "ort": (ROOT / "examples" / "digits" / "digits.ort").read_bytes(),
    "tflite": lite.write(lite.op("NEG", lite.fed(W))),
}
PATHS = [
    "my models/a model (1).onnx",
    "模型/نموذج 🧵.onnx",
    os.fsdecode(b"caf\xe9/mod\xe8le.onnx"),
    "MODEL.ONNX",
    "model",
    "model.tflite",
    "-model%s{}*.onnx",
]


def external(location):
    """Returns the affine model, with its weights in another file."""
    proto = affine()
    onnx.external_data_helper.set_external_data(proto.graph.initializer[0], location)
    proto.graph.initializer[0].ClearField("raw_data")
    return proto.SerializeToString()


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def link(path, target):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).symlink_to(target)


def assert_runs(source, weights_dir=None):
    options = plait.SessionOptions()
    if weights_dir:
        key = "session.model_external_initializers_file_folder_path"
        options.add_session_config_entry(key, str(weights_dir))
    assert_same(plait.InferenceSession(source, options).run(["sum"], FEEDS), [SUM])


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", PATHS, ids=ascii)
def test_any_path_opens_converts_and_takes_a_trace(path):
    write(path, external("poids été.BIN"))
    write(Path(path).with_name("poids été.BIN"), W.tobytes())
    assert_runs(path)
    assert_runs(Path(path).read_bytes(), Path(path).parent)
    plait.convert(path, path + " copy")
    assert_runs(Path(path + " copy"))
    traced = opened(affine(), enable_profiling=True, profile_file_prefix=path)
    traced.run(None, FEEDS)
    assert json.loads(Path(traced.end_profiling()).read_text())


@pytest.mark.parametrize("path", PATHS, ids=ascii)
def test_the_command_line_takes_any_path(cli, path):
    write(path, WHOLE)
    with Path(path + ".NPZ").open("wb") as file:
        np.savez_compressed(file, **FEEDS)
    assert "sum" in cli("info", "--", path).stdout
    assert "sum" in cli("run", "--", path, path + ".NPZ").stdout


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_nothing_is_written_in_a_models_folder(content):
    write("fixed/MODEL", content)
    folder = Path("fixed")
    (folder / "MODEL").chmod(0o444)
    folder.chmod(0o555)
    before = folder.stat().st_mtime_ns  # Permissions do not hold back root.
    assert plait.InferenceSession(folder / "MODEL").get_inputs()
    assert folder.stat().st_mtime_ns == before
    folder.chmod(0o755)


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("model.onnx")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


SUBSTITUTES = {
    "pointer": (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d\nsize 24\n", "Git LFS"),
    "page": (b"\n\n<!DOCTYPE html>\n<html>" + b"<p>Sign in</p>" * 10_000, "web page"),
    "storage error": (b'<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>', "web page"),
    "empty": (b"", "empty"),
    "text": (b"Entry not found", "text"),
}
ARCHIVES = {
    "checkpoint": (zipped("archive/data.pkl", b"\x80\x02"), "zip archive, such as a PyTorch"),
    "gzip": (gzip.compress(WHOLE), "gzip"),
    "xz": (lzma.compress(WHOLE), "xz"),
    "tar": (tarred(WHOLE), "tar archive"),
}


@pytest.mark.parametrize(
    ("content", "kind"), (SUBSTITUTES | ARCHIVES).values(), ids=SUBSTITUTES | ARCHIVES
)
def test_another_file_in_a_models_place_is_told(content, kind):
    write("m", content)
    with pytest.raises(plait.InvalidModelError, match=f"^m: the file is .*{kind}"):
        plait.InferenceSession("m")


WEIGHTS = SUBSTITUTES | {
    "gzip": (gzip.compress(W.tobytes())[:20], "gzip"),
    "zip": (zipped("w", W.tobytes())[:20], "zip archive"),
    "cut": (W.tobytes()[:20], "cut short: it has 20 bytes, and should have at least 24"),
}


@pytest.mark.parametrize(("content", "kind"), WEIGHTS.values(), ids=WEIGHTS)
def test_another_file_in_the_weights_place_is_told(content, kind):
    write("m", external("w"))
    write("w", content)
    with pytest.raises(plait.InvalidModelError, match=f'weights file "w".* is .*{kind}'):
        plait.InferenceSession("m")


@pytest.mark.parametrize("suffix", [*FILES, "plait"])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_download_that_is_cut_short_is_told(suffix, share):
    write("m", FILES.get(suffix, WHOLE))
    if suffix == "plait":
        plait.convert("m", "converted")
        Path("converted").rename("m")
    os.truncate("m", int(Path("m").stat().st_size * share))
    with pytest.raises(plait.InvalidModelError, match="cut short"):
        plait.InferenceSession("m")


def test_a_cache_of_links_loads():
    write("hub/blobs/1a", external("model.onnx_data"))
    write("hub/blobs/2b", W.tobytes())
    link("hub/snapshots/main/onnx/model.onnx", "../../../blobs/1a")
    link("hub/snapshots/main/onnx/model.onnx_data", "../../../blobs/2b")
    link("latest", "hub/snapshots/main")
    assert_runs("hub/snapshots/main/onnx/model.onnx")
    assert_runs("latest/onnx/model.onnx")
    assert_runs("latest/onnx/model.onnx", "latest/onnx")


def test_a_link_to_the_model_alone_loads():
    write("store/model.onnx", external("parts/w"))
    write("store/parts/w", W.tobytes())
    link("app/current.onnx", "../store/model.onnx")
    assert_runs("app/current.onnx")


@pytest.mark.parametrize(
    "location", ["../models-other/w", "in/../../models-other/w", "file", "folder/w", "{}/models/w"]
)
def test_weights_outside_the_folder_or_by_an_absolute_path_are_refused(tmp_path, location):
    write("models/m", external(location.format(tmp_path)))
    write("models/w", W.tobytes())
    write("models-other/w", W.tobytes())
    link("models/file", "../models-other/w")
    link("models/folder", "../models-other")
    for arguments in (["models/m"], [Path("models/m").read_bytes(), "models"]):
        with pytest.raises(plait.InvalidModelError, match="leads out of the model's folder"):
            assert_runs(*arguments)


def test_a_model_given_as_bytes_does_not_look_in_the_working_folder():
    write("w", W.tobytes())
    with pytest.raises(plait.InvalidArgumentError, match="weights_dir"):
        plait.InferenceSession(external("w"))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "is a directory"),
        (lambda path: link(path, "/dev/zero"), "not a regular file|leads out"),
        (lambda path: link(path, path), "too many"),
    ],
    ids=["pipe", "folder", "device", "cycle of links"],
)
@pytest.mark.parametrize("path", ["m", "w"])
def test_what_is_no_file_is_refused_without_waiting(make, message, path):
    write("m", external("w"))
    make("w")
    with pytest.raises(plait.Error, match=message):
        raise outcome(path)


# The placeholder becomes bytes that are not UTF-8, which protobuf's own code will not write.
HOSTILE = '../a"\\\x1b[2J\n\r\x07\u009b\u202e&lt;<b>%s~~'


def serialized(proto):
    return proto.SerializeToString().replace(b"~~", b"\xff\xfe")


def assert_plain(text):
    assert text.isprintable(), ascii(text)


REFUSED = {
    "operator": model([node(HOSTILE, ["x"], ["y"])], [port("x")], [port("y")]),
    "domain": model([node("Neg", ["x"], ["y"], domain=HOSTILE)], [port("x")], [port("y")]),
    "value": model([node("Neg", [HOSTILE], ["y"], name=HOSTILE)], [port("x")], [port("y")]),
    "attribute": model([node("Neg", ["x"], ["y"], **{HOSTILE: 1})], [port("x")], [port("y")]),
    "axis": model([node("Det", ["x"], ["y"])], [port("x", [HOSTILE])], [port("y")]),
    "location": onnx.load_from_string(external(HOSTILE[3:])),
}


@pytest.mark.parametrize("proto", REFUSED.values(), ids=REFUSED)
def test_a_refusal_shows_names_as_one_line_of_text(cli, proto):
    write("m\x1b", serialized(proto))
    with pytest.raises(plait.Error) as raised:
        plait.InferenceSession("m\x1b")
    assert_plain(str(raised.value))
    assert r"\x1b[2J\n" in str(raised.value)
    assert_plain(cli("run", "m\x1b", status=1).stderr.removesuffix("\n"))


def test_a_failed_run_shows_names_as_one_line_of_text():
    session = plait.InferenceSession(serialized(identity(shape=[HOSTILE, 3])))
    with pytest.raises(plait.InvalidArgumentError) as raised:
        session.run(None, {"x": W})
    assert_plain(str(raised.value))


def test_a_custom_operators_own_message_is_left_as_it_is():
    def fail(_):
        raise ValueError("one\n\ttwo")

    proto = model([node("F", ["x"], ["y"], name="\n", domain="local")], [port("x")], [port("y")])
    with pytest.raises(plait.RunFailedError) as raised:
        opened(proto, {"F": fail}).run(None, {"x": W})
    assert str(raised.value) == 'node "\\n" (local.F): ValueError: one\n\ttwo'


@pytest.fixture
def named():
    """Writes a model that is hostile in all its names, in a folder of its own."""
    x, y, w = (HOSTILE + end for end in "xyw")
    proto = model(
        [node("MatMul", [x, w], [y], name=HOSTILE)],
        [port(x, [HOSTILE, 3])],
        [port(y, [HOSTILE, 2])],
        **{w: W},
    )
    proto.producer_name = proto.doc_string = proto.domain = proto.graph.name = HOSTILE
    proto.metadata_props.add(key=HOSTILE, value=HOSTILE)
    write("in/m", serialized(proto))
    np.save("in/x.npy", W.T)
    return "in/m"


def test_names_stay_text_in_a_trace(named):
    options = plait.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, "in/trace"
    session = plait.InferenceSession(named, options)
    assert_same(session.run(None, {session.get_inputs()[0].name: W.T}), [W.T @ W])
    events = json.loads(Path(session.end_profiling()).read_text())
    assert HOSTILE.replace("~~", "\ufffd\ufffd") in [event["name"] for event in events]


@pytest.mark.parametrize(
    "command",
    ["info", "info --json", "plan", "plan --dot", "run", "bench", "profile", "verify"],
)
def test_names_stay_text_in_the_terminal(cli, named, command):
    name, *flags = command.split()
    result = cli(name, named, *flags, *(["in/x.npy"] if name == "run" else []))
    assert result.stdout
    for line in (result.stdout + result.stderr).split("\n"):
        assert_plain(line)
        assert not line.startswith(("\\r", "&lt;"))  # what follows the name's newline
    if flags == ["--json"]:
        assert json.loads(result.stdout)


def test_the_name_of_an_output_never_becomes_a_path(cli, named, tmp_path):
    cli("run", named, "in/x.npy", "-o", "in/out.npz")
    written = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")}
    assert written == {"in", "in/m", "in/x.npy", "in/out.npz"}
    assert np.load("in/out.npz").files[0].startswith("../a")
