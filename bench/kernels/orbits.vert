#version 300 es
precision highp float;

in vec4 velocity;
out vec4 position;
uniform vec4 start;

vec2 gravity(vec2 q) {
    float r = inversesqrt(dot(q, q));
    return -q * (r * r * r);
}

void main() {
    vec4 p = start;
    vec4 v = velocity;
    for (int n = 0; n < 10000; n++) {
        vec4 a = vec4(gravity(p.xy), gravity(p.zw));
        p += v * 0.1;
        v += a * 0.1;
    }
    position = p;
}
