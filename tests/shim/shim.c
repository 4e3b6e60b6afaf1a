#include "shim/shim.h"

#include <stdlib.h>
#include <string.h>

Shim shim;

// For a program that knows nothing of the shim, and finds it on its library path.
__attribute__((constructor)) static void read_environment(void) {
    shim.hidden = getenv("SHIM_HIDDEN");
}

bool shim_hides(const char *name) {
    const char *found = shim.hidden ? strstr(shim.hidden, name) : NULL;
    return found && found[strlen(name)] == ' ';
}

bool shim_fails(int function, const char *name) {
    int call = ++shim.calls[function];
    if (call == 1)
        shim.names[function] = name;
    if (function != shim.failing_function || call != shim.failing_call)
        return false;
    shim.failed = true;
    return true;
}

int shim_calls(const char *name) {
    for (int i = 0; i < SHIM_MAX_FUNCTIONS; i++) {
        if (shim.names[i] && !strcmp(shim.names[i], name))
            return shim.calls[i];
    }
    return 0;
}
