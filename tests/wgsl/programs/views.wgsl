// Buffers, seen as other types. `bytes` is 256 bytes of zeros, whose contents the test checks.
requires buffer_view;

struct Header { scale: f32, corner: vec3i, rows: array<vec2u> }
struct Block { m: mat2x3f, tail: array<u32, 2> }

override room = 64u;
@group(0) @binding(0) var<storage, read_write> bytes: buffer;
var<workgroup> pool: buffer<room>;
var<workgroup> fixed: buffer<32>;

fn length_of(p: ptr<storage, buffer, read_write>) -> u32 {
    return bufferLength(p);
}

fn swap(p: ptr<storage, vec2u, read_write>) {
    *p = p.yx;
}

fn total(p: ptr<workgroup, array<u32>>) -> u32 {
    var sum = 0u;
    for (var i = 0u; i < arrayLength(p); i++) { sum += p[i]; }
    return sum;
}

fn last_word(p: ptr<workgroup, buffer<16>>) -> u32 {
    return *bufferView<u32>(p, bufferLength(p) - 4);
}

@compute @workgroup_size(1)
fn main() {
    expect(length_of(&bytes) == 256 && bufferLength(&pool) == 64);
    let header = bufferArrayView<Header>(&bytes, 16, uint(60));
    header.scale = 1.5;
    header.corner[int(2)] = -2;
    header.rows[2] = vec2(3, 4);
    header.rows[uint(3)] = vec2(9);
    swap(&header.rows[2]);
    expect(arrayLength(&header.rows) == 3 && *bufferView<u32>(&bytes, 16) == 0x3fc00000);
    expect(all(*bufferView<vec2i>(&bytes, uint(67)) == vec2(4, 3)));
    expect(*bufferView<u32>(&bytes, 72) == 0);

    *bufferView<Block>(&bytes, 128) = Block(mat2x3(1, 2, 3, 4, 5, 6), array(7, 8));
    let copy = *bufferView<Block>(&bytes, uint(128));
    expect(copy.m[1].x == 4 && copy.tail[1] == 8 && bufferView<array<f32>>(&bytes, 128)[4] == 4);
    *bufferView<vec4u>(&bytes, uint(256)) = vec4(1);
    bufferView<array<u32, 4>>(&bytes, uint(244))[0] = 1;
    expect(*bufferView<u32>(&bytes, 244) == 0 && *bufferView<u32>(&bytes, int(-4)) == 0);

    *bufferView<vec4u>(&pool, 48) = vec4(1, 2, 3, 4);
    expect(total(bufferView<array<u32>>(&pool, 0)) == 10);
    expect(total(bufferArrayView<array<u32>>(&pool, 48, 8)) == 3);
    *bufferView<array<u32, 8>>(&fixed, 0) = array(1, 2, 3, 4, 5, 6, 7, 8);
    expect(last_word(&fixed) == 4);
}
