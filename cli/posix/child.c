#include "system.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void (*child_task)(void *);
static void *child_memory;

void *child_prepare(void (*task)(void *shared), size_t size) {
    child_task = task;
    child_memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (child_memory == MAP_FAILED)
        fail("cannot start a process: %s", strerror(errno));
    signal(SIGCHLD, SIG_DFL); // if it is ignored, a child's status is lost
    return child_memory;
}

ChildEnding child_run(void) {
    pid_t child = fork();
    if (!child) {
        signal(SIGALRM, SIG_DFL);
        child_task(child_memory);
        exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        fail("cannot start a process: %s", strerror(errno));
    if (!WIFSIGNALED(status))
        return (ChildEnding){.status = WEXITSTATUS(status)};
    if (WTERMSIG(status) == SIGALRM)
        return (ChildEnding){.timed_out = true};
    return (ChildEnding){.crash = strsignal(WTERMSIG(status))};
}

void child_set_time_limit(unsigned seconds) {
    alarm(seconds);
}
