#version 300 es
in vec3 point;
uniform vec3 offset;
out vec3 moved;

void main() {
    moved = point + offset;
}
