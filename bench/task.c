#include "task.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SOURCE = 1 << 16 };

const char *kernel_folder = KERNEL_FOLDER;

void *allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory)
        fail("no host memory for %zu bytes", size);
    return memory;
}

// A hash of the index, so that any number of threads give the same data.
uint32_t random_word(uint64_t index) {
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93;
    return (uint32_t)(bits >> 32);
}

uint32_t groups_of(uint32_t threads, uint32_t local) {
    return (threads + local - 1) / local;
}

static void fill_random(const Array *array, uint64_t seed) {
    uint32_t *words = array->data;
    float *floats = array->data;
#pragma omp parallel for
    for (size_t i = 0; i < array->size / 4; i++) {
        uint32_t word = random_word(seed << 40 | i);
        if (array->type == SHOAL_TYPE_F32)
            floats[i] = (float)(word >> 8) * 0x1p-24f;
        else
            words[i] = word;
    }
}

unsigned task_array(Task *task, Role role, shoal_type type, size_t count, unsigned width) {
    Array *array = &task->arrays[task->array_count];
    *array = (Array){role, type, count * width * 4, width * 4};
    if (role != SCRATCH)
        array->data = allocate(array->size);
    if (role == INPUT || role == STATE)
        fill_random(array, task->array_count + 1);
    if (role == OUTPUT || role == STATE)
        array->result = role == OUTPUT ? array->data : allocate(array->size);
    return task->array_count++;
}

void task_pass(Task *task, Pass pass) {
    if (!pass.threads[1])
        pass.threads[1] = pass.local[1] = 1;
    pass.threads[2] = pass.local[2] = 1;
    task->passes[task->pass_count++] = pass;
}

void task_free(Task *task) {
    for (unsigned i = 0; i < task->array_count; i++) {
        if (task->arrays[i].role == STATE)
            free(task->arrays[i].result);
        free(task->arrays[i].data);
    }
    free(task->reference);
}

static const Array *result_of(const Task *task) {
    const Array *array = task->arrays;
    while (!array->result)
        array++;
    return array;
}

void task_poison(const Task *task) {
    const Array *array = result_of(task);
    uint32_t *words = array->result;
#pragma omp parallel for
    for (size_t i = 0; i < array->size / 4; i++)
        words[i] = UINT32_MAX;
}

static double scalar_at(const Array *array, bool bytes, size_t index) {
    if (bytes)
        return ((const uint8_t *)array->result)[index];
    if (array->type == SHOAL_TYPE_F32)
        return ((const float *)array->result)[index];
    return ((const uint32_t *)array->result)[index];
}

static size_t count_poison(const Array *array) {
    const uint32_t *words = array->result;
    size_t count = 0;
#pragma omp parallel for reduction(+ : count)
    for (size_t i = 0; i < array->size / 4; i++)
        count += words[i] == UINT32_MAX;
    return count;
}

// Samples are the first and last four scalars, and random ones.
static size_t sample_index(size_t sample, size_t count) {
    return sample < 4 ? sample : sample < 8 ? count + 3 - sample : random_word(sample) % count;
}

void task_check(const Task *task) {
    const Check *check = &task->check;
    const Array *array = result_of(task);
    size_t unwritten = count_poison(array);
    if (unwritten)
        fail("wrong result: %zu words were never written", unwritten);

    size_t count = check->bytes ? array->size : array->size / 4;
    size_t samples = check->samples && check->samples < count ? check->samples : count;
    size_t outliers = 0, wrong = SIZE_MAX;
#pragma omp parallel for reduction(+ : outliers) reduction(min : wrong)
    for (size_t sample = 0; sample < samples; sample++) {
        size_t index = samples == count ? sample : sample_index(sample, count);
        double expected = check->expected(task, index);
        double error = fabs(scalar_at(array, check->bytes, index) - expected);
        if (error <= check->relative * fabs(expected) + check->absolute)
            continue;
        if (error <= check->outlier_relative * fabs(expected))
            outliers++;
        else if (index < wrong)
            wrong = index;
    }
    if (wrong != SIZE_MAX)
        fail("wrong result: scalar %zu is %.9g, not %.9g", wrong,
             scalar_at(array, check->bytes, wrong), check->expected(task, wrong));
    if (outliers * 100 > samples)
        fail("wrong result: %zu of %zu scalars are too far off", outliers, samples);
}

// Frees `text`.
static char *replace(char *text, const char *from, const char *to) {
    char *changed = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&changed, &size);
    if (!stream)
        fail("no host memory for a kernel's source");
    const char *rest = text;
    for (const char *found; (found = strstr(rest, from)); rest = found + strlen(from))
        fprintf(stream, "%.*s%s", (int)(found - rest), rest, to);
    fputs(rest, stream);
    fclose(stream);
    free(text);
    return changed;
}

char *task_source(const Task *task, const Pass *pass, const char *extension) {
    if (pass->source)
        return strdup(pass->source);
    char path[4096];
    snprintf(path, sizeof path, "%s/%s/%s.%s", kernel_folder, pass->folder ? pass->folder : ".",
             pass->kernel, extension);
    FILE *file = fopen(path, "r");
    if (!file)
        fail("cannot read %s; name its folder with --kernels", path);
    char *source = allocate(MAX_SOURCE);
    source[fread(source, 1, MAX_SOURCE - 1, file)] = '\0';
    fclose(file);
    if (!task->workgroup)
        return source;
    char size[16];
    snprintf(size, sizeof size, "%u", task->workgroup);
    return replace(source, "64", size);
}

static char *fold_index(char *source, const char *name, uint32_t row) {
    char from[64], to[160];
    snprintf(from, sizeof from, "%s.x", name);
    snprintf(to, sizeof to, "(%s.x + %s.y * %uu)", name, name, row);
    return replace(source, from, to);
}

char *pass_fold(const Pass *pass, char *source, const char *id, const char *group, uint32_t limit,
                uint32_t groups[2]) {
    for (int axis = 0; axis < 2; axis++)
        groups[axis] = groups_of(pass->threads[axis], pass->local[axis]);
    if (groups[0] <= limit)
        return source;
    // Rows of a power of two divide the usual counts exactly.
    groups[1] = groups_of(groups[0], 1 << 15);
    groups[0] = groups_of(groups[0], groups[1]);
    return fold_index(fold_index(source, id, groups[0] * pass->local[0]), group, groups[0]);
}
