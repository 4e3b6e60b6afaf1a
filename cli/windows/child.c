// A child is this program again. It inherits the handle of the shared memory, and finds its number
// in the environment.
#include "system.h"

#include "os/windows/wide.h"

#include <stdlib.h>

#define VARIABLE "SHOAL_CHILD_MEMORY"

static _Noreturn void fail_to_start(void) {
    fail("cannot start a process: Windows error %lu", GetLastError());
}

void *child_prepare(void (*task)(void *shared), size_t size) {
    const char *inherited = getenv(VARIABLE);
    SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, NULL, TRUE};
    HANDLE memory = inherited ? (HANDLE)strtoull(inherited, NULL, 10)
                              : CreateFileMappingW(INVALID_HANDLE_VALUE, &inheritable,
                                                   PAGE_READWRITE, 0, (DWORD)size, NULL);
    void *shared = MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, size);
    if (!shared)
        fail_to_start();
    if (inherited) {
        SetErrorMode(SEM_NOGPFAULTERRORBOX); // a dialog would hold up the parent
        task(shared);
        exit(0);
    }
    set_variable(VARIABLE, format("%llu", (unsigned long long)memory));
    return shared;
}

ChildEnding child_run(void) {
    WidePath program;
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                            .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    if (!GetModuleFileNameW(NULL, program.units, WIDE_PATH) ||
        !CreateProcessW(program.units, GetCommandLineW(), NULL, NULL, TRUE, 0, NULL, NULL, &startup,
                        &child))
        fail_to_start();
    DWORD status = 0;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    if (status == WAIT_TIMEOUT)
        return (ChildEnding){.timed_out = true};
    // A process that crashes has the exception's code as its status.
    if (status & ERROR_SEVERITY_WARNING)
        return (ChildEnding){.crash = format("exception 0x%lX", status)};
    return (ChildEnding){.status = (int)status};
}

static void CALLBACK time_out(void *unused, BOOLEAN fired) {
    (void)unused, (void)fired;
    TerminateProcess(GetCurrentProcess(), WAIT_TIMEOUT);
}

void child_set_time_limit(unsigned seconds) {
    static HANDLE timer;
    if (timer)
        DeleteTimerQueueTimer(NULL, timer, NULL);
    CreateTimerQueueTimer(&timer, NULL, time_out, NULL, seconds * 1000, 0, WT_EXECUTEONLYONCE);
}
