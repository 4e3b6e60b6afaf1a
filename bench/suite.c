// Twelve kernels of the kinds in PolyBench and Rodinia, written plainly. Each has two spellings,
// with the same arrays and the same result: one in kernels/suite, which the optimiser's authors may
// study, and one in kernels/held_out, which shows whether their work carries over to code that they
// have not seen. Do not tune to the second.
#include "workloads.h"

#include <math.h>
#include <string.h>

enum {
    DOITGEN_WIDTH = 160,
    FILTER_RADIUS = 4,
    FILTER_SIDE = 2 * FILTER_RADIUS + 1,
    FEATURES = 34,
    CLUSTERS = 24,
    GRID_SIDE = 40
};

static const float ALPHA = 1.5f, BETA = 0.25f, FALLOFF = 8;

// The threads of a launch, and of each of its workgroups. An axis that is left out has one.
typedef struct Shape {
    uint32_t threads[3], local[3];
} Shape;

// A pass over all of the task's arrays, in the shape that goes with the task's spelling.
static Pass *spelled_pass(Task *task, const char *kernel, Shape studied, Shape held_out) {
    const Shape *shape = task->held_out ? &held_out : &studied;
    Pass *pass = whole_pass(task, kernel, 0, 0);
    pass->folder = task->held_out ? "held_out" : "suite";
    for (int axis = 0; axis < 3; axis++) {
        pass->threads[axis] = shape->threads[axis] ? shape->threads[axis] : 1;
        pass->local[axis] = shape->local[axis] ? shape->local[axis] : 1;
    }
    return pass;
}

static void add_word(Pass *pass, uint32_t value) {
    pass->values.u[pass->value_size / 4] = value;
    pass->value_size += 4;
}

static void add_float(Pass *pass, float value) {
    pass->values.f[pass->value_size / 4] = value;
    pass->value_size += 4;
}

// The values of the task's first pass, which hold its sizes.
static const uint32_t *sizes(const Task *task) {
    return task->passes[0].values.u;
}

static double dot(const float *a, const float *b, size_t b_stride, size_t count) {
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += (double)a[k] * b[k * b_stride];
    return sum;
}

static double expect_gemm(const Task *task, size_t index) {
    size_t columns = sizes(task)[1], depth = sizes(task)[2];
    return ALPHA * dot(floats(task, 0) + index / columns * depth, floats(task, 1) + index % columns,
                       columns, depth) +
           BETA * floats(task, 2)[index];
}

void make_gemm(Task *task) {
    size_t rows = task->size, columns = rows * 9 / 10, depth = rows * 8 / 10;
    task_array(task, INPUT, F32, rows * depth, 1);
    task_array(task, INPUT, F32, depth * columns, 1);
    task_array(task, STATE, F32, rows * columns, 1);
    Pass *pass = spelled_pass(task, "gemm", (Shape){{columns, rows}, {32, 8}},
                              (Shape){{rows * columns}, {256}});
    add_word(pass, rows);
    add_word(pass, columns);
    add_word(pass, depth);
    add_float(pass, ALPHA);
    add_float(pass, BETA);
    task->check = (Check){expect_gemm, 2e-5, .samples = 4096};
}

static double expect_syrk(const Task *task, size_t index) {
    size_t n = task->size, depth = sizes(task)[1];
    const float *a = floats(task, 0);
    return ALPHA * dot(a + index / n * depth, a + index % n * depth, 1, depth) +
           BETA * floats(task, 1)[index];
}

void make_syrk(Task *task) {
    size_t n = task->size, depth = n * 2 / 3;
    task_array(task, INPUT, F32, n * depth, 1);
    task_array(task, STATE, F32, n * n, 1);
    Pass *pass = spelled_pass(task, "syrk", (Shape){{n, n}, {32, 8}}, (Shape){{n, n}, {16, 16}});
    add_word(pass, n);
    add_word(pass, depth);
    add_float(pass, ALPHA);
    add_float(pass, BETA);
    task->check = (Check){expect_syrk, 2e-5, .samples = 4096};
}

static double expect_doitgen(const Task *task, size_t index) {
    size_t column = index % DOITGEN_WIDTH;
    return dot(floats(task, 0) + index - column, floats(task, 1) + column, DOITGEN_WIDTH,
               DOITGEN_WIDTH);
}

void make_doitgen(Task *task) {
    size_t n = task->size, width = DOITGEN_WIDTH;
    task_array(task, INPUT, F32, n * n * width, 1);
    task_array(task, INPUT, F32, width * width, 1);
    task_array(task, OUTPUT, F32, n * n * width, 1);
    Pass *pass = spelled_pass(task, "doitgen", (Shape){{width, n, n}, {32, 4, 2}},
                              (Shape){{width, n * n}, {32}});
    add_word(pass, n);
    add_word(pass, n);
    add_word(pass, width);
    task->check = (Check){expect_doitgen, 1e-5, .samples = 1 << 14};
}

static double expect_gesummv(const Task *task, size_t row) {
    size_t n = task->size;
    return ALPHA * dot(floats(task, 0) + row * n, floats(task, 2), 1, n) +
           BETA * dot(floats(task, 1) + row * n, floats(task, 2), 1, n);
}

void make_gesummv(Task *task) {
    size_t n = task->size;
    task_array(task, INPUT, F32, n * n, 1);
    task_array(task, INPUT, F32, n * n, 1);
    task_array(task, INPUT, F32, n, 1);
    task_array(task, OUTPUT, F32, n, 1);
    Pass *pass = spelled_pass(task, "gesummv", (Shape){{n}, {256}}, (Shape){{n}, {64}});
    add_word(pass, n);
    add_float(pass, ALPHA);
    add_float(pass, BETA);
    task->check = (Check){expect_gesummv, 2e-5};
}

// The reference holds the result of the first pass.
static double expect_atax(const Task *task, size_t column) {
    return dot(task->reference, floats(task, 0) + column, sizes(task)[1], task->size);
}

void make_atax(Task *task) {
    size_t rows = task->size, columns = rows * 3 / 4;
    unsigned a = task_array(task, INPUT, F32, rows * columns, 1);
    unsigned x = task_array(task, INPUT, F32, columns, 1);
    unsigned between = task_array(task, SCRATCH, F32, rows, 1);
    unsigned y = task_array(task, OUTPUT, F32, columns, 1);
    for (int second = 0; second < 2; second++) {
        uint32_t threads = second ? columns : rows;
        Pass *pass =
            spelled_pass(task, "atax", (Shape){{threads}, {256}}, (Shape){{threads}, {128}});
        pass->entry = second ? "by_columns" : "by_rows";
        pass->array_count = 3;
        memcpy(pass->arrays, (unsigned[]){a, second ? between : x, second ? y : between},
               3 * sizeof(unsigned));
        add_word(pass, rows);
        add_word(pass, columns);
    }
    float *first = task->reference = allocate(rows * sizeof *first);
#pragma omp parallel for
    for (size_t row = 0; row < rows; row++)
        first[row] = (float)dot(floats(task, a) + row * columns, floats(task, x), 1, columns);
    task->check = (Check){expect_atax, 4e-5, .samples = 256};
}

static double expect_convolution(const Task *task, size_t index) {
    long width = sizes(task)[0], height = sizes(task)[1];
    double sum = 0;
    for (int tap = 0; tap < FILTER_SIDE * FILTER_SIDE; tap++) {
        long x = (long)index % width + tap % FILTER_SIDE - FILTER_RADIUS;
        long y = (long)index / width + tap / FILTER_SIDE - FILTER_RADIUS;
        if (x >= 0 && x < width && y >= 0 && y < height)
            sum += (double)floats(task, 1)[tap] * floats(task, 0)[y * width + x];
    }
    return sum;
}

void make_convolution(Task *task) {
    size_t width = task->size, height = width * 3 / 4;
    task_array(task, INPUT, F32, width * height, 1);
    task_array(task, INPUT, F32, (size_t)FILTER_SIDE * FILTER_SIDE, 1);
    task_array(task, OUTPUT, F32, width * height, 1);
    Pass *pass = spelled_pass(task, "convolution", (Shape){{width, height}, {16, 16}},
                              (Shape){{width, height}, {32, 4}});
    add_word(pass, width);
    add_word(pass, height);
    add_word(pass, FILTER_RADIUS);
    task->check = (Check){expect_convolution, 1e-5, .samples = 1 << 16};
}

static const struct {
    float step, across, down, to_air, air;
} chip = {0.25f, 0.5f, 0.375f, 0.125f, 0.75f};

static double expect_hotspot(const Task *task, size_t index) {
    size_t n = task->size, x = index % n, y = index / n;
    const float *at = floats(task, 0) + index;
    double here = *at;
    double across = (x ? at[-1] : here) + (x < n - 1 ? at[1] : here) - 2 * here;
    double down = (y ? *(at - n) : here) + (y < n - 1 ? at[n] : here) - 2 * here;
    return here + chip.step * (floats(task, 1)[index] + chip.across * across + chip.down * down +
                               chip.to_air * (chip.air - here));
}

void make_hotspot(Task *task) {
    size_t n = task->size;
    for (int i = 0; i < 3; i++)
        task_array(task, i < 2 ? INPUT : OUTPUT, F32, n * n, 1);
    Pass *pass = spelled_pass(task, "hotspot", (Shape){{n, n}, {16, 16}}, (Shape){{n * n}, {256}});
    add_word(pass, n);
    add_word(pass, n);
    add_float(pass, chip.step);
    add_float(pass, chip.across);
    add_float(pass, chip.down);
    add_float(pass, chip.to_air);
    add_float(pass, chip.air);
    task->check = (Check){expect_hotspot, .absolute = 1e-6};
}

static double expect_smooth_3d(const Task *task, size_t index) {
    const float *at = floats(task, 0) + index;
    long n = (long)task->size;
    for (long step = 1; step < n * n * n; step *= n)
        if ((long)index / step % n == 0 || (long)index / step % n == n - 1)
            return *at;
    double sum = 0;
    for (long cell = 0; cell < 27; cell++)
        sum += at[((cell / 9 - 1) * n + cell / 3 % 3 - 1) * n + cell % 3 - 1];
    return sum / 27;
}

void make_smooth_3d(Task *task) {
    size_t n = task->size;
    task_array(task, INPUT, F32, n * n * n, 1);
    task_array(task, OUTPUT, F32, n * n * n, 1);
    add_word(
        spelled_pass(task, "smooth_3d", (Shape){{n, n, n}, {32, 4, 2}}, (Shape){{n, n}, {64, 4}}),
        n);
    task->check = (Check){expect_smooth_3d, 2e-6, .samples = 1 << 16};
}

void make_neighbour(Task *task) {
    size_t places = task->size, records = places / 8;
    task_array(task, INPUT, F32, places, 2);
    task_array(task, INPUT, F32, records, 2);
    task_array(task, OUTPUT, U32, places, 1);
    add_word(spelled_pass(task, "neighbour", (Shape){{places}, {128}}, (Shape){{places}, {256}}),
             records);
    task->check = (Check){expect_nearest, .samples = 1024};
}

void make_kmeans(Task *task) {
    size_t points = task->size;
    task_array(task, INPUT, F32, points, FEATURES);
    task_array(task, INPUT, F32, CLUSTERS, FEATURES);
    task_array(task, OUTPUT, U32, points, 1);
    Pass *pass = spelled_pass(task, "kmeans", (Shape){{points}, {256}}, (Shape){{points}, {64}});
    add_word(pass, points);
    add_word(pass, CLUSTERS);
    add_word(pass, FEATURES);
    task->check = (Check){expect_nearest, .samples = 1 << 13};
}

static double expect_potentials(const Task *task, size_t index) {
    const float *particles = floats(task, 0);
    double sum = 0;
    for (size_t j = 0; j < task->size; j++)
        if (j != index)
            sum += particles[4 * j + 3] *
                   exp(-FALLOFF * squared_distance(particles + 4 * j, particles + 4 * index, 3));
    return sum;
}

void make_potentials(Task *task) {
    size_t count = task->size;
    task_array(task, INPUT, F32, count, 4);
    task_array(task, OUTPUT, F32, count, 1);
    Pass *pass = spelled_pass(task, "potentials", (Shape){{count}, {128}}, (Shape){{count}, {256}});
    add_word(pass, count);
    add_float(pass, FALLOFF);
    task->check = (Check){expect_potentials, 2e-4, .samples = 128};
}

void make_density(Task *task) {
    enum { CELLS = GRID_SIDE * GRID_SIDE, POINTS_PER_THREAD = 16 };
    size_t count = task->size;
    task_array(task, OUTPUT, U32, CELLS, 1);
    spelled_pass(task, "density", (Shape){{CELLS}, {64}}, (Shape){{CELLS}, {64}})->entry = "clear";
    const float *points = floats(task, task_array(task, INPUT, F32, count, 2));
    Pass *pass = spelled_pass(task, "density", (Shape){{count}, {256}},
                              (Shape){{count / POINTS_PER_THREAD}, {128}});
    pass->entry = "density";
    add_word(pass, GRID_SIDE);
    pass->twin_count = count;

    double counts[CELLS] = {0};
#pragma omp parallel for reduction(+ : counts[:CELLS])
    for (size_t i = 0; i < count; i++)
        counts[(int)(points[2 * i + 1] * GRID_SIDE) * GRID_SIDE +
               (int)(points[2 * i] * GRID_SIDE)]++;
    task->reference = memcpy(allocate(sizeof counts), counts, sizeof counts);
    task->check = (Check){from_reference};
}
