#version 300 es
in vec3 point;
in float mass;
out float energy;

void main() {
    energy = mass * 9.81 * point.y;
}
