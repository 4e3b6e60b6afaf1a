// What OpenCL C and CUDA C++ share, with no driver.
#include "device/harness.h"
#include "lang/native/native.h"
#include "spirv/layout.h"

#include <stdio.h>
#include <string.h>

typedef struct Job {
    const char *text, *macro, *log;
    Bytes description;
    const char *result;
} Job;

static shoal_status run(void (*work)(Arena *arena, void *state), Job *job) {
    Arena arena = {0};
    shoal_status status = arena_try(&arena, work, job);
    if (!status && job->result) {
        size_t size = strlen(job->result) + 1;
        job->result = memcpy(test_array(size, 1), job->result, size);
    }
    arena_free(&arena);
    return status;
}

static void expand(Arena *arena, void *state) {
    Job *job = state;
    Source source = {job->log ? "dir\\k.cl" : test_path("k.cl"), job->text, strlen(job->text),
                     &job->macro, job->macro != NULL};
    job->result = native_expand(arena, &source, SHOAL_LANGUAGE_OPENCL, "").data;
    if (job->log)
        native_fail(arena, source.name, job->result, job->log);
}

static int count_in_expansion(const char *text, const char *word) {
    Job job = {text};
    assert_ok(run(expand, &job));
    int count = 0;
    for (const char *at = job.result; (at = strstr(at, word)); at++)
        count++;
    return count;
}

static void write_text(const char *name, const char *text) {
    test_file(name, text, strlen(text));
}

TEST(only_real_directives_include) {
    write_text("a.h", "BODY");
    assert_int_equal(
        count_in_expansion("/*\n#include \"a.h\"\n*/ // \\\n#include \"a.h\"\n"
                           "#define X \\\n #include \"a.h\"\n"
                           "char *s = \"/*\\\" #include <a.h>\";\n#\ninclude \"a.h\"\n",
                           "BODY"),
        0);
    assert_int_equal(
        count_in_expansion("#if 0\nit's prose\n#endif\n"
                           " # /**/ include/**/\"a.h\" /* two\nlines */\n#include <a.h>",
                           "BODY"),
        2);
    assert_int_equal(count_in_expansion("#include NAME\n", "#error"), 1);
}

TEST(a_guarded_file_is_written_in_wherever_it_may_be_needed) {
    write_text("a.h", "// a\n#ifndef A\n#define A\n#include \"b.h\"\nBODY\n#endif\n");
    write_text("b.h", "#pragma once\n#include \"a.h\"\n");
    write_text("default.h", "#ifndef D\n#define D\n#endif\nBODY\n");
    assert_int_equal(
        count_in_expansion("#include \"a.h\"\n#if X\n#include \"./a.h\"\n#endif\n", "BODY"), 1);
    assert_int_equal(count_in_expansion("#if X\n#include \"a.h\"\n#else\n#include \"a.h\"\n#endif\n"
                                        "#include \"b.h\"\n#include \"a.h\"\n",
                                        "BODY"),
                     3);
    assert_int_equal(count_in_expansion("#include \"default.h\"\n#include \"default.h\"\n", "BODY"),
                     2);
}

TEST(includes_cannot_grow_without_bound) {
    enum { LEVELS = 40 };
    for (int i = 0; i < LEVELS; i++) {
        char name[16], text[128];
        snprintf(name, sizeof name, "%d.h", i);
        snprintf(text, sizeof text, "#pragma once\n#include \"%d.h\"\n#include \"%d.h\"\nBODY\n",
                 i + 1, i + 1);
        write_text(name, text);
    }
    assert_int_equal(count_in_expansion("#include \"0.h\"\n", "BODY"), LEVELS);
    write_text("self.h", "#include \"self.h\"\n");
    assert_int_equal(count_in_expansion("#include \"self.h\"\n", "#error"), 1);
    write_text("self.h", "#include \"self.h\"\n#include \"self.h\"\n");
    assert_fails(run(expand, &(Job){"#include \"self.h\"\n"}), SHOAL_ERROR_LIMIT, "guards");
}

TEST(a_macro_stays_one_definition) {
    Job job = {"", "F(x)=x == \"a\""};
    assert_ok(run(expand, &job));
    assert_non_null(strstr(job.result, "#define F(x) x == \"a\"\n"));
    const char *const bad[] = {"", "=1", "A=1\nkernel", "A=1\r", "A=1\\", "A=/*"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_fails(run(expand, &(Job){"", bad[i]}), SHOAL_ERROR_USAGE, "NAME=VALUE");
}

TEST(each_compilers_log_gives_the_same_report) {
    const char *const logs[] = {
        "dir/k.cl:1:1: warning: w\ndir/k.cl:4:3: error: bad\n  x;\n  ^\ndir/k.cl:1:1: note: n\n",
        "<kernel>:7:3: error: bad\n  x;\n  ^\n",
        "error: dir/k.cl:4:3 <Spelling=dir/k.cl:1:9>: bad\nDevice failed to build the program\n",
        "dir/k.cl(4): error: bad\n    x;\n    ^\n\n1 error detected\n"};
    const char *text = "#if 0\n#include \"absent.h\"\n#endif\n  x;\n";
    for (size_t i = 0; i < sizeof logs / sizeof *logs; i++) {
        assert_int_equal(run(expand, &(Job){text, .log = logs[i]}), SHOAL_ERROR_COMPILE);
        assert_string_equal(shoal_error(), "dir/k.cl:4:3: error: bad\n  x;\n  ^");
    }
    assert_fails(run(expand, &(Job){text, .log = "ptxas: too much\n"}), SHOAL_ERROR_COMPILE,
                 "cannot build it: ptxas: too much");
}

static void describe(Arena *arena, void *state) {
    shoal_member members[] = {{"v", 0, layout_vector(arena, SHOAL_TYPE_F32, 3)},
                              {"o", 16, layout_opaque(arena, "O", 2)}};
    NativeKernel kernel = {"k", "_Z1k", {8, 1, 1}};
    PUSH(arena, kernel.params,
         native_pointer(arena, "p", layout_struct(arena, "S", members, 2), 32, false));
    Bytes bytes = native_describe(arena, &(NativeKernels){&kernel, 1});
    ((Job *)state)->description =
        (Bytes){memcpy(test_array(bytes.size, 1), bytes.data, bytes.size), bytes.size};
}

static void read_back(Arena *arena, void *state) {
    Job *job = state;
    const char *symbol;
    const Signature *signature = native_signature(arena, job->description, NULL, false, &symbol);
    const shoal_layout *layout = signature->params[0].info.layout;
    job->result = arena_format(arena, "%s %u %d %s %d %s", symbol, signature->info.local_size[0],
                               signature->params[0].info.maybe_written, layout->name,
                               (int)layout->stride, layout->element->members[0].layout->name);
}

TEST(a_description_reads_back_and_a_short_one_is_refused) {
    Job job = {0};
    assert_ok(run(describe, &job));
    assert_ok(run(read_back, &job));
    assert_string_equal(job.result, "_Z1k 8 1 array<S> 32 vec3<f32>");
    while (--job.description.size)
        assert_fails(run(read_back, &job), SHOAL_ERROR_FILE, "damaged");
}

SUITE(CASE(only_real_directives_include),
      CASE(a_guarded_file_is_written_in_wherever_it_may_be_needed),
      CASE(includes_cannot_grow_without_bound), CASE(a_macro_stays_one_definition),
      CASE(each_compilers_log_gives_the_same_report),
      CASE(a_description_reads_back_and_a_short_one_is_refused))
