"""What `shoal check` and Kernel.explain say limits a kernel."""

import pytest
import shoal

KERNEL = """@group(0) @binding(0) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage> keys: array<u32>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@group(0) @binding(3) var<storage, read_write> bins: array<atomic<u32>>;
@group(0) @binding(4) var<uniform> n: u32;
var<workgroup> tile: array<f32, 64>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { let i = id.x;
BODY
}"""


def repeated(statement):
    return f"var x = a[i]; for (var k = 0u; k < n; k++) {{ {statement} }} out[i] = x;"


def advice(body, **options):
    lines = shoal.Kernel(KERNEL.replace("BODY", body), **options).explain().splitlines()
    (limit,) = (line for line in lines if line.startswith("likely limit: "))
    return limit, [line for line in lines if line.startswith("hint: ")]


@pytest.mark.parametrize(
    ("body", "limit", "hint"),
    [
        ("out[i] = a[i] + a[i + 1];", "memory bandwidth", "narrower type"),
        ("out[i] = a[i * n];", "far apart", "far apart in `a`"),
        ("out[i] = a[keys[i]];", "scattered", "`a` comes from memory"),
        ("out[i] = f32(atomicAdd(&bins[keys[i]], 1u));", "atomics", "`bins` cannot be combined"),
        ("atomicAdd(&bins[keys[i]], 1u);", "memory bandwidth", "`keys`"),
        (repeated("x = sin(x) / x;"), "roots", "`fast`"),
        (repeated("x += f32(k % n + i / n + k / n);"), "integers", "constant or an override"),
        (repeated("x = f32(f64(x) * f64(x) + 1);"), "f64", "use f32"),
        (
            repeated("tile[i % 64] = x; workgroupBarrier(); x = tile[k % 64]; workgroupBarrier();"),
            "barriers",
            "between barriers",
        ),
        (
            "var own: array<f32, 32>;" + repeated("own[k % 32] += x; x = own[(k + i) % 32];"),
            "own array",
            "`own` is indexed by a variable",
        ),
        (repeated("x = x * x + 1; if x > 4 { break; }"), "arithmetic", "at different times"),
    ],
)
def test_it_names_the_limit_and_the_line(body, limit, hint):
    found, hints = advice(body)
    assert limit in found
    assert [line for line in hints if line.startswith("hint: line 8: ") and hint in line]


def test_it_does_not_advise_what_is_done_or_harmless():
    assert advice(repeated("x = sin(x) / x;"), fast=True) == ("likely limit: arithmetic", [])
    _, hints = advice("for (var k = i; k < n; k += n / 8) { out[k] = a[k]; }")
    assert not any("different times" in line for line in hints)
