"""Empty places outside the checkout, and Plait as a user gets it: by a git URL, or as packages."""

import os
import subprocess

import pytest

from material import ROOT

# What could lead a program back to the checkout.
_HIDDEN = ("CARGO_TARGET", "CMAKE_", "LD_", "MAKE", "MFLAGS", "PKG_CONFIG", "PLAIT_", "PYTHONPATH")


@pytest.fixture(scope="session")
def shell():
    """Runs a script in a folder, with further variables, and returns what it prints."""
    usual = {name: value for name, value in os.environ.items() if not name.startswith(_HIDDEN)}

    def run(folder, script, **variables):
        command, environment = ["bash", "-euc", script], usual | variables
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}"
        return result.stdout

    return run


@pytest.fixture(scope="session")
def url(shell, tmp_path_factory):
    """That of a repository of the checkout's files, whether they are committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    script = """
        git init --quiet --initial-branch main
        git --work-tree "$ROOT" add --all -- . ':!shared'
        git -c user.name=test -c user.email=test@localhost commit --quiet --no-gpg-sign -m all
    """
    shell(folder, script, ROOT=ROOT)
    return folder.as_uri()


@pytest.fixture(scope="session")
def clone(shell, url, tmp_path_factory):
    """A clone, whose path has a space. The packages are built in it."""
    folder = tmp_path_factory.mktemp("clone") / "a checkout"
    shell(folder.parent, f"git clone --quiet {url} '{folder}'")
    return folder


@pytest.fixture(scope="session")
def unpacked(shell, clone, tmp_path_factory):
    """The prefix that unpacking the archive of `make package` makes."""
    shell(clone, "make package")
    folder = tmp_path_factory.mktemp("archive")
    shell(folder, f"tar xf '{clone}'/build/packages/plait-*.tar.gz")
    (prefix,) = folder.iterdir()
    return prefix
