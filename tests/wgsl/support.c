#include "wgsl/support.h"

// In C this header defines a global, which the library already has.
#define kDefaultMaxIdBound wgsl_support_id_bound
#include <spirv-tools/libspirv.h>

typedef struct Request {
    Source source;
    Bytes text;
    const WgslPipeline *pipeline;
    Compiled result;
} Request;

static void compile(Arena *arena, void *state) {
    Request *request = state;
    source_set_text(arena, &request->source, request->text);
    request->result.module = wgsl_compile(arena, &request->source, request->pipeline);
    request->result.words = module_write(request->result.module);
}

Compiled compile_wgsl(Arena *arena, const char *name, Bytes text, const WgslPipeline *pipeline) {
    Request request = {{name}, text, pipeline};
    request.result.status = arena_try(arena, compile, &request);
    return request.result;
}

const char *spirv_problem(Arena *arena, Bytes words) {
    spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_1);
    spv_diagnostic diagnostic = NULL;
    spv_result_t result = spvValidateBinary(context, words.data, words.size / 4, &diagnostic);
    const char *problem = result ? arena_string(arena, diagnostic ? diagnostic->error : "?") : NULL;
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);
    return problem;
}
