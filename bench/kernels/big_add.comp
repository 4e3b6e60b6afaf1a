// The form that Cocaine's users write: workgroups of one thread, and an index that a global
// flattens from all three dimensions.
#version 430
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;
layout(std430, binding = 0) buffer First { float a[]; };
layout(std430, binding = 1) buffer Second { float b[]; };
layout(std430, binding = 2) buffer Sum { float c[]; };

uint job = gl_GlobalInvocationID.x * (gl_NumWorkGroups.y * gl_NumWorkGroups.z) +
           gl_GlobalInvocationID.y * gl_NumWorkGroups.z + gl_GlobalInvocationID.z;

void main() {
    c[job] = a[job] + b[job];
}
