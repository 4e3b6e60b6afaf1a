// Names that are keywords, macros or built-ins of OpenCL C and CUDA C++, or the emitter's own.
struct Launch { int: u32, float4: u32 }

@group(0) @binding(0) var<storage, read> kernel: array<u32>;
@group(0) @binding(1) var<storage, read_write> threadIdx: array<u32>;
@group(0) @binding(2) var<uniform> launch: Launch;
var<workgroup> local: array<u32, 64>;

@compute @workgroup_size(64)
fn shoal_main(@builtin(local_invocation_index) get_local_id: u32) {
    let M_PI = kernel[get_local_id] + launch.int;
    let M_PI_ = M_PI * 3u;
    let M_PI_2 = M_PI_ + M_PI;
    let _Pragma = M_PI_2 ^ M_PI_;
    let 数 = _Pragma + M_PI_2;
    let größe = 数 * launch.float4 + _Pragma;
    var t1 = größe + 数;
    for (var lane = 0u; lane < größe % 3u; lane++) {
        t1 += lane + 1u;
    }
    local[get_local_id] = t1;
    workgroupBarrier();
    let barrier = local[63u - get_local_id];
    threadIdx[get_local_id] = barrier + barrier;
}
