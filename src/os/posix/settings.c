// Puts back the settings of the whole process that a driver changes: PoCL sets an environment
// variable, LLVM takes most signals, and some versions of NVRTC reset the locale.
#include "os/posix/system.h"

#include "os/driver.h"

#include <dlfcn.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

struct Settings {
    bool starting; // a driver or a device, which is when threads start and variables are set
    Arena arena;
    Handlers handlers;
    const char *locale;
    LIST(char *) variables; // NAME=VALUE, if `starting`
    size_t default_stack;   // if it was raised
};

// Drivers start one at a time, or each would take the other's changes for the program's.
static pthread_mutex_t start_mutex = PTHREAD_MUTEX_INITIALIZER;

// A CPU driver runs kernels on threads with the default stack, which follows `ulimit -s`, and is
// only 2 MiB when that is unlimited. Gives the size that it replaced, or 0.
static size_t set_default_stack(size_t size, bool only_raise) {
    size_t replaced = 0;
#if defined(__linux__) && !defined(__ANDROID__)
    pthread_attr_t attributes;
    if (pthread_getattr_default_np(&attributes))
        return 0;
    pthread_attr_getstacksize(&attributes, &replaced);
    if ((only_raise && replaced >= size) || pthread_attr_setstacksize(&attributes, size) ||
        pthread_setattr_default_np(&attributes))
        replaced = 0;
    pthread_attr_destroy(&attributes);
#else
    (void)size, (void)only_raise;
#endif
    return replaced;
}

// A driver is never unloaded, and may call back into this library or hold its signal handler.
static void stay_loaded(void) {
    static bool done;
    Dl_info library;
    if (!done && dladdr(&start_mutex, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    done = true;
}

static void copy_settings(Arena *arena, void *state) {
    Settings *settings = state;
    settings->locale = arena_string(arena, setlocale(LC_ALL, NULL));
    for (char **variable = environ; settings->starting && variable && *variable; variable++)
        PUSH(arena, settings->variables, arena_string(arena, *variable));
}

static void discard(Settings *settings) {
    if (settings->starting)
        pthread_mutex_unlock(&start_mutex);
    arena_free(&settings->arena);
    free(settings);
}

Settings *settings_save(bool starting) {
    Settings *settings = calloc(1, sizeof *settings);
    if (!settings)
        return NULL;
    settings->starting = starting;
    if (starting)
        pthread_mutex_lock(&start_mutex);
    if (arena_try(&settings->arena, copy_settings, settings)) {
        discard(settings);
        return NULL;
    }
    handlers_save(&settings->handlers);
    if (starting) {
        stay_loaded();
        settings->default_stack = set_default_stack(THREAD_STACK, true);
    }
    return settings;
}

static bool has_variable(char *const *variables, size_t count, const char *variable) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(variables[i], variable) == 0)
            return true;
    return false;
}

static char *name_of(Arena *arena, const char *variable) {
    return arena_copy(arena, variable, strcspn(variable, "="));
}

static void restore_environment(Arena *arena, void *state) {
    const Settings *settings = state;
    char *const *before = settings->variables.items;
    LIST(char *) now = {0};
    for (char **variable = environ; variable && *variable; variable++)
        PUSH(arena, now, arena_string(arena, *variable));
    for (uint32_t i = 0; i < now.count; i++)
        if (!has_variable(before, settings->variables.count, now.items[i]))
            unsetenv(name_of(arena, now.items[i]));
    for (uint32_t i = 0; i < settings->variables.count; i++)
        if (!has_variable(now.items, now.count, before[i]) && strchr(before[i], '='))
            setenv(name_of(arena, before[i]), strchr(before[i], '=') + 1, true);
}

// While LLVM has the signals, it swallows some, and answers others by deleting the files that it is
// compiling. It takes them all at once, so a look at two of them is enough.
void settings_watch_signals(Settings *settings) {
    static const int samples[] = {SIGINT, SIGUSR1};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct sigaction now;
        if (!sigaction(samples[i], NULL, &now) &&
            now.sa_handler != settings->handlers.actions[samples[i]].sa_handler)
            handlers_restore(&settings->handlers);
    }
}

void settings_restore(Settings *settings) {
    handlers_restore(&settings->handlers);
    // A compile is long, so any other change in that time is more likely the program's own.
    const char *locale = setlocale(LC_ALL, NULL);
    if (strcmp(locale, settings->locale) != 0 && (settings->starting || strcmp(locale, "C") == 0))
        setlocale(LC_ALL, settings->locale);
    if (settings->starting)
        arena_try(&settings->arena, restore_environment, settings);
    if (settings->default_stack)
        set_default_stack(settings->default_stack, false);
    discard(settings);
}
