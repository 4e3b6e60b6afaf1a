// A piece of work as data: its arrays, the passes over them, and what the result must be.
#pragma once

#include <shoal.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { MAX_ARRAYS = 12, MAX_PASSES = 8, MAX_BINDINGS = 8 };

typedef enum Role {
    INPUT,
    OUTPUT,
    STATE,  // read and written
    SCRATCH // stays on the device
} Role;

typedef struct Array {
    Role role;
    shoal_type type;
    size_t size, element_size;
    void *data;   // what the device starts with; NULL for scratch
    void *result; // where it comes back to: `data` for an output, NULL if it does not
} Array;

// A kernel's bindings are its arrays and then, as a uniform, its values. A CUDA or OpenCL twin
// takes the same, and then its thread count in x if it wants that.
typedef struct Pass {
    const char *kernel;            // a file in kernels/, without its extension
    const char *entry;             // NULL for the only one
    uint32_t threads[3], local[3]; // OpenCL and OpenGL take no third dimension
    unsigned array_count, arrays[MAX_BINDINGS];
    unsigned value_size;
    union {
        uint32_t u[8];
        float f[8];
    } values;
    const char *source;  // if given, stands in for the file
    const char *folder;  // if given, the file is in this folder of kernels/
    uint32_t twin_count; // if given, a CUDA twin takes this instead of its thread count
} Pass;

typedef enum Mode {
    ROUND_TRIP,  // from host arrays to host arrays
    RESIDENT,    // on device buffers, with enough launches in flight to keep the device busy
    EACH,        // on device buffers, with one call for each launch, and then a wait
    REPLAY,      // the same, in the API's best form of a batch
    FIRST_RESULT // a round trip that starts by opening the device, in a fresh process
} Mode;

typedef struct Task Task;

typedef struct Check {
    double (*expected)(const Task *task, size_t index); // of one scalar of the result
    double relative, absolute;                          // the error allowed
    size_t samples;                                     // 0 compares every scalar
    double outlier_relative; // the error allowed to one scalar in a hundred
    bool bytes;              // the scalars are bytes, whatever the array's type
} Check;

struct Task {
    size_t size; // elements, or the side of a square
    Mode mode;
    unsigned repeats;     // of all the passes, in EACH and REPLAY
    unsigned workgroup;   // if given, replaces the kernel's 64
    const char *language; // the extension of the sources that Shoal is given
    bool cold;            // a first result finds nothing in Shoal's cache
    bool pinned;          // the host arrays come from the API's own allocator
    bool fast;            // the hardware's approximations are allowed
    bool same_shape;      // a CUDA twin has the kernel's workgroups, and not blocks of 256
    bool held_out;        // of a kernel with two spellings: see suite.c
    unsigned array_count, pass_count;
    Array arrays[MAX_ARRAYS];
    Pass passes[MAX_PASSES];
    Check check;
    void *reference; // for `expected`; freed with the task
};

// Reports why this measurement cannot go on, and ends its process. The program defines it.
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

extern const char *kernel_folder;

void *allocate(size_t size);
uint32_t random_word(uint64_t index);
uint32_t groups_of(uint32_t threads, uint32_t local);

// Adds an array of `count` elements, each of `width` scalars of four bytes, and gives its index.
// What the host provides is random: floats in [0, 1), or any words.
unsigned task_array(Task *task, Role role, shoal_type type, size_t count, unsigned width);
void task_pass(Task *task, Pass pass);
void task_free(Task *task);
// Fills the results with a pattern that no kernel gives.
void task_poison(const Task *task);
// Fails unless the result is right.
void task_check(const Task *task);

// The caller frees the text that these give.
char *task_source(const Task *task, const Pass *pass, const char *extension);
// Workgroups in x and y. Past `limit` in x, it does what that API's users must do by hand: it folds
// them into y, and rewrites `source`, where `id` and `group` name the two built-in indices.
char *pass_fold(const Pass *pass, char *source, const char *id, const char *group, uint32_t limit,
                uint32_t groups[2]);
