"""Finding NVRTC among the running Python's packages."""

import os
import subprocess
import sys

import pytest

# The mock driver claims a version of CUDA that no machine has installed.
PROGRAM = """
import ctypes, sys
ctypes.c_int.in_dll(ctypes.CDLL(sys.argv[1]), "mock").value = 40000
sys.path.append(sys.argv[2])
import shoal
print(shoal.device("cuda").driver)
"""


def test_nvrtc_is_found_without_an_activated_environment(build, tmp_path):
    mock = build / "tests/cuda/libcuda.so.1"
    if not mock.exists():
        pytest.skip("this build has no mock of CUDA")
    folder = tmp_path / "site/nvidia/cuda_nvrtc/lib"
    folder.mkdir(parents=True)
    (folder / "libnvrtc.so.40").touch()
    (folder / "libnvrtc-builtins.so.40.3").touch()
    environment = os.environ | {"VIRTUAL_ENV": "", "CONDA_PREFIX": ""}
    command = [sys.executable, "-c", PROGRAM, mock, tmp_path / "site"]
    assert "NVRTC 40.3" in subprocess.check_output(command, env=environment, text=True, timeout=60)
