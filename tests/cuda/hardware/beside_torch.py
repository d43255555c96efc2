"""Plait and PyTorch on one GPU, in one process: first that they agree, and then their speed."""

import argparse
import copy
import gc
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from networks import NETWORKS, seeded, write_weights
from torch import Tensor, nn

import plait

# The share of the largest result by which each precision may differ from PyTorch's float32.
TOLERANCES = {"float32": 1e-4, "tf32": 1e-2, "float16": 1e-2}
ROUNDS, ROUND_SECONDS = 7, 0.1

Run = Callable[[], object]


def open_session(model: Path, precision: str, **options: int) -> plait.InferenceSession:
    provider = ("CUDAExecutionProvider", {"precision": precision, **options})
    return plait.InferenceSession(model, providers=[provider])


def allow_tf32(allowed: bool) -> None:
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = allowed


def bound(session: plait.InferenceSession, inputs: dict[str, Tensor], result: Tensor) -> Run:
    """Returns a run that reads and writes PyTorch's tensors where they lie."""
    binding = session.io_binding()
    for name, tensor in inputs.items():
        binding.bind_ortvalue_input(name, plait.OrtValue.from_dlpack(tensor))
    binding.bind_ortvalue_output("result", plait.OrtValue.from_dlpack(result))
    return lambda: session.run_with_iobinding(binding)


def require_close(what: str, got: Tensor, want: Tensor, precision: str) -> None:
    error = ((got - want).abs().max() / want.abs().max()).item()
    print(f"{what}, {precision}: off by {error:.1e} of the largest result")
    if not error <= TOLERANCES[precision]:
        raise SystemExit(f"expected at most {TOLERANCES[precision]}")


def example(name: str, batch: int, device: str) -> dict[str, Tensor]:
    return {key: value.to(device) for key, value in NETWORKS[name].example(batch).items()}


def check_values(name: str, network: nn.Module, model: Path, device: str, batch: int) -> None:
    inputs = example(name, batch, device)
    want = network(*inputs.values())
    for precision in TOLERANCES:
        got = torch.empty_like(want)
        bound(open_session(model, precision), inputs, got)()
        require_close(f"{name} at batch {batch}", got, want, precision)


def check_order(name: str, network: nn.Module, model: Path) -> None:
    """Each input is written at the end of a long queue on PyTorch's stream, and not waited for."""
    stream, inputs = torch.cuda.Stream(), example(name, 2, "cuda")
    got, ballast = network(*inputs.values()), torch.zeros(4096, 4096, device="cuda")
    run = bound(open_session(model, "float32", user_compute_stream=stream.cuda_stream), inputs, got)
    for way in "kernel by kernel", "as it is captured", "as a replay":
        fresh = example(name, 2, "cuda")
        want = network(*fresh.values())
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            for _ in range(8):
                ballast = ballast @ ballast
            for key, value in fresh.items():
                inputs[key].copy_(value)
        run()
        require_close(f"{name} after PyTorch's stream, {way}", got, want, "float32")


def check_neighbour(name: str, network: nn.Module, model: Path) -> None:
    """PyTorch may wait for the whole GPU, while another thread has Plait make a graph."""
    inputs = example(name, 1, "cuda")
    want = network(*inputs.values())
    got = torch.empty_like(want)
    run = bound(open_session(model, "float32"), inputs, got)
    with ThreadPoolExecutor(1) as thread:
        runs = [thread.submit(run) for _ in range(3)]
        while not runs[-1].done():
            torch.cuda.synchronize()
    for each in runs:
        each.result()
    require_close(f"{name} beside a thread that synchronizes", got, want, "float32")


def check_lifetime(name: str, network: nn.Module, model: Path) -> None:
    """An output that Plait allocated serves PyTorch after its session is gone."""
    session, inputs = open_session(model, "float32"), example(name, 1, "cuda")
    binding = session.io_binding()
    for key, value in inputs.items():
        binding.bind_cpu_input(key, value.cpu().numpy())
    binding.bind_output("result", "cuda")
    session.run_with_iobinding(binding)
    got = torch.from_dlpack(binding.get_outputs()[0])
    del session, binding
    require_close(f"{name} through DLPack", got, network(*inputs.values()), "float32")


def rivals(network: nn.Module, inputs: dict[str, Tensor], precision: str) -> tuple[Run, Run]:
    """Returns PyTorch's eager run and its replay of a graph, each in its fastest layout."""
    allow_tf32(precision != "float32")
    dtype = torch.float16 if precision == "float16" else torch.float32
    network = copy.deepcopy(network).to(dtype, memory_format=torch.channels_last)
    arguments = [
        x.to(dtype, memory_format=torch.channels_last) if x.dim() == 4 else x
        for x in inputs.values()
    ]
    for _ in range(3):  # cuDNN tries its algorithms.
        network(*arguments)
    torch.cuda.synchronize()
    gc.collect()  # To free a session's memory would spoil the capture.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        network(*arguments)
    return lambda: network(*arguments), graph.replay


def milliseconds(runs: list[Run]) -> list[float]:
    """Returns the median time of each until its result is ready, over rounds of turns."""
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(ROUNDS):
        for run, own in zip(runs, times, strict=True):
            end = time.perf_counter() + ROUND_SECONDS
            while (start := time.perf_counter()) < end:
                run()
                torch.cuda.synchronize()
                own.append(time.perf_counter() - start)
    return [1000 * statistics.median(own) for own in times]


def measure(name: str, network: nn.Module, model: Path) -> list[str]:
    rows = []
    for precision in TOLERANCES:
        session = open_session(model, precision)
        for batch in 1, 32:
            inputs = example(name, batch, "cuda")
            run = bound(session, inputs, network(*inputs.values()))
            run()
            own, eager, graphs = milliseconds([run, *rivals(network, inputs, precision)])
            cells = [f"{own:.3f}", f"{eager / own:.2f}", f"{graphs / own:.2f}"]
            rows.append(f"| {name} | {batch} | {precision} | {' | '.join(cells)} |")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path, help="the folder that networks.py wrote")
    parser.add_argument(
        "--values-only", action="store_true", help="with PyTorch on the CPU, as for the simulator"
    )
    options = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    rows = []
    for name in NETWORKS:
        with tempfile.TemporaryDirectory() as folder, torch.no_grad():
            allow_tf32(False)
            network = seeded(name)
            model = Path(shutil.copy(options.graphs / f"{name}.onnx", folder))
            write_weights(network, model.parent)
            if options.values_only:
                check_values(name, network, model, "cpu", 1)
                continue
            network.cuda()
            for batch in 1, 32:
                check_values(name, network, model, "cuda", batch)
            check_order(name, network, model)
            check_neighbour(name, network, model)
            check_lifetime(name, network, model)
            rows += measure(name, network, model)
    if rows:
        print(f"\n{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
        print("| Model | Batch | Precision | Plait, ms | Speed over eager | Over CUDA graphs |")
        print("|---|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
