#include "lang/detect.h"

#include "lang/scan.h"

#include <string.h>

bool is_spirv(Bytes bytes) {
    return bytes.size >= 4 && (memcmp(bytes.data, "\x03\x02\x23\x07", 4) == 0 ||
                               memcmp(bytes.data, "\x07\x23\x02\x03", 4) == 0);
}

shoal_language language_of_name(const char *name) {
    static const char *const extensions[] = {
        [SHOAL_LANGUAGE_WGSL] = "wgsl",        [SHOAL_LANGUAGE_GLSL] = "comp",
        [SHOAL_LANGUAGE_GLSL_VERTEX] = "vert", [SHOAL_LANGUAGE_OPENCL] = "cl",
        [SHOAL_LANGUAGE_CUDA] = "cu",          [SHOAL_LANGUAGE_SPIRV] = "spv",
    };
    const char *dot = strrchr(name, '.');
    char lower[6] = "";
    for (size_t i = 0; dot && dot[i + 1] && i + 1 < sizeof lower; i++)
        lower[i] = (char)(dot[i + 1] | ('a' - 'A'));
    for (size_t language = 1; language < COUNT_OF(extensions); language++)
        if (strcmp(lower, extensions[language]) == 0)
            return language;
    return SHOAL_LANGUAGE_AUTO;
}

enum {
    WGSL = 1,
    GLSL = 2,
    OPENCL = 4,
    CUDA = 8,
    COMPUTE = 16, // or else GLSL is a vertex shader, if it has
    VERTEX = 32,
    MAIN = 64,
    FN = 128
};

// Words, after the word or mark that must come before them.
static const struct {
    const char *before, *word;
    unsigned sign;
} signs[] = {
    {"@", "compute", WGSL},
    {"@", "workgroup_size", WGSL},
    {NULL, "fn", FN},
    {"#", "version", GLSL},
    {"void", "main", MAIN},
    {NULL, "local_size_x", COMPUTE},
    {NULL, "local_size_y", COMPUTE},
    {NULL, "local_size_z", COMPUTE},
    {NULL, "local_size_x_id", COMPUTE},
    {NULL, "gl_GlobalInvocationID", COMPUTE},
    {NULL, "gl_WorkGroupID", COMPUTE},
    {NULL, "gl_VertexID", VERTEX},
    {NULL, "gl_VertexIndex", VERTEX},
    {NULL, "gl_Position", VERTEX},
    {NULL, "attribute", VERTEX},
    {NULL, "varying", VERTEX},
    {NULL, "__kernel", OPENCL},
    {"kernel", "void", OPENCL},
    {"kernel", "__attribute__", OPENCL},
    {NULL, "__global__", CUDA},
};

static unsigned find_signs(const char *text) {
    unsigned found = 0;
    int depth = 0;
    for (Token before = {""}, token = first_plain_token(text); token.size;
         before = token, token = next_token(token)) {
        depth += token_is(token, "(") + token_is(token, "{") - token_is(token, ")") -
                 token_is(token, "}");
        if (!depth && token_is(token, "out"))
            found |= VERTEX;
        for (size_t i = 0; token.word && i < COUNT_OF(signs); i++)
            if (token_is(token, signs[i].word) &&
                (!signs[i].before || token_is(before, signs[i].before)))
                found |= signs[i].sign;
    }
    return found;
}

shoal_language language_of_text(Arena *arena, const Source *source) {
    unsigned found = find_signs(source->text), languages = found & (WGSL | GLSL | OPENCL | CUDA);
    if (languages & (WGSL | GLSL))
        languages &= WGSL | GLSL; // their signs cannot be a user's names
    if (!languages)
        languages = found & MAIN ? GLSL : found & FN ? WGSL : 0;
    switch (languages) {
    case WGSL:
        return SHOAL_LANGUAGE_WGSL;
    case GLSL:
        return found & VERTEX && !(found & COMPUTE) ? SHOAL_LANGUAGE_GLSL_VERTEX
                                                    : SHOAL_LANGUAGE_GLSL;
    case OPENCL:
        return SHOAL_LANGUAGE_OPENCL;
    case CUDA:
        return SHOAL_LANGUAGE_CUDA;
    default:
        arena_fail(arena, SHOAL_ERROR_COMPILE,
                   "cannot tell the language of %s, which %s; name the language", source->name,
                   languages & WGSL ? "could be WGSL or GLSL"
                   : languages      ? "could be OpenCL C or CUDA C++"
                                    : "has no @compute (WGSL), #version (GLSL), __kernel (OpenCL "
                                      "C) or __global__ (CUDA C++)");
    }
}
