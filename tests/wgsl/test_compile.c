// What the compiler accepts and refuses, and how it says so. No device is used.
#include "device/harness.h"
#include "random/generator.h"
#include "wgsl/program.h"
#include "wgsl/support.h"

#include "os/os.h"

#include <stdlib.h>
#include <string.h>

// `source` has a ^ where the caret must point, or none if it is valid. One that starts with a
// space is the body of an entry point that has the declarations below.
typedef struct Example {
    const char *source, *words;
} Example;

static const char surroundings[] =
    "@compute @workgroup_size(8) fn main(@builtin(local_invocation_index) thread: u32,\n"
    "                                    @builtin(workgroup_id) group: vec3u) {\n%s\n}\n"
    "@group(0) @binding(0) var<storage> input: array<u32>;\n"
    "@group(0) @binding(1) var<storage, read_write> output: array<u32>;\n"
    "@group(0) @binding(2) var image: texture_2d<f32>;\n"
    "@group(0) @binding(3) var nearest: sampler;\n"
    "var<workgroup> count: atomic<u32>;\n"
    "var<workgroup> word: u32;\n"
    "override size = 4u;\n"
    "fn nothing() {}\n"
    "fn wait() { workgroupBarrier(); }\n"
    "fn wait_if(flag: bool) { if flag { wait(); } }\n"
    "fn wait_on(p: ptr<function, u32>) { if *p > 0 { wait(); } }\n"
    "fn second(a: u32, b: u32) -> u32 { return b; }\n"
    "fn put(p: ptr<function, u32>, value: u32) -> bool { *p = value; return true; }\n"
    "fn copy(to: ptr<function, u32>, source: ptr<function, u32>) { *to = *source; }\n"
    "fn peek() -> u32 { return word; }\n"
    "fn raise(p: ptr<workgroup, u32>) { *p = peek() + 1; }\n";

static bool is_valid(Arena *arena, const char *source) {
    Compiled compiled = compile_wgsl(arena, "k", (Bytes){source, strlen(source)}, NULL);
    const char *problem = compiled.status                  ? shoal_error()
                          : compiled.module->entries.count ? spirv_problem(arena, compiled.words)
                                                           : NULL;
    if (problem)
        print_error("%s\n", problem);
    return !problem;
}

static bool behaves(Arena *arena, const Example *example) {
    char *source = example->source[0] == ' ' ? arena_format(arena, surroundings, example->source)
                                             : arena_string(arena, example->source);
    if (!example->words)
        return is_valid(arena, source);
    char *caret = strchr(source, '^');
    memmove(caret, caret + 1, strlen(caret));
    uint32_t line, column;
    Bytes text = {source, strlen(source)};
    source_locate(&(Source){"k", source, text.size}, caret - source, &line, &column);
    const char *start = arena_format(arena, "k:%u:%u: error: ", line, column);
    bool refused = compile_wgsl(arena, "k", text, NULL).status == SHOAL_ERROR_COMPILE;
    if (refused && strstr(shoal_error(), start) == shoal_error() &&
        strstr(shoal_error(), example->words))
        return true;
    print_error("%s\nshould give %s%s, but gives\n%s\n\n", example->source, start, example->words,
                refused ? shoal_error() : "no error");
    return false;
}

static void check_examples(const Example *examples, size_t count) {
    unsigned wrong = 0;
    for (size_t i = 0; i < count; i++) {
        Arena arena = {0};
        wrong += !behaves(&arena, &examples[i]);
        arena_free(&arena);
    }
    assert_int_equal(wrong, 0);
}

#define EXAMPLES(name, ...) \
    TEST(name) { \
        static const Example examples[] = {__VA_ARGS__}; \
        check_examples(examples, COUNT_OF(examples)); \
    }

// clang-format off
EXAMPLES(characters,
    {""},
    {"\xef\xbb\xbf// caf\xe9 in Latin-1\r\nconst a = 1;\xe2\x80\xa8" "const b = a; // end"},
    {"const a = 0x1p4 + 0X.8P-1f + 1e+1f + 01.5 + 2f; const_assert a == 29.75;"},
    {"alias A = array<vec2<f32>,2>;const a:vec2<f32>=A()[0];const b = array<i32,(8>>2)>();"},
    {"const 長さ = 1; const b = ^🙂;", "U+1F642"},
    {"const a =^\xc2\xa0" "1;", "U+00A0"},
    {"const ^\xe9 = 1;", "not valid UTF-8"},
    {"^/* /* */ const a = 1;", "no closing"},
    {"^#define N 1", "no preprocessor"},
    {"const a = true ^? 1 : 2;", "select(b, a, c)"},
    {"const a = ^012;", "cannot start with 0"},
    {"const a = ^1.5u;", "not a number"},
    {"const a = ^0x;", "not a number"},
    {"const a = ^2147483648i;", "does not fit in i32"},
    {"const a = ^9223372036854775808;", "does not fit"},
    {"const a = ^1e39f;", "too large for f32"},
    {"const a = ^0x1.0000001p0f;", "exactly"},
    {"const ^filter = 1;", "reserves the word 'filter'"},
    {"const ^__a = 1;", "reserves"},
    {"const ^_ = 1;", "expected a name"})

EXAMPLES(syntax,
    {" let a = 1 ^let b = 2;", "expected ';', but found 'let'"},
    {" if true ^return;", "expected '{'"},
    {" ^float x = 1;", "'var x: TYPE'"},
    {" var i = 0; ^++i;", "'i++'"},
    {" let a = 1 & 2 ^| 3;", "parentheses"},
    {" let a = 1 + 2 ^<< 3;", "parentheses"},
    {" let a = 1 & 2 ^== 0;", "parentheses"},
    {" let a = true && false ^|| true;", "parentheses"},
    {" let a = 1 < 2 ^== true;", "parentheses"},
    {" let a = select(thread < 1, thread > ^2, true);", "put each in parentheses"},
    {" loop { ^break if true; }", "'continuing' block"},
    {" var a^;", "a type"},
    {"fn f() ^{ if true { }", "never closed"},
    {"^let a = 1;", "use 'const'"},
    {"struct S { a: u32^; }", "expected ',' or '}'"},
    {"const a = 1; ^enable f16;", "before all declarations"},
    {"enable ^rays;", "lacks the extension 'rays'"},
    {"requires ^f16;", "lacks the extension"},
    {"^@pure fn f() {}", "not an attribute"},
    {"^@group(0) fn f() {}", "module-scope 'var'"},
    {"@compute ^@compute fn f() {}", "twice"},
    {"@compute ^@workgroup_size(1, 1, 1, 1) fn f() {}", "at most 3"},
    {"diagnostic(off, a.b); diagnostic(off, a.b); diagnostic(^info, a.b);", "already"},
    {"diagnostic(^loud, a);", "severity"})

EXAMPLES(names,
    {"const a = b; const b = 1; fn f(f32: i32) -> f32 { let a = a; return 1; }"},
    {"struct vec3 { read: u32 } fn max(a: vec3) -> u32 { return a.read; } alias i32 = f32;"},
    {" let total = 1; output[0] = ^totl;", "did you mean 'total'?"},
    {" let a = ^normalise(vec2(1.0));", "did you mean 'normalize'?"},
    {" var a: ^float;", "did you mean 'f32'?"},
    {" { let a = 1; } let b = ^a;", "in scope"},
    {" let ^thread = 1;", "already declared, on line 1"},
    {" let max = 1; let b = ^max(1, 2);", "not a function"},
    {" let a = ^nothing;", "not a value"},
    {"const a = 1; fn ^a() {}", "already declared"},
    {"fn a() { b(); } fn b() { ^a(); }", "no recursion"},
    {"struct S { a: array<^S, 2> }", "depends on itself"},
    {"struct S { a: u32, ^a: u32 }", "already has a member"},
    {"const read = 1; @group(0) @binding(0) var<storage, ^read> a: u32;", "access mode"})

EXAMPLES(types,
    {" let a = thread ^+ 1.5;", "write f32(...)"},
    {" let a = 1.5 ^* thread;", "write f32(...)"},
    {" let a = 1i ^* thread;", "cannot be applied to i32 and u32"},
    {" let a = ^-thread;", "cannot be applied"},
    {" let a: f32 = ^thread;", "convert it with f32(...)"},
    {" if ^thread {}", "must be bool"},
    {" let a = ^sqrt(thread);", "where T is one of f32, f16, f64"},
    {" let a = ^sin(1li);", "one of f32, f16, f64\n"},
    {" let a = ^vec3(1, 2);", "has 3 components, but is given 2"},
    {" let a = vec2f(^thread, 1);", "must be f32"},
    {" let a = array(1u, ^2i);", "need one type"},
    {" let a = ^array<u32, 3>(1, 2);", "takes 3 arguments"},
    {" let a = mat2x2f(vec2f(), ^1, 2);", "cannot be made from"},
    {" let a = group.^xw;", "has no 'xw'"},
    {" let a = group.^xg;", "has no 'xg'"},
    {" let a = input.^length;", "arrayLength"},
    {" let a = ^arrayLength(&word);", "runtime-sized"},
    {" let a = arrayLength(^input);", "point to it with '&'"},
    {" let a = input[^1.0];", "must be an integer"},
    {" let a = ^bitcast<vec2u>(1u);", "same size"},
    {" let a = ^nothing();", "returns no value"},
    {" let a = ^count;", "atomicLoad(&x)"},
    {" let a = ^1h;", "enable f16;"},
    {" var v = vec2(1); let p = ^&v.x;", "one component"},
    {" let p = ^&thread;", "needs a 'var'"},
    {" var a = 1u; put(^a, 2);", "write '&'"},
    {" var ^p = &word;", "only in a 'let'"},
    {" let a = ^textureLoad(image, vec2(0));", "takes (texture_2d<f32>, vec2<i32>, i32)"},
    {" ^textureStore(image, vec2(0), vec4(0));", "does not work on"},
    {" _ = textureSampleLevel(image, nearest, vec2(0), 0, ^vec2(8));", "from -8 to 7"})

EXAMPLES(constants,
    {"const a = 2147483647i + 1;"
     " const_assert a < 0 && 1 << 62 > 0 && -7 % 2 == -1 && -1 >> 70 == -1;"},
    {"const a = modf(1.5); const b: f32 = a.fract + frexp(vec2(8.0)).fract.x;"
     " const_assert b == 1;"},
    {" let a: u32 = ^-1;", "-1 does not fit in u32"},
    {" let a = ^2147483648;", "does not fit in i32"},
    {" let a = 9223372036854775807 ^+ 1;", "overflows"},
    {" let a = 1 ^<< 63;", "overflows"},
    {" let a = thread ^/ 0;", "by zero"},
    {" let a = group ^% vec3(1, 0, 1);", "by zero"},
    {" let a = thread ^<< 32;", "fewer bits"},
    {" let a = ^clamp(thread, 2, 1);", "low bound"},
    {" let a = ^extractBits(thread, 30, 3);", "more than 32"},
    {" let a = ^ldexp(f32(thread), 129);", "too large"},
    {" let a = ^bitcast<f32>(0x7f800000);", "in a 'let'"},
    {" let a = ^pack2x16float(vec2(1e5));", "too large for f16"},
    {" let a = group^[3];", "last index is 2"},
    {" let a = input^[-1];", "negative"},
    {" const a = 1 + ^thread;", "as the kernel runs"},
    {" const a = ^size;", "at launch"},
    {" var a: array<u32, ^0>;", "from 1 to"},
    {" ^const_assert 1 > 2;", "false"},
    {" _ = false && array<bool, ^0>()[0];", "from 1 to"},
    {" _ = subgroupBroadcast(1, ^thread);", "made of constants"},
    {" _ = ^subgroupShuffle(1, 128);", "0 to 127"})

EXAMPLES(declarations,
    {"override n: u32; var<workgroup> a: array<f32, n>; var<workgroup> b: array<f32, n * 2>;"
     "var<private> c = array(n, 2)[n]; fn f(p: ptr<workgroup, array<f32, n>>) { p[n] = b[c]; }"
     "@compute @workgroup_size(n) fn main() { f(&a); }"},
    {"@group(0) @binding(0) var<uniform> a: u32; @group(0) @binding(0) var<uniform> b: f32;"
     "@compute @workgroup_size(1) fn f() { _ = a; } @compute @workgroup_size(1) fn g() { _ = b; }"},
    {"var ^a: u32;", "var<private>"},
    {"var<storage> ^a: u32;", "needs @group and @binding"},
    {"@group(0) @binding(0) var<private> ^a: u32;", "no @group"},
    {"@group(0) @binding(0) var<storage> ^a: array<bool>;", "use u32"},
    {"@group(0) @binding(0) var<uniform> ^a: array<u32>;", "var<storage>"},
    {"@group(0) @binding(0) var<storage> ^a: atomic<u32>;", "read_write"},
    {"@group(0) @binding(0) var<storage, ^write> a: u32;", "read_write"},
    {"var<workgroup> a: u32 = ^1;", "initial value"},
    {"var<private> a = 1; var<private> b = ^a;", "constants and overrides"},
    {"fn f() -> u32 { return 1; } const a = ^f();", "only inside a function"},
    {" var<workgroup> ^a: u32;", "outside any function"},
    {" var ^a: array<u32, size>;", "var<workgroup>"},
    {"override ^a = vec2(1);", "number or a bool"},
    {"@id(1) override a = 1; ^@id(1) override b = 1;", "same id"},
    {"struct S { ^a: array<u32>, b: u32 }", "last member"},
    {"struct S { @size(^2) a: u32 }", "from 4 to"},
    {"struct S { ^@align(24) a: u32 }", "power of two"},
    {"alias A = array<^array<u32>, 2>;", "constant size"},
    {"alias A = mat2x2<^u32>;", "holds floats"},
    {"alias A = ^vec3;", "vec3<f32>"},
    {"fn f(a: ^array<u32>) {}", "pass a pointer"},
    {"fn f() -> ^sampler {}", "cannot return"},
    {"@compute fn ^f() {}", "@workgroup_size(64)"},
    {"^@workgroup_size(1) fn f() {}", "also needs @compute"},
    {"fn f(^@builtin(workgroup_id) a: vec3u) {}", "need @compute?"},
    {"@compute @workgroup_size(^0) fn f() {}", "from 1 to"},
    {"@compute @workgroup_size(1) fn f(^a: u32) {}", "needs @builtin"},
    {"@compute @workgroup_size(1) fn f(@builtin(workgroup_id) ^a: u32) {}", "must be vec3<u32>"},
    {"@compute @workgroup_size(1) fn f() -> ^u32 { return 1; }", "returns nothing"},
    {"@compute @workgroup_size(1) fn f() {} fn g() { ^f(); }", "cannot be called"},
    {"@group(0) @binding(0) var<uniform> a: u32; @group(0) @binding(0) var<uniform> ^b: u32;"
     "@compute @workgroup_size(1) fn f() { _ = a + b; }", "same group and binding"},
    {"fn g() { ^discard; } @compute @workgroup_size(1) fn f() { g(); }", "fragment shader"},
    {" _ = ^textureSample(image, nearest, vec2(0));", "fragment shader"})

EXAMPLES(statements,
    {" loop { if thread > 0 { return; } else { break; } continuing { break if true; } } word++;"},
    {" switch thread { case 1 { return; } default { return; } } word++;"},
    {" let a = 1; ^a = 2;", "declare it with 'var'"},
    {" ^group.x = 2;", "copy the parameter"},
    {" input^[0] = 2;", "read-only"},
    {" count ^+= 2;", "atomicAdd"},
    {" var v = group; v.^xx = vec2(1);", "one component twice"},
{" let v = group; ^v.xy = vec2(1);", "cannot change"},
    {" let p = &word; ^p = 1;", "'*p'"},
    {" var a = 1.0; a^++;", "need an integer"},
    {" ^min(1, 2);", "must be used"},
    {"@must_use fn f() -> u32 { return 1; } fn g() { ^f(); }", "must be used"},
    {" return ^1;", "'-> TYPE'"},
    {"fn ^f() -> u32 { if true { return 1; } }", "without a 'return'"},
    {"fn ^f() -> u32 { while true { return 1; } }", "without a 'return'"},
    {" ^break;", "in a loop or a switch"},
    {" switch 1 { default { ^continue; } }", "in a loop"},
    {" ^loop { word++; }", "never ends"},
    {" ^for (;;) { switch 1 { default { break; } } }", "never ends"},
    {" loop { continuing { ^break; } }", "'break if'"},
    {" loop { continuing { loop { ^return; } } }", "cannot return"},
    {" loop { if thread > 0 { continue; } let a = true; continuing { break if ^a; } }", "can skip"},
    {" ^switch thread { case 1 {} }", "'default'"},
    {" switch thread { case 1, 2 {} case ^1u, default {} }", "already has this case"},
    {" switch thread { case ^1i, default {} }", "must be u32"},
    {" switch ^1.0 { default {} }", "i32 or u32"})

#define VIEW(call) "var<workgroup> b: buffer<32>; fn f() { _ = ^" call "; }"
EXAMPLES(buffers,
    {"var<workgroup> b: buffer<^6>;", "multiple of 4"},
    {"var<workgroup> ^b: buffer;", "var<storage>"},
    {"var<private> ^b: buffer<4>;", "storage, uniform or workgroup"},
    {"var<workgroup> b: buffer<4>; fn f(p: ptr<workgroup, buffer<8>>) {} fn g() { f(^&b); }",
     "buffer<8>"},
    {VIEW("bufferView(&b, 0)"), "needs a type"},
    {VIEW("bufferView<bool>(&b, 0)"), "cannot be viewed"},
    {VIEW("bufferView<vec2u>(&b, 4)"), "multiple of 8"},
    {VIEW("bufferView<vec4u>(&b, 32)"), "passes the end"},
    {VIEW("bufferArrayView<u32>(&b, 0, 4)"), "use bufferView"},
    {VIEW("bufferArrayView<array<vec2u>>(&b, 0, 12)"), "in steps of 8"})

EXAMPLES(aliases,
    {" var a = 1u; var b = 2u; copy(&a, &b); wait_on(&a);"},
    {" var a = array(1u, 2u); let p = &a[1]; copy(&a[0], ^p);", "two pointers into 'a'"},
    {" raise(^&word);", "both by name and through this pointer"})

EXAMPLES(uniformity,
    {" if group.x > input[size] + arrayLength(&output) { wait(); }"},
    {" if thread > 0 { word = 1; } wait();"},
    {" for (var i = 0u; i < thread; i++) { if i == 3 { break; } } wait();"},
    {" var a = thread; a = 1; wait_if(a > second(thread, 0));"},
    {" var a = thread; put(&a, group.y); wait_on(&a);"},
    {" if workgroupUniformLoad(&word) > 0 { return; } wait();"},
    {" var a = 0u; if group.x > 0 { a = thread; return; } wait_on(&a);"},
    {" var a = 0u; for (var i = 0; i < 4; i++) { wait_on(&a); a = thread; a = 2; }"},
    {" var a = 0u; loop { a = thread; if group.x > 0 { a = 0; break; } } wait_on(&a);"},
    {" return; if thread > 0 { wait(); }"},
    {" if thread > 0 { ^workgroupBarrier(); }", "it depends on this condition"},
    {" if thread > 3 { return; } ^storageBarrier();", "may differ between threads"},
    {" if output[0] > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" if atomicLoad(&count) > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" if peek() > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" if second(0, thread) > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" _ = thread > 0 && ^workgroupUniformLoad(&word) > 0;", "workgroup"},
    {" switch thread { case 0 { ^workgroupBarrier(); } default {} }", "workgroup"},
    {" loop { ^workgroupBarrier(); continuing { break if thread > 0; } }", "workgroup"},
    {" for (var i = 0; i < 4; i++) { if thread > 0 { continue; } ^workgroupBarrier(); }",
     "workgroup"},
    {" for (var i = 0; i < 4; i++) { if thread > 0 { return; } } ^workgroupBarrier();",
     "workgroup"},
    {" var a = 0; if thread > 0 { a = 1; } if a > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" var a = thread; if size > 0 { a = 1; } if a > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" var a = vec2(thread); a.x = 0; if a.x > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" var a = vec2(0); a[thread] = 1; if a.x > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" var a = 0u; while a < 9 { ^workgroupBarrier(); a += thread; }", "workgroup"},
    {" var a = 0u; for (; a < thread; a++) {} if a > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" var a = 0u; let p = &a; *p = thread; if a > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" var a = 0u; put(&a, thread); if a > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" var a = thread; _ = size > 0 && put(&a, 0); if a > 0 { ^workgroupBarrier(); }", "workgroup"},
    {" var a = thread; loop { if size > 0 { break; } a = 0; break; }"
     " if a > 0 { ^workgroupBarrier(); }",
     "workgroup"},
    {" loop { var a = 0u; if size > 0 { a = thread; continue; } a = 1;"
     "        continuing { if a > 0 { ^workgroupBarrier(); } break if size > 1; } }", "workgroup"},
    {"fn f(p: ptr<function, u32>) { if *p > 0 { ^workgroupBarrier(); } } var<private> a: u32;"
     "fn g() { var b = a; f(&b); }", "through this call"},
    {"var<workgroup> a: array<u32, 4>; var<private> i: u32;"
     " fn f() { _ = ^workgroupUniformLoad(&a[i]); }",
     "workgroup"})

EXAMPLES(subgroup_uniformity,
    {" if thread > 0 { word = subgroupAdd(thread); }"},
    {"enable subgroups; fn f(a: u32) { if subgroupAny(a > 0) { _ = subgroupAdd(a); } }"
     "var<private> b: u32; fn g() { f(b);"
     " if b > 0 @diagnostic(off, subgroup_uniformity) { _ = subgroupMin(b); } }"},
    {"enable subgroups; diagnostic(warning, subgroup_uniformity); var<private> a: bool;"
     "fn f() { if a { _ = subgroupElect(); } }"},
    {"enable subgroups; var<private> a: bool; fn f() { if a { _ = ^subgroupElect(); } }",
     "diagnostic(off, subgroup_uniformity)"},
    {"enable subgroups; var<private> a: u32; fn f() { _ = ^subgroupShuffleUp(1, a); }", "subgroup"},
    {"enable subgroup_size_control; @compute @workgroup_size(8) @subgroup_size(8) fn f() {}"},
    {"enable subgroups; @compute @workgroup_size(8) ^@subgroup_size(8) fn f() {}", "enable"},
    {"enable subgroup_size_control; ^@subgroup_size(8) fn f() {}", "@compute"},
    {"enable subgroup_size_control; @compute @workgroup_size(6) @subgroup_size(^6) fn f() {}",
     "power of two"},
    {"enable subgroups; fn f() { if subgroupAny(true) { ^workgroupBarrier(); } }", "workgroup"})
// clang-format on

TEST(a_message_shows_the_line_and_a_caret) {
    assert_fails(shoal_kernel_create(
                     "fn f() {\r\n\tlet größe = 1u + 2i;\r\n}",
                     &(shoal_kernel_options){.language = SHOAL_LANGUAGE_WGSL, .name = "k.wgsl"},
                     &(shoal_kernel *){NULL}),
                 SHOAL_ERROR_COMPILE, "u32(...)\n\tlet größe = 1u + 2i;\n\t               ^");
    assert_memory_equal(shoal_error(), "k.wgsl:2:17: error: ", 20);
}

static void validate_programs(Arena *arena, __attribute__((unused)) void *state) {
    FileList files = folder_list(arena, PROGRAMS);
    assert_true(files.count > 0);
    for (uint32_t i = 0; i < files.count; i++) {
        const char *program =
            file_read(arena, arena_format(arena, PROGRAMS "/%s", files.items[i].name), MIB(1)).data;
        assert_true(is_valid(arena, complete_program(arena, program, false).data));
    }
    for (unsigned seed = 0; seed < 40; seed++) {
        const char *source = generate_program(arena, (Recipe){seed, 3}).wgsl;
        assert_true(!source || is_valid(arena, source));
    }
}

TEST(programs_give_valid_spirv) {
    Arena arena = {0};
    assert_ok(arena_try(&arena, validate_programs, NULL));
    arena_free(&arena);
}

// `start`, then `count` copies of `piece`, `middle`, as many of `close`, and `end`. In `piece`,
// each # is the copy's number and each $ the number after that.
typedef struct Repetition {
    const char *start, *piece, *middle, *close, *end;
    unsigned count;
    const char *limit; // words of the refusal, if it is past one
} Repetition;

// Returns the memory used for each byte of source.
static double compile_repeated(const Repetition *shape, unsigned count) {
    Arena texts = {0}, arena = {0};
    Text text = text_new(&texts);
    text_add(&text, shape->start);
    for (unsigned i = 0; i < count; i++) {
        for (const char *next = shape->piece; *next; next++) {
            if (*next == '#' || *next == '$')
                text_format(&text, "%06u", i + (*next == '$'));
            else
                text_add_bytes(&text, next, 1);
        }
    }
    text_format(&text, shape->middle, count);
    for (unsigned i = 0; i < count; i++)
        text_add(&text, shape->close);
    text_add(&text, shape->end);
    shoal_status status = compile_wgsl(&arena, "k", (Bytes){text.data, text.size}, NULL).status;
    assert_fails(status, shape->limit ? SHOAL_ERROR_LIMIT : SHOAL_OK,
                 shape->limit ? shape->limit : "");
    double used = (double)arena.total / (double)text.size;
    arena_free(&arena);
    arena_free(&texts);
    return used;
}

#define MAIN "@compute @workgroup_size(1) fn main() { var x = 0; "

TEST(an_override_with_no_default_is_explained) {
    const char *notes;
    assert_ok(shoal_kernel_explain(
        test_kernel("override size: u32; @compute @workgroup_size(size) fn main() {}", NULL),
        &notes));
    assert_non_null(strstr(notes, "depends on the launch: the override 'size'"));
}

TEST(past_a_limit) {
    static const Repetition shapes[] = {
        {MAIN "x = ", "(", "1", ")", "; }", 100000, "256 levels of brackets"},
        {MAIN "x = ", "- ", "1", "", "; }", 100000, "256 levels of brackets"},
        {"alias A = ", "array<", "u32", ",1>", ";", 100000, "256 levels of brackets"},
        {MAIN "x = ", "x + ", "1", "", "; }", 100000, "1024 levels of operators"},
        {MAIN, "{", "x++;", "}", "}", 100000, "512 levels of blocks"},
        {MAIN, "if x > 0 {} else ", "{}", "", "}", 100000, "512 levels of blocks"},
        {"", "struct S# { a: S$ }", "alias S%06u = u32;", "", "", 100, "64 levels of types"},
        {"", "struct S# { a: S$, b: S$ }", "alias S%06u = u32;", "", "", 40, "bytes in a type"},
        {"fn f(", "a#: u32,", ")", "", "{}", 256, "255 parameters"},
        {"var<private> a: array<u32, 1 << 23>;", "", "", "", "", 0, "thread's own variable"},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        compile_repeated(&shapes[i], shapes[i].count);
}

TEST(memory_grows_linearly) {
    static const Repetition shapes[] = {
        {MAIN "x = ", "x + ", "1", "", "; }", 1000},
        {MAIN, "if x > 0 { x++;", "workgroupBarrier();", "}", "}", 500},
        {MAIN, "var a# = x; if x > 0 { a# = 1; }", "workgroupBarrier();", "", "}", 4000},
        {MAIN "loop {", "var a# = x; if a# > 0 { x++; break; }", "workgroupBarrier();", "", "} }",
         4000},
        {MAIN "f000000(&x); }", "fn f#(p: ptr<function, i32>) { f$(p); f$(p); }",
         "fn f%06u(p: ptr<function, i32>) { *p = 1; workgroupBarrier(); }", "", "", 4000},
        {MAIN "x = c000000; }", "override c# = c$ + c$;", "override c%06u = 0;", "", "", 4000},
        {MAIN "x = c000000[x][x][x]; } const c000000 = array(array(array(", "1#,", "0", "", ")));",
         4000},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_true(compile_repeated(&shapes[i], shapes[i].count) <
                    1.5 * compile_repeated(&shapes[i], shapes[i].count / 4));
}

SUITE(CASE(characters), CASE(syntax), CASE(names), CASE(types), CASE(constants), CASE(declarations),
      CASE(statements), CASE(buffers), CASE(aliases), CASE(uniformity), CASE(subgroup_uniformity),
      CASE(a_message_shows_the_line_and_a_caret), CASE(programs_give_valid_spirv),
      CASE(an_override_with_no_default_is_explained), CASE(past_a_limit),
      CASE(memory_grows_linearly))
