// wgsl_corpus FOLDER...: makes kernels of every .wgsl file under the folders, which are taken to
// hold valid programs, validates the SPIR-V, and prints each failure and the counts.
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
static unsigned foreign, cannot_run;

static bool mentions_any(const char *text, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strstr(text, words[i]))
            return true;
    return false;
}

// What `shoal compile` and `shoal check` do with one entry point.
static const char *entry_problem(Arena *arena, shoal_kernel *kernel, bool *runs) {
    Bytes words;
    const char *notes;
    if (shoal_kernel_get_code(kernel, SHOAL_LANGUAGE_SPIRV, &words.data, &words.size) ||
        shoal_kernel_explain(kernel, &notes))
        return arena_string(arena, shoal_error());
    *runs &= !strstr(notes, "cannot run");
    return spirv_problem(arena, words);
}

static const char *find_problem(Arena *arena, const char *path, bool *runs) {
    shoal_kernel_options options = {.first_entry = true};
    shoal_kernel *first, *kernel;
    if (shoal_kernel_from_file(path, &options, &first))
        return strstr(shoal_error(), "has no compute entry point") ? NULL : shoal_error();
    const shoal_kernel_info *info = shoal_kernel_get_info(first);
    const char *problem = entry_problem(arena, first, runs);
    for (uint32_t i = 1; !problem && i < info->entry_count; i++) {
        options.entry = info->entries[i];
        problem = shoal_kernel_from_file(path, &options, &kernel)
                      ? arena_string(arena, shoal_error())
                      : entry_problem(arena, kernel, runs);
        shoal_kernel_destroy(kernel);
    }
    shoal_kernel_destroy(first);
    return problem;
}

static void try_file(Arena *arena, void *path) {
    Bytes text = file_read(arena, path, SOURCE_LIMIT);
    if (mentions_any(text.data, foreign_words, COUNT_OF(foreign_words))) {
        foreign++;
        return;
    }
    bool runs = true;
    const char *problem = find_problem(arena, path, &runs);
    cannot_run += !problem && !runs;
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
    printf("of those, a launch would refuse: %u\n", cannot_run);
    printf("with none: %u of %u are accepted\n", other.passed, other.files);
    printf("left out for extensions that the specification lacks: %u\n", foreign);
    return compute.passed < compute.files || other.passed < other.files;
}
