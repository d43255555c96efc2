"""The samples of the pages on C, C++ and Rust. Those on installing are run by tests/install."""

import os
import shutil
import subprocess

import onnx
import pytest

from account import number
from material import ROOT
from samples import fill, samples
from tflite_models import Graph, Tensor, Writer, fed, op, pack

BUILD = ROOT / "build"
CRATE = ROOT / "bindings" / "rust"

GRAPHS = {
    "above": "(float[n] x) => (float[m] y) { y = com.example.Above<floor = 2.0>(x) }",
    "cube": "(float[1,1] x) => (float[1,1] y) { y = com.example.Cube(x) }",
    "classifier": """(float[1,2] x) => (seq(map(int64, float)) y) {
        y = ai.onnx.ml.ZipMap<classlabels_int64s = [7, 9]>(x) }""",
    "recurrent": """(float[1,1] token, float[1,1] past) => (float[1,1] logits, float[1,1] present) {
        present = Add(past, token) logits = Neg(present) }""",
    "endless": """(float[1,1] x) => (float[1,1] y) <bool yes = {1}> {
        y = Loop("", yes, x) <body = b (int64 i, bool c, float[1,1] a) => (bool d, float[1,1] z) {
            d = Identity(c) z = Cos(a) }> }""",
}


def counter():
    """Returns a .tflite model that gives the sum of its inputs so far."""
    variable = op("VAR_HANDLE", out=Tensor("RESOURCE", shape=()), sharedName="sum")
    before = op("READ_VARIABLE", variable, out=Tensor(shape=(1, 1)))
    total = op("ADD", before, fed(number(0)), out=Tensor(shape=(1, 1)))
    return pack(Writer(Graph(total, op("ASSIGN_VARIABLE", variable, total, out=[]))).model)


@pytest.fixture
def run(tmp_path):
    """Runs commands in a folder that has the samples' models."""
    imports = '<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3, "com.example": 1]>'
    for name, graph in GRAPHS.items():
        onnx.save(onnx.parser.parse_model(f"{imports} g {graph}"), tmp_path / f"{name}.onnx")
    (tmp_path / "counter.tflite").write_bytes(counter())
    shutil.copy(ROOT / "examples" / "digits" / "digits.ort", tmp_path)
    shutil.copy(ROOT / "tests" / "testdata" / "account.tflite", tmp_path)

    def run(*command, **variables):
        environment = os.environ | variables
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    return run


def write_program(folder, name, blocks):
    (folder / name).write_text(fill((ROOT / "tests" / "samples" / name).read_text(), blocks))


def compiling(source):
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-pthread", f"-I{ROOT / 'include'}"]
    return [*strict, source, "-o", "program", f"-L{BUILD}", "-lplait", f"-Wl,-rpath,{BUILD}"]


@pytest.mark.parametrize(
    ("page", "model"), [("c", "digits.ort"), ("custom-operators", "above.onnx")]
)
def test_the_c_samples_do_what_they_say(run, tmp_path, page, model):
    shutil.copy(tmp_path / model, tmp_path / "model.onnx")
    write_program(tmp_path, f"{page}.c", samples(f"docs/{page}.md", "c"))
    run("cc", "-std=c99", *compiling(f"{page}.c"))
    run("./program")


def test_the_cpp_samples_do_what_they_say_with_a_gpu_and_without(run, tmp_path):
    write_program(tmp_path, "cpp.cpp", samples("docs/cpp.md", "cpp"))
    run("c++", "-std=c++17", *compiling("cpp.cpp"))
    assert "on cpu\n" in run("./program", PLAIT_CUDA_DRIVER="absent.so")
    run("make", "-C", ROOT, "simcuda")
    assert "on cuda:0\n" in run("./program", PLAIT_CUDA_DRIVER=f"{BUILD}/simcuda/libsimcuda.so")


def test_the_rust_samples_do_what_they_say(run, tmp_path):
    blocks = samples("docs/rust.md", "rust")
    del blocks["Ship a program"]
    write_program(tmp_path, "rust.rs", blocks)
    shutil.copy(CRATE / "Cargo.lock", tmp_path)
    (tmp_path / "Cargo.toml").write_text(f"""
        package = {{ name = "samples", edition = "2024" }}
        bin = [{{ name = "samples", path = "rust.rs" }}]
        [dependencies]
        ndarray = "*"
        plait = {{ path = "{CRATE}", features = ["ndarray"] }}
    """)
    printed = run("cargo", "run", CARGO_TARGET_DIR=CRATE / "target", PLAIT_LIB_DIR=BUILD)
    assert printed.startswith("[1, 10]: [")
