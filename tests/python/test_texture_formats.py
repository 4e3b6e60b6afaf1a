"""Textures with channels of 16-bit integers."""

import numpy as np
import pytest
import shoal

COPY = """
@group(0) @binding(0) var source: texture_2d<{0}>;
@group(0) @binding(1) var copy: texture_storage_2d<{1}, write>;
@group(0) @binding(2) var<storage, read_write> seen: array<{0}>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
    let texel = textureLoad(source, id.xy, 0);
    seen[id.y * 256 + id.x] = texel.x;
    textureStore(copy, id.xy, texel * 2);
}}
"""


@pytest.mark.parametrize("device", shoal.devices(), ids=lambda device: device.backend)
@pytest.mark.parametrize(
    ("format", "dtype", "scalar", "seen_dtype"),
    [
        ("r16unorm", np.uint16, "f32", np.float32),
        ("rgba16snorm", np.int16, "f32", np.float32),
        ("rg16uint", np.uint16, "u32", np.uint32),
        ("r16sint", np.int16, "i32", np.int32),
    ],
)
def test_every_value_is_read_exactly_and_written_clamped(device, format, dtype, scalar, seen_dtype):
    values = np.arange(65536).astype(dtype).reshape(256, 256)
    source = np.dstack([values] * format.index("16"))
    copy, seen = np.zeros_like(source), np.zeros(values.shape, seen_dtype)
    shoal.run(COPY.format(scalar, format), source, copy, seen, threads=(256, 256), device=device)
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    if scalar == "f32":
        least = max(least, -most)
        assert np.array_equal(seen, np.maximum(values / np.float32(most), -1))
    else:
        assert np.array_equal(seen, values)
    assert np.array_equal(copy, np.clip(2 * source.astype(int), least, most))
