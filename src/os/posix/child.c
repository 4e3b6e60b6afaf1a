#include "os/child.h"

#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif
#include <sys/wait.h>
#include <unistd.h>

#ifndef SOCK_CLOEXEC
#define SOCK_CLOEXEC 0
#endif

enum { POLL_MILLISECONDS = 5, GRACE_MILLISECONDS = 1000, LIFELINE = 3, MAX_OUTPUT = 256 << 20 };

#define SUCCEEDED "\nshoal: done"

// The program may ignore SIGCHLD or reap every child itself, so the result and the sign of success
// come back through a socket. The shell outlives the tool until its lifeline closes, as that does
// even if this process is killed, and then clears up.
static const char script[] =
    "folder=$(mktemp -d) || exit\n"
    "exec 4<&0\n"
    "(if TMPDIR=$folder \"$@\" -o \"$folder/out\" <&4 >\"$folder/log\" 2>&1 3<&- 4<&-\n"
    " then cat \"$folder/out\" && printf '" SUCCEEDED "'\n"
    " else cat \"$folder/log\"\n"
    " fi) &\n"
    "exec </dev/null >/dev/null 4<&-\n"
    "read -r line <&3\n"
    "trap '' TERM\n"
    "kill 0\n"
    "wait\n"
    "rm -rf \"$folder\"\n"
    "kill -KILL 0\n";

char **child_environment(Arena *arena) {
    static const char *const passed[] = {"TMPDIR", "HOME", "LD_LIBRARY_PATH", "SDKROOT"};
    char **environment = NEW_ARRAY(arena, char *, COUNT_OF(passed) + 2), **next = environment;
    Text path = text_new(arena);
    text_add(&path, "PATH=");
    for (const char *at = getenv("PATH"); at && *at; at += strspn(at, ":")) {
        size_t size = strcspn(at, ":");
        if (*at == '/')
            text_format(&path, "%.*s:", (int)size, at);
        at += size;
    }
    text_add(&path, "/usr/bin:/bin");
    *next++ = path.data;
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        const char *value = getenv(passed[i]);
        if (value)
            *next++ = arena_format(arena, "%s=%s", passed[i], value);
    }
    return environment;
}

static bool is_program(const char *path, Digest *identity) {
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode) || access(path, X_OK))
        return false;
    int64_t facts[] = {status.st_size, status.st_mtime};
    *identity = digest_add(digest_add_string(*identity, path), facts, sizeof facts);
    return true;
}

const char *program_find(Arena *arena, char *const *environment, const char *name,
                         Digest *identity) {
    if (strchr(name, '/'))
        return is_program(name, identity) ? name : NULL;
    for (const char *at = environment[0] + strlen("PATH="); *at; at += strspn(at, ":")) {
        size_t size = strcspn(at, ":");
        const char *path = arena_format(arena, "%.*s/%s", (int)size, at, name);
        if (is_program(path, identity))
            return path;
        at += size;
    }
    return NULL;
}

typedef struct Child {
    const Tool *tool;
    pid_t pid;
    int data[2], lifeline[2]; // ours, then the child's
    Text output;
} Child;

// The child's end is kept clear of the numbers that it is to have there.
static bool open_sockets(int sockets[2]) {
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
        return false;
    for (int i = 0; i < 2; i++) {
        int low = sockets[i];
        sockets[i] = fcntl(low, F_DUPFD_CLOEXEC, LIFELINE + 1);
        close(low);
    }
    return sockets[0] >= 0 && sockets[1] >= 0;
}

// In a process group of its own, it is out of the way of the terminal's signals.
static int spawn(Child *child, char *const *arguments) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, child->data[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, child->data[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, child->lifeline[1], LIFELINE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    int error = posix_spawn(&child->pid, arguments[0], &files, &attributes, arguments,
                            child->tool->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static void start(Arena *arena, Child *child) {
    LIST(const char *) arguments = {0};
    const char *const shell[] = {"/bin/sh", "-c", script, "shoal"};
    for (size_t i = 0; i < COUNT_OF(shell); i++)
        PUSH(arena, arguments, shell[i]);
    for (const char *const *next = child->tool->arguments; *next; next++)
        PUSH(arena, arguments, *next);
    PUSH(arena, arguments, NULL);
    int error = open_sockets(child->data) && open_sockets(child->lifeline)
                    ? spawn(child, (char *const *)arguments.items)
                    : errno;
    if (error) {
        child->pid = 0;
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED, "no process can be started: %s",
                   strerror(error));
    }
    close(child->data[1]);
    child->data[1] = -1;
}

static void converse(Arena *arena, void *state) {
    Child *child = state;
    Bytes input = child->tool->input;
    uint64_t deadline = clock_nanoseconds() + child->tool->limit;
    start(arena, child);
    for (;;) {
        if (*child->tool->cancelled || clock_nanoseconds() > deadline ||
            child->output.size > MAX_OUTPUT)
            arena_fail(arena, SHOAL_ERROR_TIMEOUT, "it was stopped before it had finished");
        struct pollfd waiting = {child->data[0], POLLIN | (input.size ? POLLOUT : 0)};
        poll(&waiting, 1, POLL_MILLISECONDS);
        ssize_t sent =
            input.size ? send(waiting.fd, input.data, input.size, MSG_DONTWAIT | MSG_NOSIGNAL) : 0;
        if (sent > 0) {
            input = (Bytes){(const char *)input.data + sent, input.size - sent};
            if (!input.size)
                shutdown(waiting.fd, SHUT_WR);
        }
        char buffer[16384];
        ssize_t received = recv(waiting.fd, buffer, sizeof buffer, MSG_DONTWAIT);
        if (!received || (received < 0 && errno != EAGAIN && errno != EINTR))
            return;
        text_add_bytes(&child->output, buffer, MAX(received, 0));
    }
}

static void finish(Child *child) {
    // A fork may hold a copy of the socket, so closing it is not enough.
    shutdown(child->lifeline[0], SHUT_RDWR);
    for (int i = 0; i < 2; i++) {
        close(child->data[i]);
        close(child->lifeline[i]);
    }
    for (int waited = 0; child->pid && !waitpid(child->pid, NULL, WNOHANG); waited++) {
        if (waited == GRACE_MILLISECONDS)
            kill(-child->pid, SIGKILL);
        thread_sleep(1000000);
    }
}

Bytes tool_run(Arena *arena, const Tool *tool) {
    Child child = {tool, 0, {-1, -1}, {-1, -1}, text_new(arena)};
    shoal_status status = arena_try(arena, converse, &child);
    finish(&child);
    arena_check(arena, status);
    size_t size = child.output.size - strlen(SUCCEEDED);
    if (size > child.output.size || strcmp(child.output.data + size, SUCCEEDED) != 0)
        arena_fail(arena, SHOAL_ERROR_COMPILE, "it failed: %.600s", child.output.data);
    return (Bytes){child.output.data, size};
}

#ifdef MFD_CLOEXEC
// The loader takes a path that it has seen for the library that it had then, and descriptors are
// used again. So each path spells out a new number in steps that lead nowhere.
static const char *fresh_path(Arena *arena, int *file) {
    static atomic_uint count;
    Text path = text_new(arena);
    text_add(&path, "/proc/self/fd/");
    for (unsigned number = ++count; number; number /= 2)
        text_add(&path, number % 2 ? "./" : ".//");
    const char *folder = path.data;
    char *whole = arena_format(arena, "%s%10s", folder, "");
    // Before Android 11, its C library has no function for this call.
    *file = (int)syscall(SYS_memfd_create, "shoal-kernel", MFD_CLOEXEC);
    snprintf(whole + path.size, 11, "%d", *file);
    return whole;
}
#else
static const char *fresh_path(Arena *arena, int *file) {
    char *path = arena_string(arena, "/tmp/shoal-kernel-XXXXXX");
    *file = mkstemp(path);
    return path;
}
#endif

void *code_load(Arena *arena, Bytes library) {
    int file = -1;
    const char *path = fresh_path(arena, &file);
    bool written = file >= 0 && write(file, library.data, library.size) == (ssize_t)library.size;
    void *loaded = written ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    const char *reason = loaded ? NULL : written ? dlerror() : strerror(errno);
#ifndef MFD_CLOEXEC
    unlink(path);
#endif
    close(file);
    if (!loaded)
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED, "its code cannot be loaded: %s", reason);
    return loaded;
}

void code_unload(void *library) {
    dlclose(library);
}
