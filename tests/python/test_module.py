import numpy as np
import pytest
import shoal

SOURCE = """
override step: u32;
override scale: f32 = 1;
@group(0) @binding(0) var<storage, read_write> x: array<u32>;
@compute @workgroup_size(4) fn count(@builtin(global_invocation_id) id: vec3u) { x[id.x] += step; }
@compute @workgroup_size(4) fn grow(@builtin(global_invocation_id) id: vec3u) {
    x[id.x] = u32(f32(x[id.x]) * scale);
}"""


@pytest.mark.parametrize("as_path", [str, lambda path: path])
def test_a_module_launches_each_entry_point_with_its_constants(tmp_path, as_path):
    path = tmp_path / "steps.wgsl"
    path.write_text(SOURCE)
    module = shoal.Module(as_path(path), constants={"step": 3, "scale": 2.5})
    path.unlink()
    assert module.entries == ("count", "grow")
    x = np.uint32([1, 5])
    module.count(x=x)
    module["grow"](x=x)
    module.count(x=x, step=100)
    assert x.tolist() == [110, 120]
    assert module.grow is module["grow"]
    with pytest.raises(AttributeError, match="it has count, grow"):
        _ = module.shrink


def test_a_module_refuses_what_it_cannot_use(tmp_path):
    with pytest.raises(shoal.FileError, match="cannot read"):
        shoal.Module(tmp_path / "absent.wgsl")
    with pytest.raises(shoal.ArgumentError, match="stride"):
        shoal.Module(SOURCE, constants={"stride": 1})
    with pytest.raises(shoal.ArgumentError, match="step"):
        shoal.Module(SOURCE, constants={"step": -1})
    with pytest.raises(shoal.ArgumentError, match="one number"):
        shoal.Module(SOURCE, constants={"step": [1, 2]})


def test_run_and_map_take_a_precision_unless_an_argument_has_that_name():
    x = np.float32([1 + 2**-12])
    shoal.map("x[i] = x[i] * x[i] - (1 + 0x1p-11);", x=x, strict=True)
    assert x[0] == 0
    with pytest.raises(shoal.UsageError, match="fast"):
        shoal.map("x[i] += 1;", x=x, strict=True, fast=True)
    shoal.map("x[i] += fast;", x=x, fast=2.0)
    source = """@group(0) @binding(0) var<storage, read_write> x: array<f32>;
        @group(0) @binding(1) var<uniform> NAME: f32;
        @compute @workgroup_size(1) fn main() { x[0] += NAME; }"""
    shoal.run(source.replace("NAME", "fast"), x=x, fast=3, strict=True, threads=1)
    assert x[0] == 5
    with pytest.raises(shoal.UsageError, match="fast"):
        shoal.run(source.replace("NAME", "s"), x=x, s=1, fast=True, strict=True, threads=1)
