// Copies matrices from the elements, where they have any strides, to dense rows that end in zeros.
// If those are narrower than a matrix, all its panels of that width follow each other.
// It also adds up the slices of a product, in order. With PAIRS, each word gets two f16.

struct Job {
    lines: u32, // the rows of all the matrices
    rows: u32,
    columns: u32,
    width: u32, // of a row of the copy
    count: u32, // of its array's elements
    slices: u32,
    slice_stride: u32,
    batch_stride: u32,
    row_stride: u32,
    column_stride: u32,
}

@group(1) @binding(0) var<uniform> job: Job;
@if(!PAIRS) @group(1) @binding(1) var<storage, read_write> copy: array<Number>;
@if(PAIRS) @group(1) @binding(1) var<storage, read_write> copy: array<u32>;

fn entry(index: u32) -> Number {
    let line = index / job.width % job.lines;
    let column = index / job.width / job.lines * job.width + index % job.width;
    if column >= job.columns {
        return 0;
    }
    let first = line / job.rows * job.batch_stride + line % job.rows * job.row_stride +
                column * job.column_stride;
    var sum = Number(element(first));
    for (var slice = 1u; slice < job.slices; slice++) {
        sum += Number(element(first + slice * job.slice_stride));
    }
    return sum;
}

@compute @workgroup_size(THREADS)
fn gather(@builtin(global_invocation_id) id: vec3u) {
    if id.x < job.count {
        @if(!PAIRS) copy[id.x] = entry(id.x);
        @if(PAIRS) copy[id.x] = pack2x16float(vec2f(entry(2 * id.x), entry(2 * id.x + 1)));
    }
}
