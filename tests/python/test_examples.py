"""The programs in examples/python, each of which checks its own result."""

import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "examples/python"


@pytest.mark.parametrize(
    ("name", "report"),
    [
        ("particles", "500 particles"),
        ("conjugate_gradient", "4096 unknowns"),
        ("transformer", "256 tokens"),
    ],
)
def test_an_example(name, report, capsys):
    runpy.run_path(str(FOLDER / f"{name}.py"), run_name="__main__")
    assert report in capsys.readouterr().out
