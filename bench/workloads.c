#include "workloads.h"

#include "sha256.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double from_reference(const Task *task, size_t index) {
    return ((const double *)task->reference)[index];
}

Pass *whole_pass(Task *task, const char *kernel, uint32_t threads, uint32_t local) {
    Pass pass = {kernel, NULL, {threads}, {local}, task->array_count};
    for (unsigned i = 0; i < task->array_count; i++)
        pass.arrays[i] = i;
    task_pass(task, pass);
    return &task->passes[task->pass_count - 1];
}

Pass *square_pass(Task *task, const char *kernel, uint32_t local) {
    Pass *pass = whole_pass(task, kernel, task->size, local);
    pass->threads[1] = pass->values.u[0] = pass->values.u[1] = task->size;
    pass->local[1] = local;
    pass->value_size = 8;
    return pass;
}

static double expect_add(const Task *task, size_t index) {
    return floats(task, 0)[index] + floats(task, 1)[index];
}

void make_add(Task *task) {
    task_array(task, INPUT, F32, task->size, 1);
    task_array(task, INPUT, F32, task->size, 1);
    task_array(task, OUTPUT, F32, task->size, 1);
    whole_pass(task, "add", task->size, task->workgroup ? task->workgroup : 64);
    task->check = (Check){expect_add};
}

void make_big_add(Task *task) {
    make_add(task);
    task->passes[0].kernel = "big_add";
    task->passes[0].local[0] = 1;
}

static double expect_increment(const Task *task, size_t index) {
    return words(task, 0)[index] + task->repeats;
}

void make_increment(Task *task) {
    task_array(task, STATE, U32, task->size, 1);
    whole_pass(task, "increment", task->size, 256);
    task->check = (Check){expect_increment};
}

void orbit(const float velocity[4], const float start[4], float position[4]) {
    float p[4], v[4];
    memcpy(p, start, sizeof p);
    memcpy(v, velocity, sizeof v);
    for (int step = 0; step < 10000; step++) {
        for (int half = 0; half < 4; half += 2) {
            float squared = p[half] * p[half] + p[half + 1] * p[half + 1];
            float pull = -1 / (squared * sqrtf(squared));
            for (int i = half; i < half + 2; i++) {
                float acceleration = p[i] * pull;
                p[i] += v[i] * 0.1f;
                v[i] += acceleration * 0.1f;
            }
        }
    }
    memcpy(position, p, sizeof p);
}

static double expect_orbits(const Task *task, size_t index) {
    // The first element's answer is known, which checks orbit() too.
    static const double known[4] = {1098.57214, 2097.58496, 3098.85596, 4099.06543};
    if (index < 4)
        return known[index];
    float position[4];
    orbit(floats(task, 0) + index / 4 * 4, task->passes[0].values.f, position);
    return position[index % 4];
}

void make_orbits(Task *task) {
    float *velocities = floats(task, task_array(task, INPUT, F32, task->size, 4));
    task_array(task, OUTPUT, F32, task->size, 4);
    for (size_t i = 0; i < task->size * 4; i++)
        velocities[i] = i < 4 ? (float)i + 1 : 1 + 3 * velocities[i];
    Pass *pass = whole_pass(task, "orbits", task->size, 64);
    pass->value_size = 16;
    for (int i = 0; i < 4; i++)
        pass->values.f[i] = 100;
    task->check = (Check){expect_orbits, 1e-5, .samples = 1000, .outlier_relative = 1e-3};
}

static double expect_matmul(const Task *task, size_t index) {
    size_t n = task->size;
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += (double)floats(task, 0)[index / n * n + k] * floats(task, 1)[k * n + index % n];
    return sum;
}

void make_matmul(Task *task) {
    for (int i = 0; i < 3; i++)
        task_array(task, i < 2 ? INPUT : OUTPUT, F32, task->size * task->size, 1);
    square_pass(task, "matmul", 16)->value_size = 4;
    task->check = (Check){expect_matmul, 2e-5, .samples = 4096};
}

static double expect_nbody(const Task *task, size_t index) {
    const float *body = floats(task, 0) + index / 4 * 4;
    double sum = 0;
    for (size_t j = 0; j < task->size && index % 4 < 3; j++) {
        const float *other = floats(task, 0) + j * 4;
        double d[3] = {other[0] - body[0], other[1] - body[1], other[2] - body[2]};
        double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01;
        sum += d[index % 4] * other[3] / (squared * sqrt(squared));
    }
    return sum;
}

void make_nbody(Task *task) {
    task_array(task, INPUT, F32, task->size, 4);
    task_array(task, OUTPUT, F32, task->size, 4);
    whole_pass(task, "nbody", task->size, 64);
    // Pulls cancel, so the error goes with the number of bodies and not with the sum.
    task->check = (Check){expect_nbody, .absolute = 3e-5 * (double)task->size, .samples = 512};
}

static double expect_reduce(const Task *task, size_t index) {
    (void)index;
    double sum = 0;
    for (size_t i = 0; i < task->size; i++)
        sum += floats(task, 0)[i];
    return sum;
}

void make_reduce(Task *task) {
    unsigned values = task_array(task, INPUT, F32, task->size, 1);
    for (uint32_t count = task->size; count > 1; count = groups_of(count, 256)) {
        unsigned sums =
            task_array(task, count > 256 ? SCRATCH : OUTPUT, F32, groups_of(count, 256), 1);
        task_pass(task, (Pass){"reduce", NULL, {count}, {256}, 2, {values, sums}});
        values = sums;
    }
    task->check = (Check){expect_reduce, 1e-6};
}

// Every sum is right if each is right given the one before.
static double expect_scan(const Task *task, size_t index) {
    return words(task, 0)[index] + (index ? words(task, 1)[index - 1] : 0);
}

static void scan_passes(Task *task, unsigned values, unsigned sums, uint32_t count) {
    uint32_t runs = groups_of(count, 256);
    unsigned totals = task_array(task, SCRATCH, U32, runs, 1);
    task_pass(task, (Pass){"scan", "scan", {count}, {256}, 3, {sums, totals, values}});
    if (runs == 1)
        return;
    unsigned carries = task_array(task, SCRATCH, U32, runs, 1);
    scan_passes(task, totals, carries, runs);
    task_pass(task, (Pass){"scan", "carry", {count}, {256}, 2, {sums, carries}});
}

void make_scan(Task *task) {
    unsigned values = task_array(task, INPUT, U32, task->size, 1);
    for (size_t i = 0; i < task->size; i++)
        words(task, values)[i] %= 100;
    scan_passes(task, values, task_array(task, OUTPUT, U32, task->size, 1), task->size);
    task->check = (Check){expect_scan};
}

void make_histogram(Task *task) {
    task_array(task, OUTPUT, U32, 256, 1);
    const uint8_t *bytes = (uint8_t *)words(task, task_array(task, INPUT, U32, task->size, 1));
    task_pass(task, (Pass){"histogram", "clear", {256}, {256}, 1, {0}});
    whole_pass(task, "histogram", task->size / 8, 256)->entry = "histogram";
    size_t counts[256] = {0};
#pragma omp parallel for reduction(+ : counts[:256])
    for (size_t i = 0; i < task->size * 4; i++)
        counts[bytes[i]]++;
    double *reference = task->reference = allocate(256 * sizeof *reference);
    for (int i = 0; i < 256; i++)
        reference[i] = (double)counts[i];
    task->check = (Check){from_reference};
}

static float heat_at(const float *now, size_t side, size_t x, size_t y) {
    const float *at = now + y * side + x;
    if (x == 0 || y == 0 || x == side - 1 || y == side - 1)
        return *at;
    return 0.2f * (*at + at[-1] + at[1] + *(at - side) + at[side]);
}

static double expect_stencil(const Task *task, size_t index) {
    return heat_at(floats(task, 0), task->size, index % task->size, index / task->size);
}

void make_stencil(Task *task) {
    task_array(task, INPUT, F32, task->size * task->size, 1);
    task_array(task, OUTPUT, F32, task->size * task->size, 1);
    square_pass(task, "stencil", 8);
    task->check = (Check){expect_stencil, 1e-6};
}

static double expect_two_pass_stencil(const Task *task, size_t index) {
    return ((const float *)task->reference)[index];
}

void make_two_pass_stencil(Task *task) {
    size_t side = task->size, cells = side * side;
    task_array(task, STATE, F32, cells, 1);
    task_array(task, SCRATCH, F32, cells, 1);
    square_pass(task, "stencil", 8);
    Pass *back = square_pass(task, "stencil", 8);
    back->arrays[0] = 1;
    back->arrays[1] = 0;

    float *grids = task->reference = allocate(2 * cells * sizeof *grids);
    memcpy(grids, floats(task, 0), cells * sizeof *grids);
    for (unsigned step = 0; step < 2 * task->repeats; step++)
        for (size_t y = 0; y < side; y++)
            for (size_t x = 0; x < side; x++)
                grids[(step + 1) % 2 * cells + y * side + x] =
                    heat_at(grids + step % 2 * cells, side, x, y);
    task->check = (Check){expect_two_pass_stencil, 5e-5};
}

static long clamp(long value, long last) {
    return value < 0 ? 0 : value > last ? last : value;
}

static double expect_convolve(const Task *task, size_t index) {
    const uint8_t *picture = task->arrays[0].data;
    long side = (long)task->size, column = (long)index / 4 % side, row = (long)index / 4 / side;
    double sum = 0;
    for (long tap = 0; tap < 25; tap++) {
        long y = clamp(row + tap / 5 - 2, side - 1), x = clamp(column + tap % 5 - 2, side - 1);
        sum += (double)floats(task, 1)[tap] * picture[(y * side + x) * 4 + index % 4];
    }
    return sum;
}

void make_convolve(Task *task) {
    task_array(task, INPUT, U32, task->size * task->size, 1);
    float *weights = floats(task, task_array(task, INPUT, F32, 25, 1));
    task_array(task, OUTPUT, U32, task->size * task->size, 1);
    for (int i = 0; i < 25; i++)
        weights[i] /= 25;
    square_pass(task, "convolve", 8);
    task->check = (Check){expect_convolve, .absolute = 0.51, .samples = 1 << 16, .bytes = true};
}

static double expect_mandelbrot(const Task *task, size_t index) {
    const float *view = task->passes[0].values.f;
    size_t column = index % task->size, row = index / task->size;
    double cx = view[0] + (double)column * view[2], cy = view[1] + (double)row * view[2];
    int rounds = 0;
    for (double x = 0, y = 0; rounds < 256 && x * x + y * y <= 4; rounds++) {
        double real = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = real;
    }
    return rounds;
}

void make_mandelbrot(Task *task) {
    task_array(task, OUTPUT, U32, task->size * task->size, 1);
    Pass *pass = square_pass(task, "mandelbrot", 8);
    pass->value_size = 16;
    pass->values.f[0] = -2.1f;
    pass->values.f[1] = -1.4f;
    pass->values.f[2] = 2.8f / (float)task->size;
    pass->values.u[3] = task->size;
    // At the edge of the set, rounding changes the count.
    task->check = (Check){expect_mandelbrot, .samples = 1 << 14, .outlier_relative = 4};
}

static double expect_spmv(const Task *task, size_t row) {
    double sum = 0;
    for (uint32_t k = words(task, 0)[row]; k < words(task, 0)[row + 1]; k++)
        sum += (double)floats(task, 2)[k] * floats(task, 3)[words(task, 1)[k]];
    return sum;
}

// Rows have 4 to 28 entries, in any columns.
void make_spmv(Task *task) {
    uint32_t rows = task->size, entries = 0;
    uint32_t *starts = words(task, task_array(task, INPUT, U32, rows + 1, 1));
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t length = 4 + starts[row] % 25;
        starts[row] = entries;
        entries += length;
    }
    starts[rows] = entries;
    uint32_t *columns = words(task, task_array(task, INPUT, U32, entries, 1));
#pragma omp parallel for
    for (uint32_t k = 0; k < entries; k++)
        columns[k] %= rows;
    task_array(task, INPUT, F32, entries, 1);
    task_array(task, INPUT, F32, rows, 1);
    task_array(task, OUTPUT, F32, rows, 1);
    whole_pass(task, "spmv", rows, 64);
    task->check = (Check){expect_spmv, 1e-5, .samples = 1 << 16};
}

static double expect_sha256(const Task *task, size_t index) {
    uint32_t digest[8];
    sha256_digest(task->reference, words(task, 0) + index / 8 * 8, digest);
    return digest[index % 8];
}

static uint32_t fraction_bits(double value) {
    return (uint32_t)((value - floor(value)) * 0x1p32);
}

void make_sha256(Task *task) {
    task_array(task, INPUT, U32, task->size * 8, 1);
    task_array(task, OUTPUT, U32, task->size * 8, 1);
    whole_pass(task, "sha256", task->size, 64);
    // The standard defines its constants by the roots of the first primes.
    Sha256Constants *constants = task->reference = allocate(sizeof *constants);
    for (int number = 2, primes = 0; primes < 64; number++) {
        int factor = 2;
        while (number % factor)
            factor++;
        if (factor < number)
            continue;
        if (primes < 8)
            constants->start[primes] = fraction_bits(sqrt(number));
        constants->rounds[primes++] = fraction_bits(cbrt(number));
    }
    task->check = (Check){expect_sha256, .samples = 1 << 14};
}
