// Copies the elements to an array of Number. Where that stands for a narrower type, each thread
// packs EACH of them into one word. IN_PAIRS is for 64-bit counts on a device that has no such type.

@group(1) @binding(0) var<uniform> total: u32;
@if(PLAIN) @group(1) @binding(1) var<storage, read_write> converted: array<Number>;
@if(IN_PAIRS) @group(1) @binding(1) var<storage, read_write> converted: array<vec2u>;
@if(PACKS) @group(1) @binding(1) var<storage, read_write> converted: array<u32>;

fn narrowed(value: Number) -> u32 {
    if TO_HALF {
        return pack2x16float(vec2f(f32(value), 0));
    }
    if TO_BOOL {
        return u32(value != 0);
    }
    return u32(value) & (0xffffffffu >> (32 - 32 / EACH));
}

fn packed(first: u32) -> u32 {
    var word = 0u;
    for (var k = 0u; k < EACH; k++) {
        if first + k < total {
            word |= narrowed(Number(element(first + k))) << (k * (32 / EACH));
        }
    }
    return word;
}

@compute @workgroup_size(THREADS)
fn convert(@builtin(global_invocation_id) id: vec3u) {
    if id.x * EACH < total {
        @if(PLAIN) converted[id.x] = Number(element(id.x));
        @if(IN_PAIRS) converted[id.x] = vec2u(element(id.x), 0);
        @if(PACKS) converted[id.x] = packed(id.x * EACH);
    }
}
