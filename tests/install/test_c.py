"""Installing for C and C++, by the commands of docs/c.md."""

import shutil

import pytest

from material import ROOT
from samples import samples

SH, CMAKE = samples("docs/c.md", "sh"), samples("docs/c.md", "cmake")
DIGITS = ROOT / "examples" / "digits"
PROJECT = """
    cmake_minimum_required(VERSION 3.21)
    project(program C)
    add_executable(program program.c)
"""


@pytest.fixture
def place(tmp_path):
    """A folder with program.c, which classifies a 2."""
    shutil.copy(ROOT / "examples" / "c" / "classify.c", tmp_path / "program.c")
    model = (DIGITS / "digits.ort").read_bytes()
    (tmp_path / "digits.ort.inc").write_text(",".join(map(str, model)))
    return tmp_path


def classifies(printed):
    return "The digit is 2, with probability 0.99" in printed


def test_make_install_serves_pkg_config_wherever_it_is_moved(shell, clone, unpacked, place):
    shell(clone, SH["Install"].replace("$HOME", f"{place}/first"))
    prefix = (place / "first" / ".local").rename(place / ".local")
    assert classifies(shell(place, SH["Link"] + "./program", HOME=place))
    assert "pixels" in shell(place, f"{prefix}/bin/plait info '{DIGITS}/digits.ort'")
    assert shell(prefix, "find | sort") == shell(unpacked, "find | sort")


@pytest.mark.parametrize(("example", "program"), [("c", "classify"), ("cpp", "stream")])
def test_an_example_builds_against_the_archive(shell, unpacked, tmp_path, example, program):
    for folder in (example, "digits"):
        shutil.copytree(ROOT / "examples" / folder, tmp_path / folder)
    script = f"cmake -S {example} -B build && cmake --build build && build/{program}"
    assert classifies(shell(tmp_path, script, CMAKE_PREFIX_PATH=unpacked))


@pytest.mark.parametrize("way", ["find_package", "add_subdirectory", "FetchContent"])
def test_a_cmake_project_links_it(shell, url, clone, unpacked, place, way):
    (place / "CMakeLists.txt").write_text(
        PROJECT
        + {
            "find_package": f"set(CMAKE_PREFIX_PATH {unpacked})\n" + CMAKE["Link"],
            "add_subdirectory": CMAKE["Link 2"].replace("path/to/plait", f'"{clone}"'),
            "FetchContent": f"""
                include(FetchContent)
                FetchContent_Declare(plait GIT_REPOSITORY {url} GIT_TAG main)
                FetchContent_MakeAvailable(plait)
                target_link_libraries(program PRIVATE plait::plait)
            """,
        }[way]
    )
    assert classifies(shell(place, "cmake -B build && cmake --build build && build/program"))


def test_a_program_ships_with_two_libraries_of_an_installation(shell, unpacked, place):
    script = f"""
        cc program.c -o program -I{unpacked}/include -L{unpacked}/lib -lplait -Wl,-rpath,'$ORIGIN'
        cp {unpacked}/lib/libplait.so.0 {unpacked}/lib/libplait_core.so .
        ./program
    """
    assert classifies(shell(place, script))


def test_a_program_of_a_build_folder_ships_or_takes_an_installation(shell, clone, unpacked, place):
    script = """
        cc program.c -o program -I"$CLONE/include" -L"$BUILD" -lplait -Wl,-rpath,'$ORIGIN'
        cp "$BUILD/libplait.so" "$BUILD/libplait_core.so" .
        ./program
    """
    assert classifies(shell(place, script, CLONE=clone, BUILD=clone / "build" / "release"))
    assert classifies(shell(place, "rm *.so && ./program", LD_LIBRARY_PATH=unpacked / "lib"))
