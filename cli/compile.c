#include "commands.h"

#include "files.h"

#include <string.h>

void command_compile(const Options *options) {
    bool saving = options->emit == SHOAL_LANGUAGE_AUTO;
    if (saving && !strcmp(options->output, "-"))
        fail_usage("--emit saved needs a file, not standard output");
    refuse_same_file(options->output, options->file);
    Output *output = output_plan(options->output);
    shoal_kernel *kernel;
    check(shoal_kernel_from_file(options->file, &options->kernel, &kernel));
    if (saving) {
        check(shoal_kernel_save(kernel, options->output));
    } else {
        const void *code;
        size_t size;
        check(shoal_kernel_get_code(kernel, options->emit, &code, &size));
        output_open(output);
        output_write(output, code, size);
        output_close(output);
        outputs_commit();
    }
    shoal_kernel_destroy(kernel);
}
