#include "commands.h"

#include "files.h"
#include "input.h"

#include <string.h>

static size_t get_code(const Options *options, shoal_kernel *kernel, const void **code) {
    size_t size = 0;
    if (options->emit_ir) {
        const char *text;
        check(shoal_kernel_get_ir(kernel, options->optimized, &text));
        *code = text;
        size = strlen(text);
    } else if (options->optimized) {
        check(shoal_kernel_get_optimized_code(kernel, options->emit, code, &size));
    } else {
        check(shoal_kernel_get_code(kernel, options->emit, code, &size));
    }
    return size;
}

void command_compile(const Options *options) {
    bool saving = options->emit == SHOAL_LANGUAGE_AUTO && !options->emit_ir;
    if (options->optimized && options->context.unoptimized)
        fail_usage("--optimized and --no-optimize contradict each other; give one");
    if (options->optimized && saving)
        fail_usage("--optimized does not suit --emit saved, which is optimised when it runs");
    if (saving && !strcmp(options->output, "-"))
        fail_usage("--emit saved needs a file, not standard output");
    refuse_same_file(options->output, options->file);
    Output *output = output_plan(options->output);
    shoal_kernel *kernel = input_kernel(options);
    if (saving) {
        check(shoal_kernel_save(kernel, options->output));
    } else {
        const void *code;
        size_t size = get_code(options, kernel, &code);
        output_open(output);
        output_write(output, code, size);
        output_close(output);
        outputs_commit();
    }
    shoal_kernel_destroy(kernel);
}
