import pytest

from bench.cluster import confined_ray, eventually, local_cluster, stage_actors

ray = confined_ray()  # before any test imports it


def pytest_configure(config):
    # Ray's own, of files that it leaves open and of its dependencies.
    for kind in ("ResourceWarning", "DeprecationWarning", "FutureWarning"):
        config.addinivalue_line("filterwarnings", f"ignore::{kind}")


@pytest.fixture(scope="session")
def cluster():
    with local_cluster("near", "far", cpus=2) as made:
        yield made


@pytest.fixture
def idle(cluster):
    """The cluster, with no pipeline on it before the test or after."""

    def is_idle():
        return not stage_actors() and ray.available_resources().get("CPU") == 4

    eventually(is_idle)
    yield cluster
    eventually(is_idle)
