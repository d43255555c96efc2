"""The libraries and the bindings against plait.h, and that against what it has promised."""

import re
import subprocess

import pytest

from abi import header, record, rust
from material import ROOT


@pytest.fixture(scope="module")
def declared():
    return header.read()


def exported(library):
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", library]
    return set(subprocess.check_output(command, cwd=ROOT / "build", text=True).split())


def test_nothing_that_was_recorded_has_changed(declared):
    assert set(record.recorded()) - set(record.lines(declared)) == set(), "plait.h may only grow"


def test_every_addition_is_recorded(declared):
    assert set(record.lines(declared)) - set(record.recorded()) == set(), "run `make abi`"


def test_plait_sys_declares_what_the_header_does(declared):
    assert rust.PATH.read_text() == rust.source(declared), "run `make abi`"


def test_the_library_exports_the_functions_of_the_header_alone(declared):
    assert exported("libplait.so") == declared.functions.keys()


def test_the_core_exports_its_table_alone():
    assert exported("libplait_core.so") == {"plait_core"}


@pytest.mark.parametrize("files", ["include/**/*.hpp", "bindings/rust/src/*.rs"])
def test_a_binding_covers_every_function(declared, files):
    text = "".join(path.read_text() for path in ROOT.glob(files))
    assert declared.functions.keys() - set(re.findall(r"\w+", text)) == set()
