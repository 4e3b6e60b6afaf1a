// A product in which tiles would be mostly empty: one with a vector, or one of small matrices. The
// taller operand is the elements, with any strides. TEAM neighbouring threads share each result's
// slice of k, and then add up their sums. They are SHARED only where the left operand's k has a
// stride of 1, and DENSE says that the right one's has too.

struct Strides {
    batch: u32,
    row: u32,
    column: u32,
}

struct Job {
    m: u32,
    n: u32,
    k: u32,
    slice_depth: u32,
    batches: u32,
    count: u32, // of results, in all the slices
}

@group(1) @binding(0) var<uniform> job: Job;
@group(1) @binding(1) var<uniform> left_strides: Strides;
@group(1) @binding(2) var<uniform> right_strides: Strides;
@group(1) @binding(3) var<uniform> result_strides: Strides;
@group(1) @binding(4) var<storage> right: array<Number>;
@group(1) @binding(5) var<storage, read_write> results: array<Number>;

var<workgroup> sums: array<Number, THREADS>;

fn sum_of_team(thread: u32, own: Number) -> Number {
    var sum = own;
    for (var half = TEAM / 2; half > 0; half /= 2) {
        sums[thread] = sum;
        workgroupBarrier();
        sum += sums[thread ^ half];
        workgroupBarrier();
    }
    return sum;
}

fn term(first_left: u32, first_right: u32, k: u32) -> Number {
    return Number(element(first_left + k * select(left_strides.column, 1, SHARED))) *
           right[first_right + k * select(right_strides.row, 1, DENSE)];
}

@compute @workgroup_size(THREADS)
fn matmul(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
    let wanted = group.x * (THREADS / TEAM) + thread / TEAM;
    let member = thread % TEAM;
    let result = min(wanted, job.count - 1);
    let column = result % job.n;
    let row = result / job.n % job.m;
    let matrix = result / job.n / job.m;
    let batch = matrix % job.batches;
    let first_k = matrix / job.batches * job.slice_depth;
    let first_left = batch * left_strides.batch + row * left_strides.row;
    let first_right = batch * right_strides.batch + column * right_strides.column;

    var sum = Number(0);
    let end_k = min(first_k + job.slice_depth, job.k);
    let whole_k = end_k - (end_k - first_k) % TEAM;
    for (var k = first_k; k < whole_k; k += TEAM) {
        sum += term(first_left, first_right, k + member);
    }
    if whole_k + member < end_k {
        sum += term(first_left, first_right, whole_k + member);
    }
    @if(SHARED) sum = sum_of_team(thread, sum);
    if wanted == result && member == 0 {
        results[matrix * result_strides.batch + row * result_strides.row +
                column * result_strides.column] = sum;
    }
}
