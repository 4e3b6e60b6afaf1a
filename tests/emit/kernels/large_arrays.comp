#version 450
// A workgroup's arrays take 16 MB, which is more than a CPU thread's stack.
layout(local_size_x = 1024) in;
layout(binding = 0) buffer Results { uint results[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, multiples[4000];
    for (uint k = 0u; k < 4000u; k++)
        multiples[k] = k * i;
#ifdef BARRIER
    barrier();
#endif
    if (i % 3u == 0u)
        return;
    results[i] = multiples[i * 7u % 4000u];
}
