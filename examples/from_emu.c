// Emu's way: build a GLSL kernel from parts, keep the data on the device, and launch without
// blocking.
#include "example.h"

enum { COUNT = 4096, STEPS = 8 };

typedef struct Ball {
    float height, speed;
} Ball;

int main(void) {
    shoal_kernel_parts parts = {
        sizeof parts,
        SHOAL_LANGUAGE_GLSL,
        .params = "Ball[] balls, float dt",
        .structs = "struct Ball { float height; float speed; };",
        .constants = "const float GRAVITY = 10.0;",
        .helpers =
            "Ball fall(Ball ball, float time) {\n"
            "    float gain = GRAVITY * time;\n"
            "    return Ball(ball.height + (ball.speed - gain / 2.0) * time, ball.speed - gain);\n"
            "}",
        .body = "balls[i] = fall(balls[i], dt);",
    };
    shoal_kernel *kernel;
    check(shoal_kernel_build(&parts, NULL, &kernel));
    shoal_field fields[] = {SHOAL_FIELD(Ball, height), SHOAL_FIELD(Ball, speed)};
    check(shoal_kernel_check_struct(kernel, "balls", sizeof(Ball), fields, 2));

    static Ball balls[COUNT];
    for (int i = 0; i < COUNT; i++)
        balls[i] = (Ball){(float)i, 5};
    shoal_buffer *resident;
    check(shoal_buffer_create(balls, sizeof balls, NULL, &resident));
    for (int step = 0; step < STEPS; step++)
        check(shoal_launch(kernel, COUNT,
                           SHOAL_ARGS(SHOAL_BUFFER(resident), SHOAL_VALUE(1.0 / STEPS))));
    check(shoal_buffer_read(resident, 0, balls, sizeof balls, NULL));
    shoal_buffer_destroy(resident);
    shoal_kernel_destroy(kernel);

    bool right = true;
    for (int i = 0; i < COUNT; i++)
        right &= balls[i].height == (float)i && balls[i].speed == -5;
    return verdict(right, "after a second, each ball is back where it was thrown from");
}
