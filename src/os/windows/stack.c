#include "os/stack.h"

#include "os/windows/system.h"

#include <process.h>

static unsigned __stdcall enter(void *argument) {
    const Thread *thread = argument;
    thread->run(thread->state);
    return 0;
}

shoal_status run_on_stack(size_t size, void (*run)(void *), void *state) {
    Thread thread = {.run = run, .state = state};
    thread.native = (void *)_beginthreadex(NULL, (unsigned)size, enter, &thread,
                                           STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread.native)
        return FAIL(SHOAL_ERROR_OUT_OF_MEMORY, "the system refused to start a thread");
    thread_join(&thread);
    return SHOAL_OK;
}
