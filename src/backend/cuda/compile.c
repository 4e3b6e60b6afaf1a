// Runs NVRTC.
#include "backend/cuda/internal.h"

#include "backend/ptx/repair.h"

#include <string.h>

// These are the very types that the toolkit's cuda/std/cstdint declares, so a kernel may use both.
#define INTEGERS \
    "#pragma once\n" \
    "typedef signed char int8_t; typedef unsigned char uint8_t;\n" \
    "typedef short int16_t; typedef unsigned short uint16_t;\n" \
    "typedef int int32_t; typedef unsigned uint32_t;\n" \
    "typedef long long int64_t, intptr_t; typedef unsigned long long uint64_t, uintptr_t;\n" \
    "#define INT32_MAX 2147483647\n#define INT32_MIN (-INT32_MAX - 1)\n" \
    "#define UINT32_MAX 4294967295u\n#define INT64_MAX 9223372036854775807ll\n" \
    "#define UINT64_MAX 18446744073709551615ull\n"
#define LIMITS \
    "#define INT_MAX 2147483647\n#define INT_MIN (-INT_MAX - 1)\n#define UINT_MAX 4294967295u\n"
#define FLOATS \
    "#define FLT_MAX 0x1.fffffep127f\n#define FLT_MIN 0x1p-126f\n#define FLT_EPSILON 0x1p-23f\n" \
    "#define DBL_MAX 0x1.fffffffffffffp1023\n#define DBL_MIN 0x1p-1022\n" \
    "#define DBL_EPSILON 0x1p-52\n"
#define MATH \
    "#define M_PI 3.14159265358979323846\n#define M_E 2.7182818284590452354\n" \
    "#define INFINITY __int_as_float(0x7f800000)\n#define NAN __int_as_float(0x7fc00000)\n"

// NVRTC has no C library, and has CUDA's own functions built in. These stand in for the headers
// that kernels written for nvcc most often include.
static const struct {
    const char *name, *text;
} headers[] = {
    {"stdint.h", INTEGERS},
    {"cstdint", "#include <stdint.h>\n"},
    {"limits.h", LIMITS},
    {"climits", LIMITS},
    {"float.h", FLOATS},
    {"cfloat", FLOATS},
    {"math.h", MATH},
    {"cmath", MATH},
    {"assert.h", ""},
    {"cassert", ""},
    {"stddef.h", ""},
    {"cstddef", ""},
    {"stdio.h", ""},
    {"cstdio", ""},
    {"stdlib.h", ""},
    {"cstdlib", ""},
    {"cuda.h", ""},
    {"cuda_runtime.h", ""},
    {"device_launch_parameters.h", ""},
};

typedef struct Compilation {
    const NvrtcFunctions *call;
    const Program *program;
    const char *text;
    Words options;
    int architecture;
    bool debug;
    NvrtcProgram handle;
    Bytes code;
} Compilation;

static void check(Arena *arena, CudaResult result) {
    if (result == NVRTC_RESULT_OUT_OF_MEMORY)
        arena_unwind(arena, FAIL_NO_MEMORY());
    if (result)
        arena_fail(arena, SHOAL_ERROR_DRIVER,
                   "NVRTC, the compiler, gave error %u; install it again, or choose another device",
                   result);
}

// A GPU that NVRTC does not know gets PTX for the nearest older one, which the driver finishes.
static const char *architecture_option(Arena *arena, const NvrtcFunctions *call, int wanted,
                                       bool ptx) {
    int count = 0, best = 0;
    check(arena, call->GetNumSupportedArchs(&count));
    int *known = NEW_ARRAY(arena, int, count);
    check(arena, call->GetSupportedArchs(known));
    for (int i = 0; i < count; i++)
        if (known[i] <= wanted)
            best = MAX(best, known[i]);
    if (!best)
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
                   "this NVRTC has dropped GPUs of sm_%d; choose another back end", wanted);
    return arena_format(arena, "-arch=%s_%d", best == wanted && !ptx ? "sm" : "compute", best);
}

static bool has_option(const Words *options, const char *name, const char *long_name) {
    for (uint32_t i = 0; i < options->count; i++)
        if (!strncmp(options->items[i], name, strlen(name)) ||
            !strncmp(options->items[i], long_name, strlen(long_name)))
            return true;
    return false;
}

static void add_native_options(Arena *arena, const Nvrtc *nvrtc, const Program *program,
                               Words *options) {
    native_split_options(arena, program->build_options, options);
    if (program->variant && program->variant->strict && !has_option(options, "-fmad", "--fmad"))
        PUSH(arena, *options, "-fmad=false");
    if (program->variant && program->variant->fast &&
        !has_option(options, "-use_fast_math", "--use_fast_math"))
        PUSH(arena, *options, "-use_fast_math");
    PUSH(arena, *options, "-default-device");
    // The user's own includes are in the text already, so what is left is the toolkit's.
    const char *const places[] = {"../include", "../../include", "../../cuda_runtime/include"};
    for (size_t i = 0; *nvrtc->folder && i < COUNT_OF(places); i++) {
        if (file_exists(arena_format(arena, "%s/%s/cuda_fp16.h", nvrtc->folder, places[i]))) {
            PUSH(arena, *options, arena_format(arena, "-I%s/%s", nvrtc->folder, places[i]));
            PUSH(arena, *options, arena_format(arena, "-I%s/%s/cccl", nvrtc->folder, places[i]));
        }
    }
}

static Bytes fetch(Arena *arena, NvrtcProgram handle,
                   CudaResult (*get_size)(NvrtcProgram, size_t *),
                   CudaResult (*get)(NvrtcProgram, char *)) {
    size_t size = 0;
    check(arena, get_size(handle, &size));
    char *data = arena_alloc(arena, size + 1, 1);
    if (size)
        check(arena, get(handle, data));
    return (Bytes){data, size};
}

static void compile(Arena *arena, void *state) {
    Compilation *job = state;
    const NvrtcFunctions *call = job->call;
    const char *names[COUNT_OF(headers)], *texts[COUNT_OF(headers)];
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        names[i] = headers[i].name;
        texts[i] = headers[i].text;
    }
    check(arena, call->CreateProgram(&job->handle, job->text, "generated.cu", COUNT_OF(headers),
                                     texts, names));
    CudaResult result =
        call->CompileProgram(job->handle, (int)job->options.count, job->options.items);
    if (result == NVRTC_RESULT_INVALID_OPTION || result == NVRTC_RESULT_COMPILATION) {
        const char *log =
            fetch(arena, job->handle, call->GetProgramLogSize, call->GetProgramLog).data;
        if (result == NVRTC_RESULT_COMPILATION)
            native_fail(arena, job->program->name, job->text, log);
        arena_fail(arena, SHOAL_ERROR_USAGE, "correct the build options: %.*s",
                   (int)strcspn(log, "\n"), log);
    }
    check(arena, result);
    Bytes ptx = fetch(arena, job->handle, call->GetPTXSize, call->GetPTX);
    if (!job->debug)
        job->code = ptx_repair(arena, ptx.data, job->architecture / 10, job->program->source.data);
    if (!job->debug && !job->code.size)
        job->code = fetch(arena, job->handle, call->GetCUBINSize, call->GetCUBIN);
    if (!job->code.size)
        job->code = ptx;
}

Bytes cuda_compile(Arena *arena, Nvrtc *nvrtc, int architecture, const Program *program,
                   const char *text, bool debug) {
    nvrtc_load(arena, nvrtc);
    Compilation job = {&nvrtc->call, program, text, .architecture = architecture, .debug = debug};
    if (program->source.data)
        add_native_options(arena, nvrtc, program, &job.options);
    if (!has_option(&job.options, "-arch", "--gpu-architecture"))
        PUSH(arena, job.options, architecture_option(arena, job.call, architecture, debug));
    if (debug && !has_option(&job.options, "-G", "--device-debug"))
        PUSH(arena, job.options, "-G");
    PUSH(arena, job.options, "-w");
    // NVRTC's own cache can answer with code that was built under other options, and Shoal has one.
    if (nvrtc->major >= 13)
        PUSH(arena, job.options, "-no-cache");
    shoal_status status = arena_try(arena, compile, &job);
    if (job.handle)
        job.call->DestroyProgram(&job.handle);
    arena_check(arena, status);
    return job.code;
}
