// GLSL's macros and conditionals. No device is opened.
#include "device/harness.h"

#include <stdio.h>
#include <string.h>

enum { ROOM = 16384 };

static shoal_status compile(const char *source, shoal_kernel **kernel) {
    static const shoal_kernel_options options = {.language = SHOAL_LANGUAGE_GLSL, .name = "k.comp"};
    return shoal_kernel_create(source, &options, kernel);
}

// Each text defines SIZE, which becomes the size of the workgroup.
TEST(macros_expand_as_in_c) {
    static const struct {
        const char *text;
        uint32_t size;
    } cases[] = {
        {"#define TWICE(f, x) f(f(x))\n#define NEXT(x) (x + 1)\n#define SIZE TWICE(NEXT, 3)", 5},
        {"const int n = 4;\n#define n (n + 1)\n#define SAME(x) x\n#define SIZE SAME(n)", 5},
        {"#define JOIN(a, b) a##b\n#define LATE(a, b) JOIN(a, b)\n#define A 1\n#define AB 7\n"
         "#define SIZE JOIN(A, B) + LATE(A, 2) + JOIN(, 3) + JOIN(4, )",
         26},
        {"#define F() 3\n#define G F\n#define PAIR (1, 2)\n#define ADD(a, b) a + b\n"
         "#define CALL(f, p) f p\n#define SIZE G() + CALL(ADD, PAIR)",
         6},
        {"#define F(x) x\nconst int F = 9;\n#define SIZE F", 9},
        {"#define ONE 1\n#define SI\\\nZE 0xE+ONE \\\n -2", 13},
        {"#define F(x) x\nconst int n = F(\n#if 0\n1\n#else\n2\n#endif\n);\n#define SIZE n", 2},
        {"#if 0\n#if it's not read\n#error no\n#endif\n#elif (1 < 2) + 1 == 2 && !NONE\n"
         "#define SIZE 3\n#else\n#define SIZE 4\n#endif",
         3},
        {"#define A\n#undef A\n#if defined A || defined(B) && 1 / B || -1 >> 1 != ~0\n#else\n"
         "#define SIZE 2\n#endif",
         2},
        {"#if GL_KHR_shader_subgroup_basic && !defined(GL_XY_nothing)\n#define SIZE 8\n#endif", 8},
        {"\n\nconst int n = __LINE__;\n#\n#define SIZE n\n#define SIZE  n", 3},
    };
    char *source = TEST_ARRAY(char, ROOM);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        shoal_kernel *kernel;
        snprintf(source, ROOM, "%s\nlayout(local_size_x = SIZE) in; void main() {}", cases[i].text);
        assert_ok(compile(source, &kernel));
        assert_int_equal(shoal_kernel_get_info(kernel)->local_size[0], cases[i].size);
        shoal_kernel_destroy(kernel);
    }
}

TEST(mistakes_are_pointed_at) {
    static const char *const cases[][2] = {
        {"\n#if 1\n", "k.comp:2:2: error: 'if' has no #endif"},
        {"#endif", "'endif' has no #if"},
        {"#if 1\n#else\n#elif 1\n#endif", "k.comp:3:2: error: 'elif' cannot follow an #else"},
        {"#if 1 +\n#endif", "needs an expression of integers"},
        {"#if 1 / 0\n#endif", "needs an expression of integers"},
        {"#if defined(\n#endif", "needs the name of one macro"},
        {"#define 3", "needs the name of a macro"},
        {"#define F(a,) a", "needs parameters"},
        {"#define F(a) a ##", "on each side of ##"},
        {"#define A 1\n#define A 2", "k.comp:2:9: error: 'A' is already a macro"},
        {"#define F(a) a\nint x = F(1, 2);",
         "k.comp:2:9: error: 'F' takes 1 arguments, and is given 2"},
        {"#define F(a) a\nint x = F(1;", "has no ')'"},
        {"#error too (few) bits", "k.comp:1:1: error: #error too (few) bits"},
        {"#import x", "'import' is not a directive"},
        {"#include <a", "needs the name of a file"},
        {"#define F(a) (a + 1)\nvoid main() { int x = F(y); }", "k.comp:2:25: error: 'y'"},
        {"const float T[] = {1.0, 2.0};\nshared int a[int(T[1])]; void main() {}",
         "k.comp:2:18: error: this needs a constant"},
        {"const float T[] = {1.0}, x = T[0] * 2.0;\nvoid main() { x = 1.0; }", "modify a const"},
        {"void main() { float x = 1.0 % 2.0; }", "wrong operand types"},
    };
    shoal_kernel *kernel;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(compile(cases[i][0], &kernel), SHOAL_ERROR_COMPILE, cases[i][1]);
}

// Each macro doubles the one before, sixty times over.
TEST(endless_expansion_is_refused) {
    static const char *const cases[][3] = {
        {"#define M0 1 +\n", "#define M%d M%d M%d\n", "int x = M60 1;"},
        {"#define M0\n", "#define M%d M%d M%d\n", "#if M60 1\n#endif"},
        {"#define M0(x) x x\n", "#define M%d(x) M%d(M%d(x))\n", "M60(;)"},
        {"#define J(x) x##x\n#define M0(x) J(x)\n", "#define M%d(x) M%d(M0(x)) // %d\n", "M60(a)"},
    };
    char *source = TEST_ARRAY(char, ROOM);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        FILE *out = fmemopen(source, ROOM, "w");
        fputs(cases[i][0], out);
        for (int level = 1; level <= 60; level++)
            fprintf(out, cases[i][1], level, level - 1, level - 1);
        fputs(cases[i][2], out);
        fclose(out);
        shoal_kernel *kernel;
        assert_fails(compile(source, &kernel), SHOAL_ERROR_LIMIT, "macros");
    }
}

TEST(deep_nesting_is_refused) {
    static const char *const openings[] = {"((", "{{", "- ", "F("};
    char *source = TEST_ARRAY(char, ROOM);
    for (size_t i = 0; i < sizeof openings / sizeof *openings; i++) {
        FILE *out = fmemopen(source, ROOM, "w");
        fputs("#define F(x) x\nvoid main() {", out);
        for (int depth = 0; depth < 2400; depth++)
            fputs(depth < 1200 ? openings[i] : ")", out);
        fclose(out);
        shoal_kernel *kernel;
        assert_fails(compile(source, &kernel), SHOAL_ERROR_COMPILE, "nested too deeply");
    }
}

SUITE(CASE(macros_expand_as_in_c), CASE(mistakes_are_pointed_at),
      CASE(endless_expansion_is_refused), CASE(deep_nesting_is_refused))
