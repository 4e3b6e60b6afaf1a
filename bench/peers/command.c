// Shoal's command line: one `shoal run` for each pass, with the arrays in files.
#include "peer.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Command {
    char *words[16 + 4 * MAX_BINDINGS];
    unsigned count;
} Command;

static char program[4096], folder[64];
static const Task *task;
static Command commands[MAX_PASSES];

// The command is beside this program.
static const char *open_program(const char *variant, bool gpu) {
    (void)variant, (void)gpu;
    ssize_t length = readlink("/proc/self/exe", program, sizeof program - sizeof "shoal");
    if (length < 0)
        return NULL;
    memcpy(strrchr(program, '/') + 1, "shoal", sizeof "shoal");
    return access(program, X_OK) ? NULL : "the device that Shoal chooses";
}

__attribute__((format(printf, 3, 4))) static void add(Command *command, const char *option,
                                                      const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    command->words[command->count++] = strdup(option);
    if (vasprintf(&command->words[command->count++], format, arguments) < 0)
        fail("no host memory for a command line");
    va_end(arguments);
}

// A file for each array, and then one for each pass's values.
static const char *path_of(unsigned file) {
    static char path[sizeof folder + 16];
    snprintf(path, sizeof path, "%s/%u.bin", folder, file);
    return path;
}

static void save(unsigned file, const void *data, size_t size) {
    FILE *stream = fopen(path_of(file), "wb");
    if (!stream || fwrite(data, 1, size, stream) < size || fclose(stream))
        fail("cannot write %s", path_of(file));
}

static void compose(unsigned index, bool written[MAX_ARRAYS]) {
    const Pass *pass = &task->passes[index];
    Command *command = &commands[index];
    *command = (Command){{strdup(program)}, 1};
    add(command, "run", "%s/%s.%s", kernel_folder, pass->kernel, task->language);
    add(command, "--threads", "%u,%u", pass->threads[0], pass->threads[1]);
    add(command, "--entry", "%s", pass->entry ? pass->entry : "main");
    shoal_kernel *kernel;
    shoal_kernel_options options = {sizeof options, .entry = pass->entry};
    if (shoal_kernel_from_file(command->words[2], &options, &kernel))
        fail("%s", shoal_error());
    const shoal_param *const *params = shoal_kernel_get_info(kernel)->params;
    for (unsigned i = 0; i < pass->array_count; i++) {
        unsigned file = pass->arrays[i];
        const Array *array = &task->arrays[file];
        if (array->role == INPUT || written[file])
            add(command, "--in", "0.%u=%s", i, path_of(file));
        else
            add(command, "--size", "0.%u=%zu", i, array->size / array->element_size);
        if (params[i]->written)
            add(command, "--out", "0.%u=%s", i, path_of(file));
        written[file] = true;
    }
    shoal_kernel_destroy(kernel);
    if (pass->value_size) {
        save(MAX_ARRAYS + index, &pass->values, pass->value_size);
        add(command, "--in", "0.%u=%s", pass->array_count, path_of(MAX_ARRAYS + index));
    }
}

static void load(const Task *new_task) {
    task = new_task;
    snprintf(folder, sizeof folder, "%s/shoal-bench-XXXXXX", P_tmpdir);
    if (!mkdtemp(folder))
        fail("cannot make %s", folder);
    bool written[MAX_ARRAYS] = {false};
    for (unsigned p = 0; p < task->pass_count; p++)
        compose(p, written);
}

static void write_array(unsigned index) {
    save(index, task->arrays[index].data, task->arrays[index].size);
}

static void launch(unsigned repeats) {
    for (unsigned i = 0; i < repeats * task->pass_count; i++) {
        pid_t child;
        int status;
        if (posix_spawn(&child, program, NULL, NULL, commands[i % task->pass_count].words,
                        environ) ||
            waitpid(child, &status, 0) < 0 || status)
            fail("shoal run failed");
    }
}

static void already_done(void) {
}

static void read_array(unsigned index) {
    const Array *array = &task->arrays[index];
    FILE *stream = fopen(path_of(index), "rb");
    if (!stream || fread(array->result, 1, array->size, stream) < array->size)
        fail("cannot read %s", path_of(index));
    fclose(stream);
}

static void unload(void) {
    for (unsigned p = 0; p < task->pass_count; p++)
        for (unsigned i = 0; i < commands[p].count; i++)
            free(commands[p].words[i]);
    for (unsigned file = 0; file < MAX_ARRAYS + MAX_PASSES; file++)
        remove(path_of(file));
    remove(folder);
}

const Api command_api = {open_program, load, write_array, launch, already_done, read_array, unload};
