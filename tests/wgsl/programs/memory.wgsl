// Layouts, pointers, copies and indexing. `scratch` is 4096 bytes, whose layout the test checks.
requires unrestricted_pointer_parameters, pointer_composite_access;

struct Inner { a: vec3f, b: u32, m: mat2x2f }
struct Outer {
    first: u32,
    @align(32) inner: Inner,
    @size(24) wide: vec2i,
    many: array<vec3u, 20>,
    m: array<mat3x3f, 2>,
}
struct Scratch { outer: Outer, rest: array<Inner> }

@group(1) @binding(0) var<storage, read_write> scratch: Scratch;
var<private> grid: array<array<i32, 3>, 2>;
var<workgroup> shared_outer: Outer;
const PRIMES = array(2, 3, 5, 7);
const ROWS = array(vec2(1, 2.5), vec2(3, 4));

fn bump(p: ptr<function, i32>) -> i32 {
    *p += 1;
    return *p;
}

fn bump_twice(p: ptr<function, array<i32, 3>>, i: u32) {
    bump(&p[i]);
    bump(&(*p)[i]);
}

fn fill(row: ptr<private, array<i32, 3>>, value: i32) {
    for (var i = 0; i < 3; i++) { row[i] = value + i; }
}

fn mark(inner: ptr<storage, Inner, read_write>, b: u32) {
    inner.b = b;
    inner.m[1] = vec2(5, 6);
}

fn count(rest: ptr<storage, array<Inner>, read_write>) -> u32 {
    return arrayLength(rest);
}

fn pick(values: array<i32, 4>, i: i32) -> i32 {
    return values[i];
}

fn pointers() {
    var cells = array(array(1, 2, 3), array(4, 5, 6));
    var i = uint(1);
    let cell = &cells[i][i];
    i = 0;
    expect(bump(cell) == 6 && cells[1][1] == 6);
    bump_twice(&cells[i], i + 2);
    expect(cells[0][2] == 5 && *&*cell == 6);
    fill(&grid[i + 1], 10);
    expect(grid[0][2] == 0 && grid[1][2] == 12);
    mark(&scratch.outer.inner, 7);
    mark(&scratch.rest[i + 1], 8);
    expect(scratch.outer.inner.b == 7 && scratch.rest[1].b == 8 && scratch.rest[1].m[1].y == 6);
    expect(count(&scratch.rest) == (4096 - 512) / 32);
}

fn copies() {
    var outer = scratch.outer;
    expect(outer.inner.b == 7 && outer.inner.m[1][0] == 5);
    outer.first = 1;
    outer.wide = vec2(2, 3);
    outer.many[uint(19)] = vec3(4, 5, 6);
    outer.m[1][uint(2)][uint(1)] = 9;
    expect(shared_outer.many[uint(19)].z == 0);
    shared_outer = outer;
    scratch.outer = shared_outer;
    scratch.rest[0] = Inner(real3(1, 2, 3), 4, mat2x2(5, 6, 7, 8));
    scratch.rest[2] = scratch.rest[0];
    scratch.rest[1] = Inner();
    expect(scratch.outer.many[19].z == 6 && scratch.outer.m[1][2].y == 9);
    expect(scratch.rest[2].m[1].x == 7 && scratch.rest[1].b == 0);
}

fn values() {
    let i = int(2);
    let local = array(i, i + 1, i + 2, i + 3);
    let matrix = mat3x2(real2(1, 2), real2(3, 4), real2(5, 6));
    expect(PRIMES[i] == 5 && ROWS[i - 1].y == 4 && ROWS[0][i - 1] == 2.5);
    expect(local[i] == 4 && pick(local, 3) == 5 && pick(PRIMES, i) == 5);
    expect(matrix[i].y == 6 && matrix[1][i - 2] == 3 && vec3(7, 8, 9)[i] == 9);
    expect(all(real4(1, 2, 3, 4).wzzx.gr == vec2(3, 4)));
    expect(PRIMES[i + 2] == 0 && local[-i] == 0 && vec2(i)[i] == 0);
}

@compute @workgroup_size(1)
fn main() {
    pointers();
    copies();
    values();
}
