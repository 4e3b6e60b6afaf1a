#include "files.h"

#include "progress.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MAP_POPULATE
#define MAP_POPULATE 0
#endif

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

static Bytes load(const char *path, bool writable, size_t limit) {
    progress_stage("reading", path);
    struct stat facts;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &facts))
        fail_on_file("read", path);
    Bytes bytes = {MAP_FAILED, facts.st_size};
    // Copying a mapping page by page as it is written to is slower than reading.
    if (!writable && S_ISREG(facts.st_mode))
        bytes.data = mmap(NULL, bytes.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (bytes.data == MAP_FAILED)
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

bool is_same_file(const char *path, const char *other_path) {
    struct stat one, other;
    return !stat(path, &one) && !stat(other_path, &other) && S_ISREG(one.st_mode) &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

void refuse_same_file(const char *output, const char *source) {
    if (is_same_file(output, source))
        fail_usage("%s is the kernel's own file; give the output another name", output);
}

struct Output {
    Output *next;
    const char *path;
    const char *target; // the file that the draft replaces; NULL for a pipe or device
    char *volatile draft;
    mode_t mode;
    FILE *stream;
};

static Output *outputs;

static void remove_drafts(void) {
    for (const Output *output = outputs; output; output = output->next)
        if (output->draft)
            unlink(output->draft);
}

static void end_by_signal(int number) {
    remove_drafts();
    signal(number, SIG_DFL);
    raise(number);
}

static void handle_endings(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], end_by_signal) == SIG_IGN) // as under nohup
            signal(endings[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static char *folder_of(const char *path) {
    return dirname(format("%s", path));
}

// Follows links, so that the file is replaced or made, and the link to it stays.
static const char *resolve(const char *path) {
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return format("%s", resolved);
    if (errno != ENOENT) // as for a loop of links
        fail_on_file("write", path);
    int length = (int)readlink(path, resolved, sizeof resolved);
    if (length > 0)
        return resolve(*resolved == '/' ? format("%.*s", length, resolved)
                                        : format("%s/%.*s", folder_of(path), length, resolved));
    if (!realpath(folder_of(path), resolved))
        fail_on_file("write", path);
    return format("%s/%s", resolved, basename(format("%s", path)));
}

static mode_t mode_of_new_files(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

Output *output_plan(const char *path) {
    Output *output = allocate(1, sizeof *output);
    *output = (Output){.next = outputs, .path = path};
    if (!strcmp(path, "-")) {
        output->path = "standard output";
        output->stream = stdout;
        return output;
    }
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    if (exists && S_ISDIR(facts.st_mode))
        fail("cannot write %s: it is a folder", path);
    if (exists && access(path, W_OK))
        fail_on_file("write", path);
    if (exists && !S_ISREG(facts.st_mode))
        return output;
    output->target = resolve(path);
    output->mode = exists ? facts.st_mode & 0777 : mode_of_new_files();
    if (access(folder_of(output->target), W_OK | X_OK))
        fail_on_file("write", path);
    for (const Output *other = outputs; other; other = other->next)
        if (!strcmp(other->target, output->target))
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
    if (output->target) {
        handle_endings();
        output->draft = format("%s/.shoal-XXXXXX", folder_of(output->target));
        int file = mkstemp(output->draft);
        if (file >= 0) {
            fchmod(file, output->mode); // some file systems have no modes
            output->stream = fdopen(file, "wb");
        }
    } else {
        output->stream = fopen(output->path, "wb");
    }
    if (!output->stream)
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
    for (Output *output = outputs; output; output = output->next) {
        if (output->draft && rename(output->draft, output->target))
            fail_on_file("write", output->path);
        output->draft = NULL;
    }
}
