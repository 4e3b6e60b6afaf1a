#include "system.h"

#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifndef MAP_POPULATE
#define MAP_POPULATE 0
#endif

// When pip has installed the command, it may have put NVRTC or wgpu-native in the same environment.
// A wheel's command lies in a folder among those packages, and any other in the environment's bin.
void system_start(void) {
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return;
    const char *folder = dirname(program);
    const char *pattern =
        strstr(folder, "/shoal.scripts") ? ".." : "../lib/python3.*/site-packages";
    glob_t found;
    if (!glob(format("%s/%s", folder, pattern), 0, NULL, &found))
        for (size_t i = 0; i < found.gl_pathc; i++)
            shoal_add_package_folder(found.gl_pathv[i]);
    globfree(&found);
}

const char *system_description(void) {
    struct utsname system = {0};
    uname(&system);
    return format("%s %s, %s", system.sysname, system.release, system.machine);
}

void set_variable(const char *name, const char *value) {
    setenv(name, value, true);
}

unsigned terminal_width(void) {
    struct winsize window = {0};
    if (!isatty(STDERR_FILENO))
        return 0;
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    return window.ws_col ? window.ws_col : 80;
}

void *map_file(int file, size_t size) {
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    return data == MAP_FAILED ? NULL : data;
}

bool is_same_file(const char *path, const char *other_path) {
    struct stat one, other;
    return !stat(path, &one) && !stat(other_path, &other) && S_ISREG(one.st_mode) &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

void prefer_huge_pages(char *data, size_t size) {
#ifdef MADV_HUGEPAGE
    enum { HUGE_PAGE = 2 << 20 };
    size_t skipped = -(uintptr_t)data % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE)
        madvise(data + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#else
    (void)data, (void)size;
#endif
}

static void (*before_ending)(void);

static void end_by_signal(int number) {
    before_ending();
    signal(number, SIG_DFL);
    raise(number);
}

void watch_for_endings(void (*clean_up)(void)) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    before_ending = clean_up;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], end_by_signal) == SIG_IGN) // as under nohup
            signal(endings[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static const char *crash_message;

static void report_crash(int number) {
    (void)number;
    (void)!write(STDERR_FILENO, crash_message, strlen(crash_message));
    _exit(EXIT_FAULT);
}

void explain_crashes(const char *message) {
    if (message)
        crash_message = message;
    signal(SIGSEGV, message ? report_crash : SIG_DFL);
    signal(SIGBUS, message ? report_crash : SIG_DFL);
}
