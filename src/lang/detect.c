#include "lang/detect.h"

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

static bool is_word(Bytes token, const char *word) {
    return token.size == strlen(word) && memcmp(token.data, word, token.size) == 0;
}

static Bytes next_token(const char *at) {
    for (;;) {
        at += strspn(at, " \t\n");
        if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
            break;
        const char *close = at[1] == '/' ? "\n" : "*/", *end = strstr(at + 2, close);
        at = end ? end + strlen(close) : at + strlen(at);
    }
    size_t size = 0;
    while (at[size] == '_' || (unsigned)((at[size] | ('a' - 'A')) - 'a') < 26 ||
           (unsigned)(at[size] - '0') < 10)
        size++;
    return (Bytes){at, size ? size : *at != 0};
}

static unsigned find_signs(const char *text) {
    unsigned found = 0;
    int depth = 0;
    for (Bytes before = {text, 0}, token;
         (token = next_token((const char *)before.data + before.size)).size; before = token) {
        depth +=
            is_word(token, "(") + is_word(token, "{") - is_word(token, ")") - is_word(token, "}");
        if (!depth && is_word(token, "out"))
            found |= VERTEX;
        for (size_t i = 0; token.size > 1 && i < COUNT_OF(signs); i++)
            if (is_word(token, signs[i].word) &&
                (!signs[i].before || is_word(before, signs[i].before)))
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
