from pathlib import Path

SOURCE = """override width: u32;
@group(0) @binding(0) var<storage, read_write> x: array<u32>;
@compute @workgroup_size(width) fn main(@builtin(local_invocation_index) i: u32) { x[i] = width; }
"""


def test_compile_takes_constants_and_a_saved_kernel_keeps_them(shoal):
    Path("k.wgsl").write_text(SOURCE)
    assert "width" in shoal("compile k.wgsl --emit opencl -o -", status=1)
    assert "(3, 1, 1)" in shoal("compile k.wgsl --set width=3 --emit opencl -o -")
    assert "height" in shoal("check k.wgsl --set height=3", status=1)
    shoal("compile k.wgsl --set width=3 --emit saved -o k.shoal")
    assert shoal("run k.shoal --groups 1 --out x=-").split() == ["3", "3", "3"]
