// Keeps drivers from taking the program's signal handlers.
#include "os/posix/system.h"

#include "os/driver.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#ifdef __linux__
#include <link.h>
#include <sys/prctl.h>
#endif

// Threads inherit their name, so a CPU driver's have this one too.
#define DRIVER_THREAD "shoal-driver"

static struct sigaction drivers_sigfpe, programs_sigfpe;
static atomic_bool has_drivers_sigfpe;

#ifdef __linux__
typedef struct Search {
    uintptr_t address;
    unsigned passed;
} Search;

static int pass_library(struct dl_phdr_info *library, size_t size, void *state) {
    (void)size;
    Search *search = state;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        uintptr_t start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
        if (library->dlpi_phdr[i].p_type == PT_LOAD &&
            search->address - start < library->dlpi_phdr[i].p_memsz)
            return 1;
    }
    search->passed++;
    return 0;
}

// How many libraries were loaded before the one that holds `address`; for NULL, how many there are.
static unsigned libraries_before(const void *address) {
    Search search = {(uintptr_t)address};
    dl_iterate_phdr(pass_library, &search);
    return search.passed;
}

static void mark_driver_thread(void) {
    prctl(PR_SET_NAME, DRIVER_THREAD);
}

static bool is_driver_thread(void) {
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    return strcmp(name, DRIVER_THREAD) == 0;
}
#else
// Elsewhere a driver is known by its library's name alone, and none handles SIGFPE.
static unsigned libraries_before(const void *address) {
    return !address;
}

static void mark_driver_thread(void) {
}

static bool is_driver_thread(void) {
    return false;
}
#endif

static atomic_uint libraries_before_drivers;

// A driver's libraries are the late ones, unless the program happens to link to them itself.
static bool is_drivers(const struct sigaction *action) {
    void *code;
    memcpy(&code, &action->sa_handler, sizeof code);
    Dl_info library, ours;
    if (!dladdr(code, &library) || !dladdr(&drivers_sigfpe, &ours) ||
        library.dli_fbase == ours.dli_fbase)
        return false;
    static const char *const names[] = {"libLLVM", "libpocl", "libcuda.", "libnvidia-"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(library.dli_fname, names[i]))
            return true;
    return libraries_before(code) >= libraries_before_drivers;
}

void handlers_save(Handlers *handlers) {
    mark_driver_thread();
    if (!libraries_before_drivers)
        libraries_before_drivers = libraries_before(NULL);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &handlers->actions[number]);
}

void handlers_restore(Handlers *handlers) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now, *before = &handlers->actions[number];
        if (sigaction(number, NULL, &now) || now.sa_handler == before->sa_handler)
            continue;
        if (!is_drivers(&now)) {
            *before = now;
            continue;
        }
        sigaction(number, before, &now);
        // LLVM's handler, which comes first, takes no details, and only reports a crash.
        if (number == SIGFPE && now.sa_flags & SA_SIGINFO && !has_drivers_sigfpe) {
            drivers_sigfpe = now;
            has_drivers_sigfpe = true;
        }
    }
}

// Does what the system would have done, had the program's own action been in place.
static void route_sigfpe(int number, siginfo_t *details, void *context) {
    if (is_driver_thread() && (details->si_code == FPE_INTDIV || details->si_code == FPE_INTOVF)) {
        drivers_sigfpe.sa_sigaction(number, details, context);
        return;
    }
    struct sigaction action = programs_sigfpe;
    bool is_fault = details->si_code > 0; // which cannot be ignored
    if (action.sa_handler == SIG_IGN && !is_fault)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        programs_sigfpe.sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, details, context);
    else
        action.sa_handler(number);
}

void driver_allow_division_by_zero(void) {
    // Only once: a handler that the program installs later may chain to this one.
    static atomic_bool installed;
    if (!has_drivers_sigfpe || atomic_exchange(&installed, true))
        return;
    sigaction(SIGFPE, NULL, &programs_sigfpe);
    struct sigaction router = programs_sigfpe;
    router.sa_sigaction = route_sigfpe;
    router.sa_flags = (int)((router.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
    sigaction(SIGFPE, &router, NULL);
}
