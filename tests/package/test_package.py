"""Shoal as its users get it, outside the checkout. SHOAL_BUILD_FOLDER is a release build."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CONSUMER = ROOT / "tests/package/consumer"
SQUARES = "0 1 4 9\n"
SUMS = "[11.0, 22.0, 33.0, 44.0]\n"
GLSL = """#version 450
layout(binding = 0) buffer X { uint x[]; };
void main() { x[gl_GlobalInvocationID.x] *= x[gl_GlobalInvocationID.x]; }"""


def run(*words, status=0, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(words, capture_output=True, text=True, env=environment)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stderr if status else result.stdout


def build_consumer(*options):
    run("cmake", "-S", shutil.copytree(CONSUMER, "consumer"), "-B", "out", *options)
    run("cmake", "--build", "out", "-j", str(os.cpu_count()))
    return ("out/with_shoal", "out/with_shoal_static")


@pytest.fixture(scope="module")
def packages(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", folder)
    return folder


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "second")


def test_both_libraries_show_the_api_and_nothing_else(prefix):
    header = (prefix / "include/shoal.h").read_text()
    declared = set(re.findall(r"^SHOAL_API [^(]*?(\w+)\(", header, re.MULTILINE))
    for option, library in (("--dynamic", "libshoal.so.0"), ("--extern-only", "libshoal.a")):
        listing = run("nm", option, "--defined-only", prefix / "lib" / library)
        names = re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE)
        assert {name for name in names if not name.startswith("shoal_private_")} == declared


def test_find_package(prefix):
    for program in build_consumer(f"-DCMAKE_PREFIX_PATH={prefix}"):
        assert run(program) == run(program, GLSL) == SQUARES


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(prefix, static):
    query = ["pkg-config", "--cflags", "--libs", "shoal", *["--static"] * static]
    flags = run(*query, PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    run("cc", CONSUMER / "main.c", *flags.replace("-lshoal", "-l:libshoal.a", static).split())
    assert run("./a.out", GLSL, LD_LIBRARY_PATH="" if static else prefix / "lib") == SQUARES


def cargo(*words, **variables):
    folders = {"CARGO_TARGET_DIR": Path("target").resolve(), "SHOAL_LIB_DIR": ""}
    manifest = f"--manifest-path={ROOT}/rust/Cargo.toml"
    return run("cargo", *words, "--offline", manifest, **folders | variables)


def test_the_rust_crate_on_an_installation(prefix):
    version = run(prefix / "bin/shoal", "--version").split()[-1]
    assert f'version = "{version}"' in (ROOT / "rust/Cargo.toml").read_text()
    assert " 0 failed" in cargo("test", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")


def test_the_rust_crate_on_a_shared_library(prefix):
    folder = Path(shutil.copytree(prefix / "lib", "lib", ignore=shutil.ignore_patterns("*.a")))
    variables = dict.fromkeys(("SHOAL_LIB_DIR", "LD_LIBRARY_PATH"), folder.resolve())
    assert cargo("run", "--example=add", **variables) == SUMS


def test_the_rust_crate_builds_the_library():
    # These options are the release build's, so that ccache has its objects.
    printed = cargo(
        "run", "--example=add", PKG_CONFIG_PATH="", SHOAL_CMAKE_OPTIONS="-DSHOAL_WERROR=ON"
    )
    assert printed == SUMS


def test_fetch_content_with_wgsl_and_vulkan_alone():
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    parts = [
        f"-DSHOAL_{part}=OFF" for part in ("GLSL", "SPIRV", "CUDA", "OPENCL", "OPENGL", "WEBGPU")
    ]
    source = [f"-DREPOSITORY={ROOT.as_uri()}", f"-DCOMMIT={commit}"]
    for program in build_consumer(
        *source, *parts, "-DCMAKE_BUILD_TYPE=Release", "-DSHOAL_WERROR=1"
    ):
        assert run(program) == SQUARES
        assert "GLSL" in run(program, GLSL, status=1)
    library = Path("out/_deps/shoal-build/libshoal.so")
    assert library.stat().st_size < 2_500_000
    needed = re.findall(r"NEEDED +(\S+?)\.so", run("objdump", "-p", library))
    assert {name for name in needed if not name.startswith("ld-")} <= {"libc", "libm"}


def test_the_deb_and_the_tarball(packages):
    (deb,), (tarball,) = packages.glob("*.deb"), packages.glob("*.tar.gz")
    assert "libpng" in run("dpkg-deb", "--field", deb, "Depends")
    run("dpkg-deb", "--extract", deb, ".")
    run("tar", "-xf", tarball)
    for top in (Path("usr"), Path(tarball.name.removesuffix(".tar.gz"))):
        assert "(default)" in run(top / "bin/shoal", "devices")
        for name in ("shoal.h", "libshoal.so.0", "shoal.pc", "shoal-config.cmake", "shoal.1"):
            assert list(top.rglob(name)), name


def test_pip_install_in_a_clean_environment():
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", "--no-compile", ROOT, "-Ccmake.define.SHOAL_WERROR=ON")
    program = (
        f"import numpy, shoal; x = numpy.arange(4, dtype='u4'); shoal.run({GLSL!r}, x); print(*x)"
    )
    assert run("env/bin/python", "-c", program, PYTHONPATH="") == SQUARES
    assert "(default)" in run("env/bin/shoal", "devices")
    assert list(Path("env").rglob("shoal/py.typed"))
