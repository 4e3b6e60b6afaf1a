// The edits that Shoal makes to PTX, on forms that NVRTC here may not write.
#include "backend/cuda/ptx.h"
#include "backend/ptx/repair.h"
#include "device/harness.h"

#include <string.h>

TEST(the_version_goes_down_to_its_first_minor) {
    char ptx[] = "// 13.1\n.version 9.2\n.target sm_90\n";
    assert_true(ptx_lower_version(ptx) && ptx_lower_version(ptx));
    assert_false(ptx_lower_version(ptx));
    assert_string_equal(ptx, "// 13.1\n.version 9.0\n.target sm_90\n");
}

typedef struct Edit {
    const char *ptx;
    const char *wanted; // a part of the result, or NULL if it is to be left alone
    bool generated;     // by Shoal, and not by the user
} Edit;

static void check_edit(Arena *arena, void *state) {
    const Edit *edit = state;
    const char *edited = ptx_repair(arena, edit->ptx, 9, !edit->generated).data;
    assert_true(edit->wanted ? edited && strstr(edited, edit->wanted) : !edited);
}

static void check_edits(Edit *edits, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_ok(arena_try_once(check_edit, &edits[i]));
}

TEST(a_pair_of_extremes_is_parted_if_a_negation_reaches_it) {
    Edit edits[] = {
        {"{neg.s32 n,b;max.s32 t,a,n;} next: @!p max.s32 m,c,t;",
         "shoal_second, t; @!p max.s32 m,c,shoal_second; }"},
        {"again:\n\tmin.s16 \t%rs1, %rs1, %rs2;\n\tmov.u16 %rs2, %rs3;\n\tneg.s16 %rs3, %rs4;",
         "min.s16 \t%rs1, shoal_first, shoal_second; }\n"},
        {"mul.lo.s32 n, b, -1; min.s32 m, m, n;", "min.s32 m, shoal_first, n"},
        {"mul.lo.s32 n, b, 3; min.s32 m, m, n;"},
        {"sub.s32 n, b, 1; min.s32 m, m, n;"},
        {"neg.s32 n, b; min.u32 m, m, n; min.s16x2 m, m, n;"},
        {"// ; neg.s32 n, b;\nmin.s32 m, m, n;"},
        {".visible .func f() { neg.s32 n, b; }\n.visible .entry g() { min.s32 m, m, n; }"},
        {"neg.s32 n, b; min.s32"}};
    check_edits(edits, COUNT_OF(edits));
}

TEST(a_value_that_is_complemented_is_not_seen_to_equal_a_constant) {
    Edit edits[] = {
        {"not.b32 n, x; setp.eq.s32 p, x, 5;", "setp.eq.s32 p, shoal_first, 5; }"},
        {"cvt.u32.u64 y, x; xor.b32 n, y, -1; mov.u64 k, 0; add.s64 j, k, 1; setp.ne.b64 p, j, x;",
         "setp.ne.b64 p, j, shoal_second; }"},
        {"selp.b32 m, -1, 0, q; xor.b32 n, m, x; setp.ne.s32 p, x, 0;", "shoal_first, 0"},
        {"xor.b32 n, x, 255; xor.b32 n, x, y; setp.eq.s32 p, x, 5;"},
        {"not.b32 n, x; setp.eq.s32 p, x, y; setp.lt.s32 p, x, 5; setp.eq.f32 p, x, 0f00000000;"}};
    check_edits(edits, COUNT_OF(edits));
}

TEST(an_absolute_value_is_hidden_where_its_sign_matters) {
    Edit edits[] = {{"abs.s32 n, x; setp.lt.s32 p, n, 0;", "setp.lt.s32 p, shoal_first, 0; }"},
                    {"abs.s64 n, x; neg.s64 m, n; mov.u64 k, 0; setp.lt.s64 p, k, m;",
                     "setp.lt.s64 p, k, shoal_second; }"},
                    {"abs.s64 n, x; min.s64 r, n, 0;", "min.s64 r, shoal_first, 0; }"},
                    {"abs.s32 n, x; sub.s32 m, 0, n; setp.lt.s32 p, m, -9;", "shoal_first, -9; }"},
                    {"neg.s16 n, x; cvt.s32.s16 r, n;", "cvt.s32.s16 r, shoal_first; }"},
                    {"neg.s16 n, x; add.s16 r, n, y; neg.s32 m, z; setp.lt.s32 p, m, 0;"},
                    {"abs.s32 n, x; rem.s32 r, n, y;", "rem.s32 r, shoal_first, y; }"},
                    {"abs.s32 n, x; setp.lt.s32 p, n, 5; setp.lt.s32 p, n, y; rem.u32 r, n, y;"},
                    {"abs.s32 n, x; max.s16x2 r, n, 0;"},
                    {"abs.f32 n, x; setp.lt.f32 p, n, 0f00000000;"}};
    check_edits(edits, COUNT_OF(edits));
}

TEST(a_float_is_hidden_where_a_comparison_would_seem_sure) {
    Edit edits[] = {
        {"abs.f32 n, x; setp.ge.f32 p, n, 0f00000000;",
         "setp.ge.f32 p, shoal_first, 0f00000000; }"},
        {"mul.f32 n, x, x; setp.lt.f32 p, 0fBF800000, n;", "0fBF800000, shoal_second; }"},
        {"ex2.approx.f32 n, x; add.f32 m, n, 0f3F800000; setp.gt.f32 p, m, 0f3F000000;",
         "shoal_first, 0f3F0"},
        {"cos.approx.f32 n, x; mul.f32 m, n, 0f40400000; setp.lt.f32 p, m, 0f40800000;",
         "shoal_first, 0f408"},
        {"abs.f32 n, x; setp.gt.f32 p, n, 0f00000000; setp.lt.f32 p, n, 0f3F800000;"},
        {"mul.f32 n, x, y; setp.ge.f32 p, n, 0f00000000;"}};
    check_edits(edits, COUNT_OF(edits));
}

TEST(a_counter_that_may_wrap_is_hidden_from_its_comparison) {
    Edit edits[] = {
        {"add.s32 i, i, 3; setp.lt.u32 p, i, n;", "setp.lt.u32 p, shoal_first, n; }"},
        {"mov.u32 i, n; add.s32 j, i, -1000; setp.lt.u32 p, 5, j; mov.u32 i, j;",
         "p, 5, shoal_second; }"},
        {"add.s32 i, i, 1048576; setp.ne.s32 p, i, 0;", "shoal_first, 0; }"},
        {"again: add.s32 i, i, -1; setp.le.u32 p, i, n; @p bra again;", "shoal_first, n; }"},
        {"again: add.s32 i, i, 1; setp.le.u32 p, i, n; @p bra again;"},
        {"add.s32 i, i, 1; setp.ge.u32 p, i, n; @p bra done; done: ret;"},
        {"add.s32 i, i, 256; setp.lt.u32 p, i, n;"},
        {"add.s32 i, i, 3; setp.lt.s32 p, i, n; setp.lt.u32 p, i, 99;"},
        {"add.s32 j, i, 1048576; setp.lt.u32 p, j, n;"}};
    check_edits(edits, COUNT_OF(edits));
}

#define CHOICE "ld.param.u64 x, [a]; ld.param.u64 y, [b+8]; selp.b64 z, x, y, p; add.s64 w, z, 4;"
#define THIRD_ARRAY "ld.param.u64 v, [c]; st.global.u32 [v], r; ld.global.nc.u32 s, [w];"

TEST(a_load_from_either_of_two_arrays_follows_a_store_to_one) {
    Edit edits[] = {
        {CHOICE "st.global.u32 [y+4], r; @p ld.global.nc.v2.u32 {s, t}, [w+8];",
         "@p ld.global.v2.u32 {s, t}, [w+8];"},
        {CHOICE "ld.global.nc.u32 s, [w]; atom.global.add.u32 r, [x], 1;", "ld.global.u32 s"},
        {CHOICE "st.param.b64 [given], y; ld.global.nc.u32 s, [w];", "ld.global.u32 s"},
        {"ld.param.u64 z, [a]; @p mov.u64 z, table; st.global.u32 [table], r;"
         "ld.global.nc.u32 s, [z];",
         "ld.global.u32 s"},
        {CHOICE "st.global.u32 [y], r; ld.global.nc.u32 s, [x];"},
        {CHOICE THIRD_ARRAY, "ld.global.u32 s"},
        {CHOICE THIRD_ARRAY, .generated = true}};
    check_edits(edits, COUNT_OF(edits));
}

SUITE(CASE(a_counter_that_may_wrap_is_hidden_from_its_comparison),
      CASE(a_float_is_hidden_where_a_comparison_would_seem_sure),
      CASE(an_absolute_value_is_hidden_where_its_sign_matters),
      CASE(a_value_that_is_complemented_is_not_seen_to_equal_a_constant),
      CASE(a_load_from_either_of_two_arrays_follows_a_store_to_one),
      CASE(the_version_goes_down_to_its_first_minor),
      CASE(a_pair_of_extremes_is_parted_if_a_negation_reaches_it))
