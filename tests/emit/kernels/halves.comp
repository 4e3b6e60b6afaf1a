#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Halves { float16_t halves[]; };
layout(binding = 1) readonly buffer Singles { float singles[]; };
layout(binding = 2) buffer Widened { float widened[]; };
layout(binding = 3) buffer Results { f16vec2 results[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    widened[i] = float(halves[i]);
    precise float16_t sum = halves[i] * 3.0hf + 0.75hf;
    results[i] = f16vec2(singles[i], sum);
}
