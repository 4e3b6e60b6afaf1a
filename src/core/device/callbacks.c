// The calls that Shoal makes to its user: the log, and the question of whether to stop waiting.
#include "core/device/context.h"

#include <stdio.h>

void context_log_text(shoal_context *context, shoal_log_level level, const char *message) {
    mutex_lock(&context->callback_lock);
    if (context->log)
        context->log(context->log_user, level, message);
    mutex_unlock(&context->callback_lock);
}

void context_log(shoal_context *context, shoal_log_level level, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    context_log_text(context, level, message);
}

static _Thread_local const atomic_bool *followed;
static _Thread_local unsigned asking;

void context_follow(const atomic_bool *stop) {
    followed = stop;
}

bool context_is_asking(void) {
    return asking != 0;
}

bool context_interrupted(shoal_context *context, uint64_t now) {
    enum { INTERVAL = 40000000 };
    static _Thread_local uint64_t last_asked;
    if (followed)
        return *followed;
    if (now - last_asked < INTERVAL)
        return false;
    last_asked = now;
    mutex_lock(&context->callback_lock);
    bool (*interrupted)(void *user) = context->interrupted;
    void *user = context->interrupt_user;
    mutex_unlock(&context->callback_lock);
    asking++;
    bool stop = interrupted && interrupted(user);
    asking--;
    return stop;
}
