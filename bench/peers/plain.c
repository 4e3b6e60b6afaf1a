// Plain C with OpenMP. Its arrays are aligned and in huge pages, as a CPU device's buffers are.
#include "peer.h"

#include "plain/plain.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static const Task *task;
static Plain *run;
static void *arrays[MAX_ARRAYS];

static const char *open_host(const char *variant, bool gpu) {
    (void)variant, (void)gpu;
    static char name[100];
    snprintf(name, sizeof name, "%d threads of OpenMP", omp_get_max_threads());
    return name;
}

static void load(const Task *new_task) {
    task = new_task;
    if (!(run = find_plain(task->passes[0].kernel)))
        fail("no plain C stands for %s", task->passes[0].kernel);
    for (unsigned i = 0; i < task->array_count; i++) {
        size_t size = (task->arrays[i].size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
        if (!(arrays[i] = aligned_alloc(HUGE_PAGE, size)))
            fail("no host memory for %zu bytes", size);
        madvise(arrays[i], size, MADV_HUGEPAGE);
    }
}

static void write_array(unsigned index) {
    memcpy(arrays[index], task->arrays[index].data, task->arrays[index].size);
}

static void launch(unsigned repeats) {
    while (repeats--)
        run(task, arrays);
}

static void finished(void) {
}

static void read_array(unsigned index) {
    memcpy(task->arrays[index].result, arrays[index], task->arrays[index].size);
}

static void unload(void) {
    for (unsigned i = 0; i < task->array_count; i++)
        free(arrays[i]);
}

const Api plain_api = {open_host, load, write_array, launch, finished, read_array, unload};
