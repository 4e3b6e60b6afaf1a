"""What a kernel prints, and its asserts, as the command shows them."""

import subprocess


def test_lines_go_to_standard_error_and_results_to_standard_output(build, wgsl):
    wgsl("a[i] = i * i; if i > 0 { print(a[i], 0.5); }", a="array<u32>")
    words = [build / "shoal", "run", "k.wgsl", "--threads", "3", "--size", "a=3", "--out", "a=-"]
    result = subprocess.run(words, capture_output=True, text=True, timeout=120, check=True)
    assert result.stdout == "0\n1\n4\n"
    assert result.stderr == (
        "k.wgsl:3: thread (1, 0, 0): 1 0.5\nk.wgsl:3: thread (2, 0, 0): 4 0.5\n"
    )


def test_a_kernel_needs_no_arrays_to_print(shoal, wgsl):
    wgsl("print(i);")
    assert shoal("run k.wgsl --threads 1") == "k.wgsl:2: thread (0, 0, 0): 0\n"


def test_lines_come_before_the_failed_assert(shoal, wgsl):
    wgsl("a[i] = 1; if i == 2 { print(i); } assert(i != 2);", a="array<u32>")
    for options in ("", "--lenient", "--races"):
        first, second = shoal(f"run k.wgsl --threads 4 --out a=- {options}", 1).splitlines()
        assert first == "k.wgsl:3: thread (2, 0, 0): 2"
        assert "k.wgsl:3:" in second
        assert "an assert failed in kernel main, in thread (2, 0, 0)" in second


def test_printing_neither_is_a_race_nor_hides_one(shoal, wgsl):
    wgsl("print(i); a[i] = 1; print(i);", a="array<u32>")
    assert shoal("run k.wgsl --threads 4 --races --out a=-").count("thread") == 8
    wgsl("print(i); a[0] = i; print(i);", a="array<u32>")
    assert "race" in shoal("run k.wgsl --threads 4 --races --out a=-", 1)


def test_only_a_kernel_that_prints_has_the_log(shoal, wgsl):
    for body, prints in (("print(i);", True), ("assert(i < 9);", False), ("", False)):
        wgsl(f"a[i] = 1; {body}", a="array<u32>")
        for form in ("cuda", "opencl", "glsl"):
            code = shoal(f"compile k.wgsl --emit {form} --optimized -o -")
            assert ("print_log" in code) == prints
