"""What a call from C and from Rust adds to the core's own time, on y = x + x of four floats.

Each program in `callers` takes the model's path, and prints the nanoseconds of a run, in its best
block of them, for two ways to call: "new" makes and reads an output, and "kept" writes to the
caller's memory.
"""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import onnx

from bench import table

_ROOT = Path(__file__).parents[2]
_CALLERS = Path(__file__).with_name("callers")
_LIBRARIES = _ROOT / "build" / "release"
_MODEL = """
    <ir_version: 10, opset_import: ["": 21]>
    twice (float[4] x) => (float[4] y) { y = Add(x, x) }
"""

_ROWS = {
    ("C", "kept"): "`plait_session_run`, on values that are kept",
    ("C", "new"): "Wrap, run, describe the new output, and release both",
    ("Rust", "kept"): "`run_into`",
    ("Rust", "new"): "`run`, and read and drop the output",
}
_TURNS = 4  # in each round: they are short, and noise may last through one


def print_table(rounds: int) -> bool:
    """Prints the table. A caller that gets a wrong result fails."""
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "twice.onnx")
        onnx.save(onnx.parser.parse_model(_MODEL), model)
        programs = _build(Path(scratch))
        environment = os.environ | {"LD_LIBRARY_PATH": str(_LIBRARIES)}
        times = defaultdict(list)
        for caller, program in [*programs.items()] * rounds * _TURNS:
            printed = subprocess.check_output([program, model], env=environment, text=True)
            for way, nanoseconds in map(str.split, printed.splitlines()):
                times[caller, way].append(int(nanoseconds))

    caption = "Calls: a tiny model's run in ns, beside the core's own time from Go"
    table.print_head(caption, ["Caller", "Call"], ["Time", "Core", "Added"])
    for (caller, way), call in _ROWS.items():
        own, core = times[caller, way], times["Go", way]
        added = [time - bare for time, bare in zip(own, core, strict=True)]
        table.print_row(caller, call, *(f"{median(each):.0f}" for each in (own, core, added)))
    return True


def _build(folder: Path) -> dict[str, Path]:
    (folder / "Cargo.toml").write_text(f"""
        package = {{ name = "caller", edition = "2024" }}
        bin = [{{ name = "caller", path = "{_CALLERS / "caller.rs"}" }}]
        dependencies.plait.path = "{_ROOT / "bindings" / "rust"}"
    """)
    programs = {"Go": folder / "go", "C": folder / "c", "Rust": folder / "release" / "caller"}
    linking = ["-Iinclude", f"-L{_LIBRARIES}", "-lplait", "-lm"]
    commands: list[list[str | Path]] = [
        ["make", "release"],
        ["go", "build", "-trimpath", "-o", programs["Go"], _CALLERS / "core"],
        ["cc", "-O2", _CALLERS / "caller.c", "-o", programs["C"], *linking],
        ["cargo", "build", "--release", "--manifest-path", folder / "Cargo.toml"],
    ]
    variables = {"CGO_ENABLED": "0", "CARGO_TARGET_DIR": folder, "PLAIT_LIB_DIR": _LIBRARIES}
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    for command in commands:
        # Standard output is kept for the table.
        subprocess.run(command, cwd=_ROOT, env=environment, stdout=sys.stderr, check=True)
    return programs
