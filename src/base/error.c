#include "base/error.h"

#include <stdio.h>
#include <string.h>

// Fixed, so that running out of memory can be reported too.
static _Thread_local char message[8192];

void error_set_list(const char *format, va_list arguments) {
    char formatted[sizeof message];
    formatted[0] = 0;
    vsnprintf(formatted, sizeof formatted, format, arguments);
    memcpy(message, formatted, strlen(formatted) + 1);
}

void error_set(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(format, arguments);
    va_end(arguments);
}

const char *shoal_error(void) {
    return message;
}

const char *shoal_status_name(shoal_status status) {
    static const char *const names[] = {
        [SHOAL_OK] = "ok",
        [SHOAL_ERROR_USAGE] = "usage",
        [SHOAL_ERROR_COMPILE] = "compile",
        [SHOAL_ERROR_ARGUMENT] = "argument",
        [SHOAL_ERROR_UNSUPPORTED] = "unsupported",
        [SHOAL_ERROR_NO_DEVICE] = "no device",
        [SHOAL_ERROR_LIMIT] = "limit",
        [SHOAL_ERROR_OUT_OF_MEMORY] = "out of memory",
        [SHOAL_ERROR_FAULT] = "fault",
        [SHOAL_ERROR_DEVICE_LOST] = "device lost",
        [SHOAL_ERROR_DRIVER] = "driver",
        [SHOAL_ERROR_TIMEOUT] = "timeout",
        [SHOAL_ERROR_FILE] = "file",
    };
    return (size_t)status < COUNT_OF(names) ? names[status] : "unknown";
}
