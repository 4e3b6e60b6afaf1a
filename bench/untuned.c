// Kernels as a newcomer writes them, with no thought for the device.
#include "workloads.h"

#include <math.h>

enum { STRIDING_THREADS = 65536, ROW = 1024, SOFTMAX_ROW = 256, CENTRES = 64, SERIES_TERMS = 512 };

static double expect_atomic_sum(const Task *task, size_t index) {
    (void)index;
    uint32_t sum = 0;
    for (size_t i = 0; i < task->size; i++)
        sum += words(task, 1)[i];
    return sum;
}

void make_atomic_sum(Task *task) {
    task_array(task, OUTPUT, U32, 1, 1);
    task_array(task, INPUT, U32, task->size, 1);
    task_pass(task, (Pass){"atomic_sum", "clear", {1}, {1}, 1, {0}});
    whole_pass(task, "atomic_sum", task->size, 256)->entry = "sum";
    task->check = (Check){expect_atomic_sum};
}

void make_atomic_histogram(Task *task) {
    task_array(task, OUTPUT, U32, 256, 1);
    const uint32_t *values = words(task, task_array(task, INPUT, U32, task->size, 1));
    task_pass(task, (Pass){"atomic_histogram", "clear", {256}, {256}, 1, {0}});
    whole_pass(task, "atomic_histogram", task->size, 256)->entry = "count";
    double *counts = task->reference = allocate(256 * sizeof *counts);
    for (int i = 0; i < 256; i++)
        counts[i] = 0;
    for (size_t i = 0; i < task->size; i++)
        counts[values[i] & 255]++;
    task->check = (Check){from_reference};
}

static double expect_grid_stride(const Task *task, size_t index) {
    return 3 * floats(task, 0)[index];
}

void make_grid_stride(Task *task) {
    task_array(task, INPUT, F32, task->size, 1);
    task_array(task, OUTPUT, F32, task->size, 1);
    whole_pass(task, "grid_stride", STRIDING_THREADS, 256)->twin_count = task->size;
    task->check = (Check){expect_grid_stride};
}

void make_product(Task *task) {
    make_matmul(task);
    task->passes[0].kernel = "product";
}

static double expect_stencil_3d(const Task *task, size_t index) {
    const float *at = floats(task, 0) + index;
    size_t n = task->size;
    double around = 0;
    for (size_t step = 1; step < n * n * n; step *= n) {
        if (index / step % n == 0 || index / step % n == n - 1)
            return *at;
        around += (double)*(at - step) + at[step];
    }
    return 0.4 * *at + 0.1 * around;
}

void make_stencil_3d(Task *task) {
    size_t cells = task->size * task->size * task->size;
    task_array(task, INPUT, F32, cells, 1);
    task_array(task, OUTPUT, F32, cells, 1);
    Pass *pass = square_pass(task, "stencil_3d", 8);
    pass->threads[2] = task->size;
    pass->local[2] = 4;
    pass->value_size = 4;
    task->check = (Check){expect_stencil_3d, 1e-6, .samples = 1 << 18};
}

static double expect_transpose(const Task *task, size_t index) {
    return floats(task, 0)[index % task->size * task->size + index / task->size];
}

void make_transpose(Task *task) {
    task_array(task, INPUT, F32, task->size * task->size, 1);
    task_array(task, OUTPUT, F32, task->size * task->size, 1);
    square_pass(task, "transpose", 16);
    task->check = (Check){expect_transpose, .samples = 1 << 18};
}

void make_tiled_transpose(Task *task) {
    make_transpose(task);
    Pass *pass = task->passes;
    pass->kernel = "tiled_transpose";
    pass->local[0] = 32;
    pass->local[1] = 8;
    pass->threads[1] = groups_of(task->size, 32) * 8;
}

// A thread for each row of the first array.
static void row_pass(Task *task, const char *kernel, uint32_t width, size_t results) {
    task_array(task, INPUT, F32, task->size * width, 1);
    task_array(task, OUTPUT, F32, results, 1);
    Pass *pass = whole_pass(task, kernel, task->size, 64);
    pass->value_size = 4;
    pass->values.u[0] = width;
}

static double expect_row_sums(const Task *task, size_t row) {
    double sum = 0;
    for (size_t k = 0; k < ROW; k++)
        sum += floats(task, 0)[row * ROW + k];
    return sum;
}

void make_row_sums(Task *task) {
    row_pass(task, "row_sums", ROW, task->size);
    task->check = (Check){expect_row_sums, 1e-5};
}

static double expect_softmax(const Task *task, size_t index) {
    size_t width = task->passes[0].values.u[0];
    const float *row = floats(task, 0) + index / width * width;
    double sum = 0;
    for (size_t k = 0; k < width; k++)
        sum += exp((double)row[k]);
    return exp((double)row[index % width]) / sum;
}

void make_softmax(Task *task) {
    row_pass(task, "softmax", SOFTMAX_ROW, task->size * SOFTMAX_ROW);
    task->check = (Check){expect_softmax, 1e-5, .samples = 4096};
}

void make_workgroup_softmax(Task *task) {
    row_pass(task, "workgroup_softmax", ROW, task->size * ROW);
    task->passes[0].local[0] = 256;
    task->passes[0].threads[0] *= 256;
    task->check = (Check){expect_softmax, 1e-5, .samples = 1024};
}

double squared_distance(const float *a, const float *b, size_t count) {
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += ((double)a[k] - b[k]) * ((double)a[k] - b[k]);
    return sum;
}

// Rounding may choose either of two centres that are all but equally near.
double expect_nearest(const Task *task, size_t point) {
    const Array *centres = &task->arrays[1];
    size_t width = centres->element_size / 4, count = centres->size / centres->element_size;
    const float *place = floats(task, 0) + point * width;
    size_t best = words(task, 2)[point] % count;
    double least = squared_distance(place, floats(task, 1) + best * width, width) * (1 - 1e-5);
    for (size_t centre = 0; centre < count; centre++) {
        double squared = squared_distance(place, floats(task, 1) + centre * width, width);
        if (squared < least) {
            least = squared;
            best = centre;
        }
    }
    return (double)best;
}

void make_nearest_centre(Task *task) {
    task_array(task, INPUT, F32, task->size, 4);
    task_array(task, INPUT, F32, CENTRES, 4);
    task_array(task, OUTPUT, U32, task->size, 1);
    whole_pass(task, "nearest_centre", task->size, 64);
    task->check = (Check){expect_nearest, .samples = 1 << 14};
}

static double expect_halves(const Task *task, size_t index) {
    return 1 / (1 - 0.5 * floats(task, 0)[index]);
}

void make_halves(Task *task) {
    task_array(task, INPUT, F32, task->size, 2);
    task_array(task, OUTPUT, F32, task->size, 2);
    Pass *pass = whole_pass(task, "halves", task->size, 256);
    pass->value_size = 4;
    pass->values.u[0] = SERIES_TERMS;
    task->check = (Check){expect_halves, 3e-3};
}
