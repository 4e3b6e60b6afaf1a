#include "os/exit.h"

// No thread or driver can be at work in the program as it ends, and an exit handler could not wait
// for the browser anyway.
void exit_register(void (*handler)(void)) {
    (void)handler;
}
