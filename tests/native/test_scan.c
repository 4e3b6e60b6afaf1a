// The tokens that the front ends of GLSL, OpenCL C and CUDA C++ share.
#include "base/text.h"
#include "device/harness.h"
#include "lang/scan.h"

// The tokens must be those that `wanted` has between bars.
static void assert_tokens(Token token, Token (*step)(Token), const char *wanted) {
    Arena arena = {0};
    Text text = text_new(&arena);
    for (; token.size; token = step(token))
        text_format(&text, "%s%s", text.size ? "|" : "", token_string(&arena, token));
    assert_string_equal(text.data, wanted);
    arena_free(&arena);
}

TEST(comments_and_literals_hide_what_they_hold) {
    assert_tokens(first_token("a/* { */+=// b \\\n c\n\"x\\\"}\" '{' it's {\nz"), next_token,
                  "a|+=|\"x\\\"}\"|'{'|it|'s {|z");
}

TEST(a_number_is_one_token) {
    assert_tokens(first_token("1.5e-3f+.5[1'000]"), next_token, "1.5e-3f|+|.5|[|1'000|]");
}

TEST(plain_text_has_no_quotes_and_joins_no_lines) {
    assert_tokens(first_plain_token("// C:\\\n@compute 'a b"), next_token, "@|compute|'|a|b");
}

TEST(a_directive_runs_to_the_end_of_its_line) {
    const char *text = "/**/ # define A \\\n { /* \n */ #B // }\nx\n#\ndefine";
    Token hash = first_token(text);
    assert_true(token_starts_directive(hash, "define"));
    assert_string_equal(directive_end(hash), "\nx\n#\ndefine");
    assert_tokens(hash, skip_token, "#|x|#|define");
    assert_false(token_starts_directive(skip_token(skip_token(hash)), "define"));
}

TEST(brackets_in_directives_do_not_count) {
    assert_string_equal(token_closing(first_token("{ (a[0])\n#define B }\n} c")).start, "} c");
    assert_int_equal(token_closing(first_token("{ (")).size, 0);
}

SUITE(CASE(comments_and_literals_hide_what_they_hold), CASE(a_number_is_one_token),
      CASE(plain_text_has_no_quotes_and_joins_no_lines),
      CASE(a_directive_runs_to_the_end_of_its_line), CASE(brackets_in_directives_do_not_count))
