// wgsl_corpus FOLDER...: compiles every .wgsl file under the folders, which are taken to hold valid
// programs, validates the SPIR-V, and prints each failure and the counts.
#include "wgsl/support.h"

#include "os/os.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

// Generated output, and cases that were once bugs.
static const char *const skipped_paths[] = {".expected.", "/bug/", "fuzz", "crash"};
// Words of extensions that the specification lacks.
static const char *const foreign_words[] = {
    "chromium_",     "texel_buffer",           "atomic_vec2u_min_max",
    "binding_array", "acceleration_structure", " print("};

typedef struct Tally {
    unsigned files, passed;
} Tally;

static Tally compute, other;
static unsigned foreign;

static bool mentions_any(const char *text, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strstr(text, words[i]))
            return true;
    return false;
}

// Also compiles each entry point as a pipeline, where the overrides have defaults.
static const char *find_problem(Arena *arena, const char *path, Bytes text) {
    Compiled whole = compile_wgsl(arena, path, text, NULL);
    if (whole.status)
        return shoal_error();
    const char *problem = whole.module->entries.count ? spirv_problem(arena, whole.words) : NULL;
    bool has_overrides = strstr(text.data, "override");
    for (uint32_t i = 0; has_overrides && !problem && i < whole.module->entries.count; i++) {
        Compiled one =
            compile_wgsl(arena, path, text, &(WgslPipeline){whole.module->entries.items[i]->name});
        if (one.status != SHOAL_ERROR_ARGUMENT)
            problem = one.status ? shoal_error() : spirv_problem(arena, one.words);
    }
    return problem;
}

static void try_file(Arena *arena, void *path) {
    Bytes text = file_read(arena, path, SOURCE_LIMIT);
    if (mentions_any(text.data, foreign_words, COUNT_OF(foreign_words))) {
        foreign++;
        return;
    }
    const char *problem = find_problem(arena, path, text);
    Tally *tally = strstr(text.data, "@compute") ? &compute : &other;
    tally->files++;
    tally->passed += !problem;
    if (problem)
        printf("FAILED %s: %s\n", (const char *)path, problem);
}

static int visit(const char *path, const struct stat *info, int kind) {
    (void)info;
    const char *extension = strrchr(path, '.');
    if (kind != FTW_F || !extension || strcmp(extension, ".wgsl") != 0 ||
        mentions_any(path, skipped_paths, COUNT_OF(skipped_paths)))
        return 0;
    Arena arena = {0};
    shoal_status status = arena_try(&arena, try_file, (void *)path);
    arena_free(&arena);
    return (int)status;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (ftw(argv[i], visit, 16)) {
            fprintf(stderr, "cannot read all of %s\n", argv[i]);
            return 2;
        }
    }
    printf("with a compute shader: %u of %u compile to valid SPIR-V\n", compute.passed,
           compute.files);
    printf("with none: %u of %u are accepted\n", other.passed, other.files);
    printf("left out for extensions that the specification lacks: %u\n", foreign);
    return compute.passed < compute.files || other.passed < other.files;
}
