"""Installing for Rust, and shipping a program, by the samples of docs/rust.md."""

import shutil

import pytest

from material import ROOT
from samples import samples

RUST, TOML = samples("docs/rust.md", "rust"), samples("docs/rust.md", "toml")


@pytest.fixture
def runs(shell, tmp_path):
    """Has cargo run the first sample, and then runs it as it is shipped."""

    def check(dependencies, flags="", **variables):
        project, shipped = tmp_path / "project", tmp_path / "shipped"
        (project / "src").mkdir(parents=True)
        (project / "src" / "main.rs").write_text(RUST["Run a model"])
        package = '[package]\nname = "program"\nedition = "2024"\n'
        (project / "Cargo.toml").write_text(package + dependencies)
        shutil.copy(ROOT / "examples" / "digits" / "digits.ort", project)
        variables["CARGO_HOME"] = tmp_path / "cargo"
        printed = shell(project, f"cargo run {flags}", **variables)
        assert printed.startswith("[1, 10]: [")

        (project / "build.rs").write_text(RUST["Ship a program"])
        script = f"""
            cargo build {flags}
            mkdir {shipped}
            cp target/debug/program target/debug/libplait* digits.ort {shipped}
            rm -r target
        """
        shell(project, script, **variables)
        assert shell(shipped, "./program") == printed
        return {file.name for file in shipped.glob("lib*")}

    return check


def test_a_git_dependency_builds_its_libraries(runs, url):
    libraries = runs(f'[dependencies]\nplait = {{ git = "{url}" }}')
    assert libraries == {"libplait.so", "libplait_core.so"}


def test_a_checkout_may_lie_within_a_workspace(runs, url, shell, tmp_path):
    shell(tmp_path, f"git clone --quiet {url} project/path/to/plait")
    runs(TOML["Install"] + "[workspace]")


def test_the_packaged_crates_find_an_installation(runs, shell, clone, unpacked, tmp_path):
    script = f"""
        for crate in '{clone}'/bindings/rust/{{.,plait-sys}}; do
            cargo package --manifest-path "$crate/Cargo.toml" --target-dir . \
                --no-verify --exclude-lockfile
        done
        for crate in package/*.crate; do tar xf $crate; done
        mv plait-sys-* plait-sys
        mv plait-[0-9]* plait
    """
    shell(tmp_path, script)
    dependencies = """
        [dependencies]
        plait = { path = "../plait" }
        [patch.crates-io]
        plait-sys = { path = "../plait-sys" }
    """
    runs(dependencies, "--offline", PKG_CONFIG_PATH=unpacked / "lib" / "pkgconfig")
