#include "os/stack.h"

#include "os/os.h"

static void *enter(void *argument) {
    const Thread *thread = argument;
    thread->run(thread->state);
    return NULL;
}

shoal_status run_on_stack(size_t size, void (*run)(void *), void *state) {
    Thread thread = {.run = run, .state = state};
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return FAIL_NO_MEMORY();
    bool failed = pthread_attr_setstacksize(&attributes, round_up(size, MIB(1))) ||
                  pthread_create(&thread.native, &attributes, enter, &thread);
    pthread_attr_destroy(&attributes);
    if (failed)
        return FAIL(SHOAL_ERROR_OUT_OF_MEMORY, "the system refused to start a thread");
    thread_join(&thread);
    return SHOAL_OK;
}
