// Every operand is known only at run time, so that no constant expression can be refused. A
// template for both languages keeps clear of what GLSL leaves undefined. Floats stay small whole
// numbers, so that every device computes them exactly.
#include "random/grammar.h"

// clang-format off
#define CALL(wgsl, glsl, arguments) "%t(" OR(wgsl, glsl) "(" arguments "))"
#define COMPARE(symbol, function) OR("(", function "(") "$t" OR(" " symbol " ", ", ") "$t)"
#define SMALL(value) "%t((%I(" value ") & %I(31)) - %I(16))"
#define BIT_RANGE OR("", "int") "($u & 15u), " OR("", "int") "($u & 15u)"

const Rule value_rules[] = {
    {"($t + $t)", INTEGER}, {"($t - $t)", INTEGER}, {"($t * $t)", INTEGER},
    {"($t + $k)", INTEGER}, {"($t * $k)", INTEGER}, {"($t & $k)", INTEGER},
    {"($t & $t)", INTEGER}, {"($t | $t)", INTEGER}, {"($t ^ $t)", INTEGER}, {"(~$t)", INTEGER},
    {"(%t(%s(zero)) + $k)", INTEGER, 2},
    {"($t / ($t | %t(1)))", UNSIGNED}, {"($t % ($t | %t(1)))", UNSIGNED},
    {"($t / ($k | %t(1)))", UNSIGNED}, {"($t % %t($d))", UNSIGNED}, {"($t / %t($d))", INTEGER},
    {"($t / %t(-$d))", SIGNED}, {"($t / (($t | %t(2)) & %t(-2)))", SIGNED},
    {"(($t & %t(127)) % %t($d))", SIGNED},
    {"($t / $t)", WGSL | INTEGER}, {"($t % $t)", WGSL | INTEGER, 2}, {"($t % %t(-$d))", WGSL | SIGNED},
    {"($t << ($U & %U($m)))", INTEGER}, {"($t >> ($U & %U($m)))", INTEGER},
    {"($t >> %U($m))", INTEGER}, {"($t << $U)", WGSL | INTEGER}, {"($t >> $U)", WGSL | INTEGER},
    {"(-$t)", SIGNED}, {"abs($t)", SIGNED}, {"sign($t)", SIGNED},
    {"min($t, $t)", INTEGER}, {"max($t, $t)", INTEGER}, {"max($t, $k)", INTEGER},
    // A compiler makes one instruction of two of these, with whatever it can fold into it.
    {"min($t, min($t, $t))", INTEGER}, {"max(max($t, $t), $t)", INTEGER},
    {"clamp($t, %t(-$d), %t($d))", SIGNED}, {"%t($n)", INTEGER, 5},
    {"%t($b)", INTEGER | SCALAR}, {"%t(?F%i($s))", WORD | SCALAR},
    {CALL("countOneBits", "bitCount", "$t"), WORD},
    {CALL("reverseBits", "bitfieldReverse", "$t"), WORD},
    {CALL("firstLeadingBit", "findMSB", "$t"), WORD},
    {CALL("firstTrailingBit", "findLSB", "$t"), WORD},
    {CALL("extractBits", "bitfieldExtract", "$t, " BIT_RANGE), WORD},
    {CALL("insertBits", "bitfieldInsert", "$t, $t, " BIT_RANGE), WORD},
    {"countLeadingZeros($t)", WGSL | WORD}, {"extractBits($t, $u & 63u, $u & 63u)", WGSL | WORD},
    {"insertBits($t, $t, $u & 63u, $u & 63u)", WGSL | WORD},
    {"%t(dot(?V$t, $t))", WGSL | INTEGER | SCALAR},
    {"%t(unpack4xI8($u).z)", WGSL | INTEGER | SCALAR},
    {"%t(words[$u % 61u])", INTEGER | SCALAR, 3}, {"%t(TABLE[$u % 5u])", INTEGER | SCALAR},
    {"%t($w)", INTEGER | SCALAR},
    {SMALL("$n"), FLOAT}, {SMALL("$t * $t - $t"), FLOAT}, {SMALL("floor($t * %t(0.25))"), FLOAT},
    {"min($t, $t)", FLOAT}, {"max($t, $t)", FLOAT},
    {"$v.y", SCALAR}, {"$v[$u % 2u]", SCALAR, 2},
    {"%t($s)", VECTOR}, {"%t($a)", VECTOR, 4}, {"($t * $s)", INTEGER | VECTOR},
    {OR("select(", "mix(") "$t, $t, " COMPARE("<", "lessThan") ")", VECTOR, 2},
    {"select($t, $t, $b)", SCALAR, 2}, {"select($t, $t, $b)", VECTOR},
    {"%t($a)", AGGREGATE}, {"select($t, $t, $b)", GLSL | AGGREGATE},
    {"transpose(transpose($t))", MATRIX},
    {NULL}};

const Rule bool_rules[] = {
    {"?n($t < $t)", 0, 3}, {"?n($t >= $t)"}, {"?n($t <= $k)"}, {"?n($t > $k)"}, {"?n($t != $t)"},
    {"(($u & $du) == 0u)", 0, 3}, {"?F($s < $s)"},
    {"($b && $b)"}, {"($b || $b)"}, {"($b != $b)"}, {"(!$b)"},
    {"?Vany(" COMPARE(">", "greaterThan") ")"}, {"?Vall(" COMPARE("!=", "notEqual") ")"},
    {"?r($t == $t)", GLSL},
    {NULL}};

const Rule uniform_rules[] = {
    {"($w + $w)"}, {"($w >> 3u)"}, {"($w * $du)"}, {"words[$w % 61u]", 0, 3}, {NULL}};

#define VAR(type, name) OR("var " name ": ", "") type OR("", " " name)
#define LET(type, name) OR("let " name ": ", "") type OR("", " " name)
#define COUNTER VAR("%u", "@")
#define BARRIER OR("workgroupBarrier", "barrier") "();"
#define ATOMIC(name, place, value) "atomic" name "(" OR("&", "") place ", " value ");"
#define CASE(wgsl, glsl) OR(wgsl, glsl ":") " {$C}"
#define END_CASE OR("", " break;")
#define MIX(value) "total = total * 31u + (" value ");"
#define ALONG_ROW(head, body) "{ " LET("%u", "@b") " = (thread + $u) % 20u; for (" COUNTER " = " head ") { " body " } }"
#define IF_ELECTED(first, statement) "{ " LET("%t", "@") " = " first "; if (subgroupElect()) { " statement " } }"

const Rule statement_rules[] = {
    {"?a" VAR("%t", "@") " = $t;?v", 0, 6}, {"?r" VAR("%t", "@") " = $t;?v", 0, 4},
    {"?r" LET("%t", "@") " = $t;?l", 0, 3}, {"?avar @: %t;?v", WGSL},
    {"?r" LET("%t", "@") " = $k;?l", 0, 2},
    {"?p#t = $t;", 0, 12}, {"?P#t += $t;", 0, 2}, {"?P#t *= $t;"}, {"?P#t ^= $t;"},
    {"?P#t >>= $U & %U($m);"}, {"?u#t++;"},
    {"?p{ " LET("%t", "@") " = $t; #t = $t; #t = @; }", 0, 2},
    {MIX("$u"), 0, 6}, {"?n" MIX("%u($t >> %u($m / 2))"), 0, 4}, {"?n" MIX("%u($t)"), 0, 4},
    {"?u{ %t @, @b; umulExtended($t, $t, @, @b); " MIX("@ * 3u + @b") " }", GLSL},
    {"{ %i @, @b; imulExtended($i, $i, @, @b); " MIX("%u(@ * 3 + @b)") " }", GLSL},
    {"{ %u @, @b = uaddCarry($u, $u, @); " MIX("@ * 3u + @b") " }", GLSL},
    {"{ %u @, @b = usubBorrow($u, $u, @); " MIX("@ * 3u + @b") " }", GLSL},
    {ATOMIC("Add", "sums.sum", "$u")}, {ATOMIC("Xor", "sums.parity", "$u")},
    {ATOMIC("Max", "sums.most", "$u")}, {ATOMIC("Min", "sums.least", "$i")},
    {ATOMIC("Add", "sums.counts[$u % 16u]", "$u"), 0, 2}, {ATOMIC("Add", "sums.counts[words[1] % 16u]", "1u")},
    {ATOMIC("Max", "sums.peaks[$u % 4500u]", "$u")}, {ATOMIC("Max", "sums.peaks[$u % 3u * 2048u]", "$u")},
    {"{ " VAR("%u", "@") " = $u; " VAR("%u", "@b") " = $f$u, $w, " OR("&", "") "@); " MIX("@ ^ @b") " }",
     MAY_CALL, 8},

    {"if ($c) { break; }", MAY_BREAK, 8}, {"if ($c) { continue; }", MAY_CONTINUE, 10},
    {"if ($c) { return $u; }", MAY_RETURN, 3},
    {"if ($c) {$B}", MAY_NEST, 4}, {"if ($c) {$B} else {$B}", MAY_NEST, 5},
    // A compiler knows the value inside the branch, and it is often true that the two are equal.
    {"?n" LET("%t", "@") " = $t & %t(3);?l if (@ == %t(2)) { " MIX("%u(~@ & $t)") " " MIX("%u($t)") " }", APART, 2},
    {"?n" LET("%t", "@") " = $t & %t(1);?l if (@ != %t(1)) {$B} else {$B}", MAY_NEST | APART, 4},
    {"if ($c) {$B} else if ($c) {$B}", MAY_NEST},
    {"if ($c) {$B} else { break; }", MAY_NEST | MAY_BREAK},
    {"switch ($x) { " CASE("default", "default") " }", MAY_NEST, 3},
    {"switch ($x % 5u) { " CASE("case 0u, 3u", "case 0u: case 3u") END_CASE " "
     CASE("default", "default") END_CASE " " CASE("case 1u", "case 1u") " }", MAY_NEST, 3},
    {"switch (%i($x % 3u) - 1) { " CASE("case -1", "case -1") END_CASE OR(" default {}", "") " }", MAY_NEST},
    {"switch ($x % 4u) { case 2u: {$C} case 0u: {$C} break; default: {$C} }", GLSL | MAY_NEST, 4},
    {"switch (%i($x % 4u)) { case 1: {$C} default: {$C} case 3: {$C} }", GLSL | MAY_NEST, 3},

    {"for (" COUNTER " = $x % 3u; @ < 3u; @++) {?k$L}", MAY_LOOP, 4},
    {"for (" COUNTER " = 0u; @ < 3u; @++) {?k$L}", MAY_LOOP, 2},
    {"for (" COUNTER " = 0u; @ < min($x, 3u); @ += 1u) {?k$L}", MAY_LOOP, 2},
    {"for (" COUNTER " = $x % 3u; @ < 9u; @--) {?k$L}", MAY_LOOP},
    {"for (" COUNTER " = $x % 5u; @ < words[0] + 11u; @ += 3u) {?k$L}", MAY_LOOP},
    {"{ " COUNTER " = $x % 4u; while (@ > 0u) { @--;?k$L} }", MAY_LOOP, 2},
    {"{ " COUNTER " = 0u; " OR("loop {", "do") " {?k$L} "
     OR("continuing { @++; break if @ > 2u || ", "while (!(++@ > 2u || ") "$c" OR("; }", "));")
     OR(" }", "") " }", MAY_LOOP, 3},
    {"totals[thread] = $u % 3u; while (totals[thread] < 3u) { totals[thread]++; total += 7u; }", APART},
    {"{ " COUNTER " = $u % 8u; " VAR("%u", "@b") " = 0u; " OR("loop", "for (;;)") " { @b = words[@ % 61u] + $u; @++; "
     "if (@ > 9u || $b) { break; } } " MIX("@b") " }", APART, 2},
    // These are long enough for their loads to be made in batches.
    {ALONG_ROW("0u; @ < words[0] + 41u; @++", MIX("words[@b + @]")), APART, 2},
    {ALONG_ROW("40u; @ > $u % 4u; @--", MIX("words[@b + @] ^ words[@]")), APART},
    {ALONG_ROW("0u; @ < 70u; @++", "if (@b + @ < 61u) { " MIX("words[@b + @]") " }"), APART},
    {ALONG_ROW("@b; @ != 61u; @++", "if (@ >= @b + 37u) { break; } if (words[@] % 3u == 0u) { continue; } "
               MIX("words[@]")), APART},
    {ALONG_ROW("0u; @ < 40u; @ += words[0] + 1u", ATOMIC("Add", "sums.counts[words[@b + @] % 16u]", "@")), APART},
    {"?n$h { " MIX("%u(@)") "$L}", MAY_LOOP | APART, 2},
    {"?n$h { " MIX("1u") " }", APART, 3},

    {"tile[lane] = $u; " BARRIER " " MIX("tile[$u % $gu]") " " BARRIER, TOGETHER, 20},
    {BARRIER, TOGETHER, 4},
    {"if (lane == $w % $gu) { " OR("atomicStore(&best, ", "best = (") "$i); } " BARRIER " "
     ATOMIC("Max", "best", "$i") " " BARRIER " " MIX("%u(" OR("atomicLoad(&best)", "best") ")") " " BARRIER,
     TOGETHER, 4},

    // Which threads share a subgroup differs between devices, so only what does not is kept.
    {"?u" IF_ELECTED("subgroupAdd($t)", ATOMIC("Add", "sums.sum", "@")), SUBGROUPS, 4},
    {"?u" IF_ELECTED("subgroupXor($t)", ATOMIC("Xor", "sums.parity", "@")), SUBGROUPS, 2},
    {"?u" IF_ELECTED("subgroupMax($t)", ATOMIC("Max", "sums.most", "@")), SUBGROUPS, 2},
    {"?u" IF_ELECTED("%u(subgroupMin($i))", ATOMIC("Min", "sums.least", "%i(@)")), SUBGROUPS, 2},
    {"?u" IF_ELECTED("%u(" OR("countOneBits", "bitCount") "(subgroupBallot($b).x))",
                     ATOMIC("Add", "sums.sum", "@")), SUBGROUPS, 2},
    {"?u{ " LET("%t", "@") " = $t; " MIX("subgroupInclusiveAdd(@) - subgroupExclusiveAdd(@)") " }", SUBGROUPS, 3},
    {"?u" MIX("subgroupShuffle($t, member)"), SUBGROUPS, 2},
    {"?u{ " LET("%t", "@b") " = $t; " IF_ELECTED("subgroupBroadcastFirst(@b) - @b", MIX("@ - total * 30u")) " }",
     SUBGROUPS, 2},
    {"{ " LET("bool", "@") " = $b; " LET("bool", "@b") " = subgroupAny(@); " MIX("%u(@b || !@)") " }", SUBGROUPS},
    // All of the threads take part in a sum that only some use.
    {"?u{ " LET("%t", "@") " = $t; " LET("%t", "@b") " = subgroupAdd(@); " LET("%t", "@c") " = subgroupAdd(@ * 3u); "
     MIX("select(@c, @b * 3u, $b) - subgroupAdd(@ * 5u) + 2u * subgroupAdd(@)") " }", SUBGROUPS, 3},
    {NULL}};

const char common_declarations[] = OR(
    "struct Sums { sum: atomic<u32>, parity: atomic<u32>, most: atomic<u32>, least: atomic<i32>,\n"
    "              counts: array<atomic<u32>, 16>, peaks: array<atomic<u32>, 4500> }\n"
    "const TABLE = array(3u, 0xffffffffu, 0u, 77u, 0x80000000u);\n"
    "@group(0) @binding(0) var<storage> words: array<u32>;\n"
    "@group(0) @binding(4) var<storage, read_write> sums: Sums;\n"
    "@group(0) @binding(5) var<storage, read_write> totals: array<u32>;\n"
    "var<private> total = 1u;\n"
    "var<private> zero = 0u;\n"
    "var<private> spare = 5u;\n"
    "var<private> thread: u32;\n"
    "var<private> lane: u32;\n"
    "var<private> member: u32;\n",
    "#define select(a, b, c) ((c) ? (b) : (a))\n"
    "const uint TABLE[] = {3u, 0xffffffffu, 0u, 77u, 0x80000000u};\n"
    "layout(binding = 0) readonly buffer Words { uint words[]; };\n"
    "layout(binding = 4, std430) buffer Sums { uint sum, parity, most; int least; uint counts[16], peaks[4500]; } sums;\n"
    "layout(binding = 5) buffer Totals { uint totals[]; };\n"
    "uint total = 1u, zero = 0u, spare = 5u, thread, lane, member;\n");
// clang-format on
