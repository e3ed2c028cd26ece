import os

import pytest

from commands import call

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def paper_run(tmp_path_factory):
    """A finished run that ends between snapshots. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("runs") / "paper"
    call(
        "geb", "run", "paper", "--seed", 3, "--steps", 14_250, "--out", folder, "--set", "record.checkpoint_every=5000"
    )
    return folder


@pytest.fixture(scope="session")
def spinner_run(tmp_path_factory):
    """One in which spinners have just succeeded the founding species."""
    folder = tmp_path_factory.mktemp("runs") / "spinners"
    call(
        "geb", "run", "paper", "--seed", 1, "--steps", 27_250, "--out", folder, "--set", "record.checkpoint_every=1000"
    )
    return folder


@pytest.fixture(scope="session")
def spider_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "quick"
    call("spider", "run", "quick", "--seed", 1, "--generations", 15, "--out", folder, "--workers", 1)
    return folder
