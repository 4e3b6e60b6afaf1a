// PoCL links each kernel by running ld, and aborts the process if it cannot find that or cannot
// learn how it ended. A program that ignores SIGCHLD, or reaps every child in a handler, takes the
// status away; a daemon or a cron job may have no PATH.
#include "os/posix/system.h"

#include "os/driver.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Clang looks here before it looks in PATH.
static char search_path[] = "COMPILER_PATH=/usr/bin:/bin:/usr/local/bin";

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned depth;
static struct sigaction programs_sigchld;
static bool took_sigchld;
static char **programs_environment, **our_environment;
static bool took_environment;

static bool path_has_linker(void) {
    for (const char *path = getenv("PATH"); path && *path; path += strspn(path, ":")) {
        int size = (int)strcspn(path, ":");
        char file[PATH_MAX];
        snprintf(file, sizeof file, "%.*s/ld", size, path);
        if (access(file, X_OK) == 0)
            return true;
        path += size;
    }
    return false;
}

// setenv could free the list under another thread's getenv, so this swaps in a longer copy.
static bool take_environment(void) {
    if (path_has_linker() || getenv("COMPILER_PATH"))
        return false;
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **copy = calloc(count + 2, sizeof *copy);
    if (!copy)
        return false;
    for (size_t i = 0; i < count; i++)
        copy[i] = environ[i];
    copy[count] = search_path;
    free(our_environment); // the last compile's, which nobody is still reading
    programs_environment = environ;
    environ = our_environment = copy;
    return true;
}

static void give_back_environment(void) {
    size_t same = 0;
    while (environ == our_environment && programs_environment && programs_environment[same] &&
           environ[same] == programs_environment[same])
        same++;
    if (environ == our_environment && environ[same] == search_path) {
        environ = programs_environment;
        return;
    }
    // The program has changed a variable meanwhile, so the copy is now its environment.
    if (environ == our_environment)
        our_environment = NULL;
    unsetenv("COMPILER_PATH");
}

static bool take_sigchld(void) {
    sigaction(SIGCHLD, NULL, &programs_sigchld);
    if (programs_sigchld.sa_handler == SIG_DFL && !(programs_sigchld.sa_flags & SA_NOCLDWAIT))
        return false;
    return sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL) == 0;
}

// The program's own children that ended meanwhile get what they would have got.
static void give_back_sigchld(void) {
    struct sigaction now;
    if (sigaction(SIGCHLD, NULL, &now) || now.sa_handler != SIG_DFL)
        return;
    sigaction(SIGCHLD, &programs_sigchld, NULL);
    siginfo_t ended = {0};
    if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) || !ended.si_pid)
        return;
    if (programs_sigchld.sa_handler == SIG_IGN || programs_sigchld.sa_flags & SA_NOCLDWAIT)
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    kill(getpid(), SIGCHLD);
}

bool linker_begin(void) {
    pthread_mutex_lock(&mutex);
    if (!depth++) {
        took_environment = take_environment();
        took_sigchld = take_sigchld();
    }
    bool changed = took_environment || took_sigchld;
    pthread_mutex_unlock(&mutex);
    return changed;
}

void linker_end(void) {
    pthread_mutex_lock(&mutex);
    if (!--depth && took_environment)
        give_back_environment();
    if (!depth && took_sigchld)
        give_back_sigchld();
    pthread_mutex_unlock(&mutex);
}
