"""`plait doctor`, and the other commands on a GPU: that of the simulated driver, or none."""

import json
import os
import re
import subprocess

import numpy as np
import onnx
import pytest

import plait
from material import ROOT
from tiny_models import SUM, B, X, assert_same, model, node, port

SIMULATOR = ROOT / "build" / "simcuda" / "libsimcuda.so"
RUNNING = ["plan", "run inputs.npz", "bench --runs=1", "profile --runs=1", "verify"]


@pytest.fixture(autouse=True)
def _files(tmp_path, model_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLAIT_CUDA_DRIVER", "absent.so")
    np.savez("inputs.npz", x=X, b=B)


@pytest.fixture(scope="module")
def _built():
    subprocess.run(["make", "-C", ROOT, "simcuda"], check=True)


@pytest.fixture
def simulate(_built, tmp_path, monkeypatch):
    """Gives commands the simulated driver. Calling it adds a statement that sets that up."""
    monkeypatch.setenv("PLAIT_CUDA_DRIVER", str(SIMULATOR))

    def set_up(statement):
        source = f"__attribute__((constructor)) static void start(void) {{ {statement}; }}"
        header = ROOT / "tests" / "simcuda" / "driver" / "simcuda.h"
        flags = ["-shared", "-fPIC", "-o", "driver.so", "-include", header, "-xc", "-", "-xnone"]
        subprocess.run(["cc", *flags, SIMULATOR], input=source, text=True, check=True)
        monkeypatch.setenv("PLAIT_CUDA_DRIVER", str(tmp_path / "driver.so"))

    return set_up


def doctor(cli):
    return json.loads(cli("doctor", "--json").stdout), " ".join(cli("doctor").stdout.split())


def test_doctor_says_that_there_is_no_driver(cli):
    found, text = doctor(cli)
    assert found["version"] == plait.__version__
    assert found["memory"]["machine_bytes"] == os.sysconf("SC_PHYS_PAGES") * os.sysconf(
        "SC_PAGESIZE"
    )
    assert (found["cuda"]["driver"], found["cuda"]["gpus"]) == ("absent.so", [])
    assert "Not usable no NVIDIA driver was found: absent.so" in text
    cli("doctor", "--device", "cuda,cpu")
    assert "Processor" in cli("doctor", "--device", "cuda", status=1).stdout


def test_doctor_names_the_kernels_that_sessions_get(cli, monkeypatch):
    for setting in ("", "cpu.avx2=off"):
        monkeypatch.setenv("GODEBUG", setting)
        found, text = doctor(cli)
        assert f" {found['cpu']['kernels']} " in cli("plan", "model.onnx").stdout
    assert re.search("Kernels plain, .* AVX2 and FMA", text)


def test_doctor_heeds_the_limits_of_the_process(cli, monkeypatch):
    processor = str(min(os.sched_getaffinity(0)))
    limits = ["taskset", "-c", processor, "prlimit", f"--as={2**36}"]
    found = json.loads(subprocess.check_output([*limits, ROOT / "build/plait", "doctor", "--json"]))
    assert (found["cpu"]["threads"], found["memory"]["address_space_limit_bytes"]) == (1, 2**36)
    monkeypatch.setenv("GOMAXPROCS", "999")
    assert "Threads 999, by a container's quota or GOMAXPROCS" in doctor(cli)[1]


def test_doctor_tries_each_gpu(cli, simulate):
    simulate("simcuda_poison(1, 700)")
    found, text = doctor(cli)
    assert [gpu["usable"] for gpu in found["cuda"]["gpus"]] == [True, False]
    assert "for CUDA 12.0 cuda:0 Simulated GPU 0, compute capability 8.6" in text
    assert re.search("a test kernel ran.* cuda:1 .* not usable: .*ILLEGAL_ADDRESS", text)
    cli("doctor", "--device", "cuda")
    cli("doctor", "--device", "cuda:1", status=1)
    assert "there is no cuda:2" in cli("doctor", "--device", "cuda:2", status=1).stderr


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ('simcuda_set("version", 11080)', "serves CUDA 11.8"),
        ('simcuda_set("devices", 0)', "sees no GPU"),
        ('simcuda_set("capability", 61)', "compute capability 6.1, and Plait needs 7.5"),
        ('simcuda_fail("cuLaunchKernel", 1, 701)', "cuLaunchKernel failed"),
    ],
)
def test_doctor_gives_the_cause(cli, simulate, statement, cause):
    simulate(statement)
    assert cause in cli("doctor").stdout
    assert cause in cli("doctor", "--device", "cuda", status=1).stderr


@pytest.mark.parametrize("arguments", RUNNING)
def test_the_cpu_stands_in_only_if_it_is_listed_and_that_is_said(cli, arguments):
    command, *rest = arguments.split()
    cause = "cannot use cuda: no NVIDIA driver was found"
    assert cause in cli(command, "model.onnx", *rest, "--device=cuda", status=1).stderr
    result = cli(command, "model.onnx", *rest, "--device=cuda,cpu", "--json")
    answer = json.loads(result.stdout)
    assert (answer["device"], answer["fallback"][: len(cause)]) == ("cpu", cause)
    assert result.stderr.startswith(f"plait: using cpu, because Plait {cause}")


@pytest.mark.usefixtures("simulate")
def test_a_model_runs_on_the_chosen_gpu(cli):
    result = cli("run", "model.onnx", "inputs.npz", "--device=cuda:1,cpu", "-o", "y.npz", "--json")
    assert (json.loads(result.stdout)["device"], result.stderr) == ("cuda:1", "")
    with np.load("y.npz") as saved:
        assert_same([saved["sum"]], [SUM])
    assert re.search(
        "Device +cuda:0", cli("bench", "model.onnx", "--device=cuda", "--runs=3").stdout
    )


def save_products(**weights):
    """Saves a model that multiplies x by each matrix."""
    nodes = [node("MatMul", ["x", name], [f"by_{name}"]) for name in weights]
    outputs = [port(each.output[0]) for each in nodes]
    onnx.save(model(nodes, [port("x", [64, 64])], outputs, **weights), "products.onnx")


def noise(seed):
    return np.random.default_rng(seed).standard_normal((64, 64), np.float32)


@pytest.mark.usefixtures("simulate")
def test_plan_and_profile_show_streams_graphs_and_copies(cli):
    save_products(a=noise(0), b=noise(1))
    table = cli("plan", "products.onnx", "--device=cuda").stdout
    lanes, steps = re.search(r"lanes \[(.*?)\], rank \S+, replays (\d+) steps", table).groups()
    marked = re.findall(r"(?m)^  \| lane (\d) ", table)
    assert (len(marked), sorted(set(marked))) == (int(steps), lanes.split(", "))
    assert all(f"Lane {lane}: a stream of cuda:0" in table for lane in marked)
    copies = sorted(re.findall(r"plait.Copy +(\S+) .* (\w+load) ", table))
    assert copies == [("by_a", "download"), ("by_b", "download"), ("x", "upload")]
    assert "as one graph" in cli("plan", "products.onnx", "--device=cuda", "--dot").stdout

    profile = cli("profile", "products.onnx", "--device=cuda", "--runs=1").stdout
    assert len(re.findall(r"cuda:0 +\S*MatMul", profile)) == 2
    assert sorted(re.findall(r"\w+load", profile)) == ["download", "download", "upload"]


@pytest.mark.usefixtures("simulate")
@pytest.mark.parametrize("precision", ["tf32", "float16", "float32"])
def test_verify_allows_for_the_precision(cli, precision):
    save_products(a=noise(0))
    result = cli("verify", "products.onnx", "--device=cuda", "--precision", precision, "--json")
    (output,) = json.loads(result.stdout)["outputs"]
    assert output["agrees"]
    assert (output["error"] > 1e-4) == (output["tolerance"] > 1e-4) == (precision != "float32")


@pytest.mark.usefixtures("simulate")
def test_verify_blames_the_precision_for_a_sum_that_cancels(cli):
    save_products(a=np.float32([[1] * 64, [-1] * 64] * 32))
    np.save("x.npy", np.float32([[1 + 2**-13, 1] * 32] * 64))
    text = cli("verify", "products.onnx", "x.npy", "--device=cuda").stdout
    assert re.search(r"by_a +differs(?s:.*)--precision float32.*\(MatMul\) differs", text)
