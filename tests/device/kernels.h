// Kernels that several suites share, and so compile once.
#pragma once

#define READ(binding, name, type) \
    "@group(0) @binding(" #binding ") var<storage> " #name ": " type ";\n"
#define WRITE(binding, name, type) \
    "@group(0) @binding(" #binding ") var<storage, read_write> " #name ": " type ";\n"
#define UNIFORM(binding, name, type) \
    "@group(0) @binding(" #binding ") var<uniform> " #name ": " type ";\n"
#define MAIN(size, body) \
    "@compute @workgroup_size(" size ")\n" \
    "fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) " \
    "{\n" \
    "let i = id.x;\n" body "\n}\n"

// For tests whose kernels leave their arrays on purpose.
#define LENIENT (&(shoal_kernel_options){.lenient = true})
#define RUN_LENIENT(source, ...) shoal_launch(test_kernel(source, LENIENT), __VA_ARGS__)

// clang-format off
#define ADD \
    READ(0, a, "array<f32>") READ(1, b, "array<f32>") WRITE(2, c, "array<f32>") \
    MAIN("64", "c[i] = a[i] + b[i];")
// y = x * s + y
#define AXPY \
    READ(0, x, "array<u32>") WRITE(1, y, "array<u32>") UNIFORM(2, s, "u32") \
    MAIN("64", "y[i] += x[i] * s;")
// y = x backwards, so no thread keeps to its own elements.
#define REVERSE \
    READ(0, x, "array<u32>") WRITE(1, y, "array<u32>") \
    MAIN("64", "y[i] = x[arrayLength(&x) - 1 - i];")
// A loop that no compiler can shorten.
#define CHURN \
    WRITE(0, y, "array<u32>") UNIFORM(1, rounds, "u32") \
    MAIN("1", "var v = y[i]; for (var n = 0u; n < rounds; n++) { v = (v ^ (v >> 7)) * 69069 + 1; }" \
              "y[i] = v;")
// clang-format on

static inline unsigned churn(unsigned value, unsigned rounds) {
    while (rounds--)
        value = (value ^ (value >> 7)) * 69069 + 1;
    return value;
}
