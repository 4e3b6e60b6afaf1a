#include "plain/plain.h"
#include "sha256.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum { MAX_THREADS = 1024, BLOCK = 32 };

static void add(const Task *task, void *const *arrays) {
    const float *a = arrays[0], *b = arrays[1];
    float *c = arrays[2];
#pragma omp parallel for simd
    for (size_t i = 0; i < task->size; i++)
        c[i] = a[i] + b[i];
}

static void orbits(const Task *task, void *const *arrays) {
    const float *velocities = arrays[0], *start = task->passes[0].values.f;
    float *positions = arrays[1];
#pragma omp parallel for
    for (size_t i = 0; i < 4 * task->size; i += 4) {
        float p[4], v[4];
        memcpy(p, start, sizeof p);
        memcpy(v, velocities + i, sizeof v);
        for (int step = 0; step < 10000; step++)
            for (int x = 0, y = 1; x < 4; x += 2, y += 2) {
                float r = 1 / sqrtf(p[x] * p[x] + p[y] * p[y]), pull = -(r * r * r);
                float ax = p[x] * pull, ay = p[y] * pull;
                p[x] += v[x] * 0.1f;
                p[y] += v[y] * 0.1f;
                v[x] += ax * 0.1f;
                v[y] += ay * 0.1f;
            }
        memcpy(positions + i, p, sizeof p);
    }
}

// The inner loop runs along the rows of b and c, so it vectorises.
static void product(const Task *task, void *const *arrays) {
    const float *a = arrays[0], *b = arrays[1];
    float *c = arrays[2];
    size_t n = task->size;
#pragma omp parallel for
    for (size_t i = 0; i < n; i++) {
        float *restrict row = memset(c + i * n, 0, n * sizeof *c);
        for (size_t k = 0; k < n; k++)
            for (size_t j = 0; j < n; j++)
                row[j] += a[i * n + k] * b[k * n + j];
    }
}

static void nbody(const Task *task, void *const *arrays) {
    const float(*bodies)[4] = arrays[0];
    float(*accelerations)[4] = arrays[1];
#pragma omp parallel for
    for (size_t i = 0; i < task->size; i++) {
        float x = 0, y = 0, z = 0;
#pragma omp simd reduction(+ : x, y, z)
        for (size_t j = 0; j < task->size; j++) {
            float dx = bodies[j][0] - bodies[i][0], dy = bodies[j][1] - bodies[i][1];
            float dz = bodies[j][2] - bodies[i][2];
            float r = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = bodies[j][3] * r * r * r;
            x += dx * pull;
            y += dy * pull;
            z += dz * pull;
        }
        memcpy(accelerations[i], (float[]){x, y, z, 0}, sizeof accelerations[i]);
    }
}

static float sum_of(const float *values, size_t count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

// In blocks, since one long sum of floats would be less accurate than the kernel's tree.
static void reduce(const Task *task, void *const *arrays) {
    const float *values = arrays[0];
    size_t n = task->size;
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (size_t i = 0; i < n; i += 4096)
        sum += sum_of(values + i, n - i < 4096 ? n - i : 4096);
    *(float *)arrays[task->array_count - 1] = (float)sum;
}

// Each thread adds up its share, and then scans it from the total of those before.
static void scan(const Task *task, void *const *arrays) {
    const uint32_t *values = arrays[0];
    uint32_t *sums = arrays[1], totals[MAX_THREADS];
#pragma omp parallel
    {
        size_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
        size_t first = task->size * thread / threads, end = task->size * (thread + 1) / threads;
        uint32_t sum = 0;
        for (size_t i = first; i < end; i++)
            sum += values[i];
        totals[thread] = sum;
#pragma omp barrier
        sum = 0;
        for (size_t i = 0; i < thread; i++)
            sum += totals[i];
        for (size_t i = first; i < end; i++)
            sums[i] = sum += values[i];
    }
}

static void histogram(const Task *task, void *const *arrays) {
    const uint8_t *bytes = arrays[1];
    uint32_t bins[256] = {0};
    size_t count = 4 * task->size;
#pragma omp parallel for reduction(+ : bins[:256])
    for (size_t i = 0; i < count; i++)
        bins[bytes[i]]++;
    memcpy(arrays[0], bins, sizeof bins);
}

static void stencil(const Task *task, void *const *arrays) {
    size_t n = task->size;
#pragma omp parallel for
    for (size_t y = 0; y < n; y++) {
        const float *now = (const float *)arrays[0] + y * n;
        float *restrict next = (float *)arrays[1] + y * n;
        if (y == 0 || y == n - 1) {
            memcpy(next, now, n * sizeof *next);
            continue;
        }
        next[0] = now[0];
        for (size_t x = 1; x < n - 1; x++)
            next[x] = 0.2f * (now[x] + now[x - 1] + now[x + 1] + (now - n)[x] + now[x + n]);
        next[n - 1] = now[n - 1];
    }
}

static int clamp(int value, int last) {
    return value < 0 ? 0 : value > last ? last : value;
}

static void convolve(const Task *task, void *const *arrays) {
    const uint8_t(*picture)[4] = arrays[0];
    const float *weights = arrays[1];
    uint8_t(*filtered)[4] = arrays[2];
    int n = (int)task->size;
#pragma omp parallel for
    for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) {
            float sum[4] = {0};
            for (int dy = 0; dy < 5; dy++)
                for (int dx = 0; dx < 5; dx++) {
                    const uint8_t *pixel =
                        picture[clamp(y + dy - 2, n - 1) * n + clamp(x + dx - 2, n - 1)];
                    for (int c = 0; c < 4; c++)
                        sum[c] += weights[dy * 5 + dx] * (float)pixel[c];
                }
            for (int c = 0; c < 4; c++)
                filtered[y * n + x][c] = (uint8_t)clamp((int)(sum[c] + 0.5f), 255);
        }
}

static void mandelbrot(const Task *task, void *const *arrays) {
    const float *view = task->passes[0].values.f;
    uint32_t *rounds = arrays[0];
    size_t n = task->size;
#pragma omp parallel for schedule(dynamic)
    for (size_t row = 0; row < n; row++)
        for (size_t column = 0; column < n; column++) {
            float cx = view[0] + (float)column * view[2], cy = view[1] + (float)row * view[2];
            uint32_t count = 0;
            for (float x = 0, y = 0; count < 256 && x * x + y * y <= 4; count++) {
                float real = x * x - y * y + cx;
                y = 2 * x * y + cy;
                x = real;
            }
            rounds[row * n + column] = count;
        }
}

static void spmv(const Task *task, void *const *arrays) {
    const uint32_t *starts = arrays[0], *columns = arrays[1];
    const float *values = arrays[2], *x = arrays[3];
    float *y = arrays[4];
#pragma omp parallel for
    for (size_t row = 0; row < task->size; row++) {
        float sum = 0;
        for (size_t k = starts[row]; k < starts[row + 1]; k++)
            sum += values[k] * x[columns[k]];
        y[row] = sum;
    }
}

static void sha256(const Task *task, void *const *arrays) {
    const uint32_t *messages = arrays[0];
    uint32_t *digests = arrays[1];
#pragma omp parallel for
    for (size_t i = 0; i < task->size; i++)
        sha256_digest(task->reference, messages + 8 * i, digests + 8 * i);
}

static void atomic_sum(const Task *task, void *const *arrays) {
    const uint32_t *values = arrays[1];
    uint32_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (size_t i = 0; i < task->size; i++)
        sum += values[i];
    *(uint32_t *)arrays[0] = sum;
}

static void atomic_histogram(const Task *task, void *const *arrays) {
    const uint32_t *values = arrays[1];
    uint32_t bins[256] = {0};
#pragma omp parallel for reduction(+ : bins[:256])
    for (size_t i = 0; i < task->size; i++)
        bins[values[i] & 255]++;
    memcpy(arrays[0], bins, sizeof bins);
}

static void grid_stride(const Task *task, void *const *arrays) {
    const float *x = arrays[0];
    float *y = arrays[1];
#pragma omp parallel for simd
    for (size_t i = 0; i < task->size; i++)
        y[i] = 3 * x[i];
}

static void stencil_3d(const Task *task, void *const *arrays) {
    size_t n = task->size;
#pragma omp parallel for collapse(2)
    for (size_t z = 0; z < n; z++)
        for (size_t y = 0; y < n; y++) {
            const float *now = (const float *)arrays[0] + (z * n + y) * n;
            float *restrict next = (float *)arrays[1] + (z * n + y) * n;
            if (y == 0 || y == n - 1 || z == 0 || z == n - 1) {
                memcpy(next, now, n * sizeof *next);
                continue;
            }
            next[0] = now[0];
            for (size_t x = 1; x < n - 1; x++)
                next[x] = 0.4f * now[x] + 0.1f * (now[x - 1] + now[x + 1] + (now - n)[x] +
                                                  now[x + n] + (now - n * n)[x] + now[x + n * n]);
            next[n - 1] = now[n - 1];
        }
}

static void transpose(const Task *task, void *const *arrays) {
    const float *matrix = arrays[0];
    float *transposed = arrays[1];
    size_t n = task->size;
#pragma omp parallel for collapse(2)
    for (size_t left = 0; left < n; left += BLOCK)
        for (size_t top = 0; top < n; top += BLOCK)
            for (size_t x = left; x < left + BLOCK && x < n; x++)
                for (size_t y = top; y < top + BLOCK && y < n; y++)
                    transposed[x * n + y] = matrix[y * n + x];
}

static void row_sums(const Task *task, void *const *arrays) {
    const float *matrix = arrays[0];
    float *sums = arrays[1];
    size_t width = task->passes[0].values.u[0];
#pragma omp parallel for
    for (size_t row = 0; row < task->size; row++)
        sums[row] = sum_of(matrix + row * width, width);
}

// It keeps each exponential, which the kernel computes twice.
static void softmax(const Task *task, void *const *arrays) {
    size_t width = task->passes[0].values.u[0];
#pragma omp parallel for
    for (size_t row = 0; row < task->size; row++) {
        const float *scores = (const float *)arrays[0] + row * width;
        float *restrict shares = (float *)arrays[1] + row * width, most = scores[0], sum = 0;
#pragma omp simd reduction(max : most)
        for (size_t k = 0; k < width; k++)
            most = scores[k] > most ? scores[k] : most;
        for (size_t k = 0; k < width; k++)
            sum += shares[k] = expf(scores[k] - most);
        for (size_t k = 0; k < width; k++)
            shares[k] /= sum;
    }
}

static void nearest_centre(const Task *task, void *const *arrays) {
    const float(*points)[4] = arrays[0], (*centres)[4] = arrays[1];
    uint32_t *nearest = arrays[2], count = task->arrays[1].size / sizeof *centres;
#pragma omp parallel for
    for (size_t i = 0; i < task->size; i++) {
        float least = INFINITY;
        uint32_t best = 0;
        for (uint32_t k = 0; k < count; k++) {
            float squared = 0;
            for (int c = 0; c < 4; c++)
                squared += (points[i][c] - centres[k][c]) * (points[i][c] - centres[k][c]);
            if (squared < least) {
                least = squared;
                best = k;
            }
        }
        nearest[i] = best;
    }
}

static void increment(const Task *task, void *const *arrays) {
    uint32_t *counters = arrays[0];
#pragma omp parallel for simd
    for (size_t i = 0; i < task->size; i++)
        counters[i]++;
}

Plain *find_plain(const char *kernel) {
    static const struct {
        const char *kernel;
        Plain *run;
    } all[] = {{"add", add},
               {"orbits", orbits},
               {"matmul", product},
               {"nbody", nbody},
               {"reduce", reduce},
               {"scan", scan},
               {"histogram", histogram},
               {"stencil", stencil},
               {"convolve", convolve},
               {"mandelbrot", mandelbrot},
               {"spmv", spmv},
               {"sha256", sha256},
               {"atomic_sum", atomic_sum},
               {"atomic_histogram", atomic_histogram},
               {"grid_stride", grid_stride},
               {"product", product},
               {"stencil_3d", stencil_3d},
               {"transpose", transpose},
               {"row_sums", row_sums},
               {"softmax", softmax},
               {"nearest_centre", nearest_centre},
               {"increment", increment}};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (!strcmp(all[i].kernel, kernel))
            return all[i].run;
    return NULL;
}
