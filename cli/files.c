#include "files.h"

#include "os/destination.h"
#include "progress.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STEP = 16 << 20 }; // bytes between reports of progress

static _Noreturn void fail_on_file(const char *action, const char *path) {
    fail("cannot %s %s: %s", action, path, strerror(errno));
}

// Reads to the end, since a pipe has no size.
static Bytes read_all(int file, const char *path, size_t expected, size_t limit) {
    size_t capacity = expected + 4096;
    Bytes bytes = {allocate(capacity, 1), 0};
    for (;;) {
        if (bytes.size == capacity) {
            capacity *= 2;
            bytes.data = memcpy(allocate(capacity, 1), bytes.data, bytes.size);
        }
        size_t room = capacity - bytes.size;
        ssize_t size = read(file, bytes.data + bytes.size, room < STEP ? room : STEP);
        if (size < 0)
            fail_on_file("read", path);
        if (size == 0 || bytes.size >= limit)
            return bytes;
        bytes.size += size;
        progress_part(bytes.size, expected);
    }
}

bool is_standard_stream(const char *path) {
    return !strcmp(path, "-");
}

const char *input_name(const char *path) {
    return is_standard_stream(path) ? "standard input" : path;
}

static Bytes load_standard_input(size_t limit) {
    static Bytes content;
    if (!content.data)
        content = read_all(STDIN_FILENO, "standard input", 0, limit);
    return content;
}

static Bytes load(const char *path, bool writable, size_t limit) {
    if (is_standard_stream(path))
        return load_standard_input(limit);
    progress_stage("reading", path);
    struct stat facts;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &facts))
        fail_on_file("read", path);
    Bytes bytes = {NULL, facts.st_size};
    // Copying a mapping page by page as it is written to is slower than reading.
    if (!writable && S_ISREG(facts.st_mode))
        bytes.data = map_file(file, bytes.size);
    if (!bytes.data)
        bytes = read_all(file, path, bytes.size < limit ? bytes.size : limit, limit);
    close(file);
    return bytes;
}

Bytes file_load(const char *path, bool writable) {
    return load(path, writable, SIZE_MAX);
}

Bytes file_load_start(const char *path, size_t limit) {
    return load(path, true, limit);
}

void refuse_same_file(const char *output, const char *source) {
    if (is_same_file(output, source))
        fail_usage("%s is the kernel's own file; give the output another name", output);
}

struct Output {
    Output *next;
    const char *path;
    Destination place;
    FILE *stream;
};

static Output *outputs;

static void remove_drafts(void) {
    for (const Output *output = outputs; output; output = output->next)
        destination_discard(&output->place);
}

Output *output_plan(const char *path) {
    Output *output = allocate(1, sizeof *output);
    *output = (Output){.next = outputs, .path = path};
    if (!strcmp(path, "-")) {
        output->path = "standard output";
        output->stream = stdout;
        return output;
    }
    if (!destination_find(&output->place, path))
        fail("cannot write %s: %s", path, errno == EISDIR ? "it is a folder" : strerror(errno));
    if (!*output->place.target)
        return output;
    for (const Output *other = outputs; other; other = other->next)
        if (!strcmp(other->place.target, output->place.target))
            fail_usage("two outputs would go to %s; give each its own file", path);
    if (!outputs)
        atexit(remove_drafts);
    return outputs = output;
}

FILE *output_open(Output *output) {
    if (output->stream) {
        progress_end();
        return output->stream;
    }
    progress_stage("writing", output->path);
    if (*output->place.target)
        watch_for_endings(remove_drafts);
    int file = destination_open(&output->place, output->path);
    if (file < 0 || !(output->stream = fdopen(file, "wb")))
        fail_on_file("write", output->path);
    return output->stream;
}

void output_write(Output *output, const void *data, size_t size) {
    for (size_t done = 0; done < size; done += STEP) {
        size_t step = size - done < STEP ? size - done : STEP;
        if (fwrite((const char *)data + done, 1, step, output->stream) != step)
            fail_on_file("write", output->path);
        progress_part(done + step, size);
    }
}

void output_close(Output *output) {
    FILE *stream = output->stream;
    if (ferror(stream) || (stream == stdout ? fflush(stream) : fclose(stream)))
        fail_on_file("write", output->path);
}

void outputs_commit(void) {
    for (Output *output = outputs; output; output = output->next)
        if (!destination_commit(&output->place))
            fail_on_file("write", output->path);
}
