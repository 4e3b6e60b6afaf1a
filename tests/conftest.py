"""What the tests in Python share. ctest gives them SHOAL_BUILD_FOLDER."""

import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["SHOAL_BUILD_FOLDER"])


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
