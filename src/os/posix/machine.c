#include "os/machine.h"

#include "os/os.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__
enum { LONGEST_PATH = 4096 };

// Leaves the text empty if the file cannot be read.
static void read_text(const char *path, char *text, size_t capacity) {
    FILE *file = fopen(path, "re");
    text[file ? fread(text, 1, capacity - 1, file) : 0] = 0;
    if (file)
        fclose(file);
}

// The first or second number in a control file. "max", -1 and a missing file all give 0.
static uint64_t read_limit(const char *folder, const char *name, bool second) {
    char path[LONGEST_PATH + 32], text[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    read_text(path, text, sizeof text);
    long long limit = strtoll(second ? text + strcspn(text, " ") : text, NULL, 10);
    return (uint64_t)MAX(limit, 0);
}

// The files of both versions are tried, since a folder has only those of its own.
static void tighten(GroupLimits *limits, const char *folder) {
    uint64_t quota = read_limit(folder, "cpu.max", false), period = 0;
    if (quota)
        period = read_limit(folder, "cpu.max", true);
    else if ((quota = read_limit(folder, "cpu.cfs_quota_us", false)))
        period = read_limit(folder, "cpu.cfs_period_us", false);
    double processors = period ? (double)quota / (double)period : 0;
    if (processors > 0 && (limits->processors == 0 || processors < limits->processors))
        limits->processors = processors;
    uint64_t memory = read_limit(folder, "memory.max", false);
    memory = memory ? memory : read_limit(folder, "memory.limit_in_bytes", false);
    if (memory && (!limits->memory || memory < limits->memory))
        limits->memory = memory;
}

// A line is "NUMBER:CONTROLLERS:PATH", with no controllers in version 2. In a container the path
// may be the host's, of which only the top is there; going up finds that too.
GroupLimits control_group_limits(const char *root, const char *membership) {
    GroupLimits limits = {0};
    for (const char *line = membership; *line; line += *line == '\n') {
        const char *controllers = line + strcspn(line, ":\n");
        controllers += *controllers == ':';
        int controllers_size = (int)strcspn(controllers, ":\n");
        const char *path = controllers + controllers_size + (controllers[controllers_size] == ':');
        line = path + strcspn(path, "\n");

        char folder[LONGEST_PATH];
        int top = snprintf(folder, sizeof folder, "%s/%.*s", root, controllers_size, controllers);
        const char *names = folder + strlen(root);
        if (top >= LONGEST_PATH ||
            (controllers_size && !strstr(names, "cpu") && !strstr(names, "memory")))
            continue;
        snprintf(folder + top, sizeof folder - top, "%.*s/", (int)(line - path), path);
        for (char *slash; (slash = strrchr(folder + top, '/'));) {
            *slash = 0;
            if (slash == folder + top || slash[-1] != '/')
                tighten(&limits, folder);
        }
    }
    return limits;
}

static GroupLimits own_limits(void) {
    char membership[LONGEST_PATH];
    read_text("/proc/self/cgroup", membership, sizeof membership);
    return control_group_limits("/sys/fs/cgroup", membership);
}
#endif

unsigned machine_thread_count(void) {
    unsigned count = cpu_count();
#ifdef __linux__
    double quota = own_limits().processors;
    if (quota > 0 && quota < count)
        return (unsigned)ceil(quota);
#endif
    return count;
}

uint64_t machine_memory(void) {
    uint64_t all = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
#ifdef __linux__
    uint64_t limit = own_limits().memory;
    if (limit)
        return MIN(limit, all);
#endif
    return all;
}
