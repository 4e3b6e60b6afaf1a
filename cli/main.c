#include "commands.h"

#include "progress.h"
#include "system.h"

#include <errno.h>
#include <string.h>

// Objects may outlive a failure, so the context lasts until the process ends.
static shoal_context *context;

// Standard output is kept for results.
static void show_message(void *user, shoal_log_level level, const char *message) {
    (void)user;
    if (level == SHOAL_LOG_WARNING)
        fprintf(stderr, "shoal: warning: %s\n", message);
    if (level == SHOAL_LOG_PRINT) {
        progress_end();
        fprintf(stderr, "%s\n", message);
    }
}

int main(int count, char **words) {
    static void (*const commands[])(const Options *) = {command_devices, command_check,
                                                        command_compile, command_run, command_map};
    system_start();
    Options options = options_parse(count, words);
    check(shoal_context_create(&options.context, &context));
    check(shoal_set_log(context, show_message, NULL));
    options.kernel.context = context;
    commands[options.command](&options);
    progress_end();
    if (fflush(stdout) || ferror(stdout))
        fail("cannot write standard output: %s", strerror(errno));
    return 0;
}
