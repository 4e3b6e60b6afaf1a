#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(std430, binding = 0) readonly buffer A { float a[]; };
layout(std430, binding = 1) readonly buffer B { float b[]; };
layout(std430, binding = 2) writeonly buffer C { float c[]; };
layout(std140, binding = 3) uniform Size { uint n; };

const uint TILE = 16u;
shared float tile_a[TILE][TILE];
shared float tile_b[TILE][TILE];

void main() {
    uint row = gl_GlobalInvocationID.y, column = gl_GlobalInvocationID.x;
    uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
    float sum = 0.0;
    for (uint t = 0u; t < n; t += TILE) {
        float from_a = row < n && t + x < n ? a[row * n + t + x] : 0.0;
        float from_b = column < n && t + y < n ? b[(t + y) * n + column] : 0.0;
        tile_a[y][x] = from_a;
        tile_b[y][x] = from_b;
        barrier();
        for (uint k = 0u; k < TILE; k++)
            sum += tile_a[y][k] * tile_b[k][x];
        barrier();
    }
    if (row < n && column < n)
        c[row * n + column] = sum;
}
