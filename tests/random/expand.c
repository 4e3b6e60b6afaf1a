#include "random/expand.h"

#include <inttypes.h>
#include <string.h>

enum { EXPRESSION_DEPTH = 2, MAX_NESTING = 3, MAX_LOOPS = 2, MAX_WRAPPING_ROUNDS = 9 };

// One template, while it is expanded.
typedef struct Frame {
    const Type *subject;
    int depth; // that the expressions in it may have
    uint32_t name;
    uint32_t counters; // that it has put in scope
} Frame;

static void expand_in(Expander *expander, const char *pattern, Frame *frame);

static uint32_t below(Expander *expander, uint32_t limit) {
    return random_below(&expander->random, limit);
}

static uint32_t facts_of(const Type *type) {
    if (type->kind > VECTOR_TYPE)
        return AGGREGATE | (type->kind == MATRIX_TYPE ? MATRIX : 0);
    uint32_t shape = type->kind == SCALAR_TYPE ? SCALAR : VECTOR;
    if (type->letter == 'f')
        return shape | FLOAT;
    return shape | INTEGER | (type->letter == 'i' ? SIGNED : UNSIGNED) |
           (type->bits == 32 ? WORD : 0);
}

static const char *choose_rule(Expander *expander, const Rule *rules, uint32_t facts) {
    const char *chosen = NULL;
    for (uint32_t total = 0; rules->text; rules++) {
        uint32_t weight = MAX(rules->weight, 1);
        if (!(rules->needs & ~facts) && below(expander, total += weight) < weight)
            chosen = rules->text;
    }
    return chosen;
}

typedef struct Mark {
    uint32_t node;
    size_t size;
    bool uses_omitted; // of the node around this one
} Mark;

static Mark begin_node(Expander *expander, bool is_statement) {
    PUSH(expander->arena, expander->result->nodes, (Node){is_statement});
    Mark mark = {expander->result->nodes.count - 1, expander->text.size, expander->uses_omitted};
    expander->uses_omitted = false;
    return mark;
}

// An omitted node is generated and then taken back, so that what follows stays the same. Returns
// whether it was.
static bool end_node(Expander *expander, Mark mark) {
    const bool *omitted = expander->recipe.omitted;
    bool omit = omitted && (omitted[mark.node] || expander->uses_omitted);
    expander->result->nodes.items[mark.node].omitted = omit;
    expander->uses_omitted = mark.uses_omitted;
    if (!omit)
        return false;
    expander->text.data[expander->text.size = mark.size] = 0;
    for (uint32_t i = mark.node; i < expander->result->nodes.count; i++)
        expander->result->nodes.items[i].omitted = true;
    return true;
}

// Later names are likelier. A NULL type is held by any.
static const Name *choose_name(Expander *expander, const Type *type, bool writable) {
    const Name *chosen = NULL;
    for (uint32_t i = 0, total = 0; i < expander->names.count; i++) {
        const Name *name = &expander->names.items[i];
        uint32_t weight = 4 + i;
        if ((name->writable || !writable) && (!type || type_holds(name->type, type)) &&
            below(expander, total += weight) < weight)
            chosen = name;
    }
    return chosen;
}

static void write_place(Expander *expander, Name name, const Type *wanted, int depth) {
    text_add(&expander->text, name.text);
    expander->uses_omitted |= name.omitted;
    for (const Type *type = name.type; type != wanted;) {
        uint32_t index = below(expander, type->count);
        if (!type_holds(type_part(type, index), wanted))
            continue;
        if (type->kind == STRUCT_TYPE)
            text_format(&expander->text, ".m%u", index);
        else if (depth < -1 || below(expander, 2))
            text_format(&expander->text, "[%u]", index);
        else
            expand_in(expander, "[$u % $zu]", &(Frame){type, MIN(depth, 1) - 1});
        type = type_part(type, index);
    }
}

static const char *plain_value(const Type *type) {
    return type->kind == VECTOR_TYPE ? "%t(%s(seed & 15u))" : "%t(seed & 15u)";
}

static void write_value(Expander *expander, const Type *type, int depth) {
    bool aggregate = type->kind > VECTOR_TYPE;
    Mark mark = aggregate ? (Mark){0} : begin_node(expander, false);
    const Name *name = choose_name(expander, type, false);
    const char *rule = choose_rule(expander, value_rules, expander->facts | facts_of(type));
    if (name && (depth <= 0 || below(expander, 4) < (aggregate ? 3 : 1)))
        write_place(expander, *name, type, depth);
    else if (depth > 0)
        expand_in(expander, rule, &(Frame){type, depth - 1});
    else if (type->kind != SCALAR_TYPE)
        expand_in(expander, "%t($a)", &(Frame){type, depth - 1});
    else
        expand(expander, type->letter == 'f' ? "%t((seed >> $du) & 15u)" : "(%t(seed) ^ $k)", type);
    if (!aggregate && end_node(expander, mark))
        expand(expander, plain_value(type), type);
}

static void write_bool(Expander *expander, int depth) {
    Mark mark = begin_node(expander, false);
    const char *rule =
        depth > 0 ? choose_rule(expander, bool_rules, expander->facts) : "(($u & 4u) == 0u)";
    expand_in(expander, rule, &(Frame){NULL, depth - 1});
    if (end_node(expander, mark))
        text_add(&expander->text, "(seed > 0x7fffffffu)");
}

static void write_uniform(Expander *expander, int depth) {
    const char *chosen = NULL;
    for (uint32_t i = 0, seen = 0; i < expander->names.count; i++)
        if (expander->names.items[i].uniform && !below(expander, ++seen))
            chosen = expander->names.items[i].text;
    if (depth > 0 && below(expander, 3))
        chosen = choose_rule(expander, uniform_rules, 0);
    expand_in(expander, chosen, &(Frame){NULL, depth - 1});
}

static void write_constant(Expander *expander, const Type *type, uint64_t bits) {
    expand(expander, type->kind == VECTOR_TYPE ? "%t(%s(" : "(%s(", type);
    text_format(&expander->text, "0x%" PRIx64 "%s))", bits, type->bits > 32 ? OR("lu", "ul") : "u");
}

static void write_any_constant(Expander *expander, const Type *type) {
    if (type->kind <= VECTOR_TYPE) {
        write_constant(expander, type,
                       type->letter == 'f' ? below(expander, 16)
                                           : random_extreme(&expander->random, type->bits));
        return;
    }
    expand(expander, "%t(", type);
    for (uint32_t i = 0; i < type->count; i++) {
        write_any_constant(expander, type_part(type, i));
        text_add(&expander->text, i + 1 < type->count ? ", " : ")");
    }
}

// Tries loops with extreme bounds and steps until one ends within a few rounds.
static void write_wrapping_loop(Expander *expander, Frame *frame) {
    static const char *const symbols[] = {"<", "<=", ">", ">=", "!="};
    const Type *type = frame->subject;
    uint64_t sign = (uint64_t)1 << (type->bits - 1), mask = sign | (sign - 1);
    uint64_t bias = type->letter == 'i' ? sign : 0;
    uint64_t start, limit, step;
    uint32_t comparison, rounds;
    do {
        start = random_extreme(&expander->random, type->bits);
        limit = random_extreme(&expander->random, type->bits);
        step = random_extreme(&expander->random, type->bits);
        comparison = below(expander, COUNT_OF(symbols));
        for (rounds = 0; rounds <= MAX_WRAPPING_ROUNDS; rounds++) {
            uint64_t a = ((start + rounds * step) & mask) ^ bias, b = limit ^ bias;
            bool outcomes[] = {(a < b), a <= b, (a > b), a >= b, a != b};
            if (!outcomes[comparison])
                break;
        }
    } while (rounds < 2 || rounds > MAX_WRAPPING_ROUNDS);

    expand_in(expander, "for (" OR("var", "%t") " @ = ", frame);
    expand_in(expander, below(expander, 4) ? "%t(words[0]) + " : "%t(zero) + ", frame);
    write_constant(expander, type, start);
    expand_in(expander, arena_format(expander->arena, "; @ %s ", symbols[comparison]), frame);
    expand_in(expander, below(expander, 2) ? "%t(words[0]) + " : "", frame);
    write_constant(expander, type, limit);
    expand_in(expander, "; @ += ", frame);
    write_constant(expander, type, step);
    text_add(&expander->text, ")");
}

static void write_call(Expander *expander) {
    uint32_t function = below(expander, expander->function_count);
    // The first function never holds a barrier.
    if (expander->function_is_collective[function] && !(expander->facts & TOGETHER))
        function = 0;
    text_format(&expander->text, "part%u(", function);
    expander->calls_left--;
}

static void write_block(Expander *expander, char kind) {
    uint32_t names = expander->names.count, facts = expander->facts;
    expander->facts |= kind == 'L' ? MAY_BREAK | MAY_CONTINUE : kind == 'C' ? MAY_BREAK : 0;
    expander->loops += kind == 'L';
    expand_statements(expander, 1 + below(expander, 2));
    text_format(&expander->text, "\n%*s", 4 * expander->indent, "");
    expander->loops -= kind == 'L';
    expander->names.count = names;
    expander->facts = facts;
}

static const Type *type_named(Expander *expander, char letter, const Type *subject) {
    Types *types = &expander->types;
    switch (letter) {
    case 't':
        return subject;
    case 's':
        return vector_type(types, subject->letter, subject->bits, 1);
    case 'u':
    case 'i':
        return vector_type(types, letter, 32, 1);
    case 'U':
    case 'I':
        return vector_type(types, letter == 'U' ? 'u' : 'i', 32, subject->count);
    case 'n':
        return random_vector(types, "ui", subject->count);
    default:
        return vector_type(types, subject->letter, subject->bits, 2 + below(expander, 3));
    }
}

static void write_symbol(Expander *expander, char letter, Frame *frame) {
    const Type *subject = frame->subject;
    bool together = expander->facts & TOGETHER;
    Text *text = &expander->text;
    if (letter == 'b' || (letter == 'c' && !together)) {
        write_bool(expander, frame->depth);
    } else if (letter == 'c') {
        expand_in(expander, "$w % 3u != 1u", frame);
    } else if (letter == 'w' || (letter == 'x' && together)) {
        write_uniform(expander, frame->depth);
    } else if (letter == 'k') {
        write_any_constant(expander, subject);
    } else if (strchr("dmzg", letter)) {
        text_format(text, "%u",
                    letter == 'd'   ? 2 + below(expander, 16)
                    : letter == 'm' ? subject->bits - 1
                    : letter == 'z' ? subject->count
                                    : expander->workgroup_size);
    } else if (letter == 'a') {
        for (uint32_t i = 0; i < subject->count; i++) {
            text_add(text, i ? ", " : "");
            write_value(expander, type_part(subject, i), frame->depth - (subject->count > 4) * 3);
        }
    } else if (letter == 'f') {
        write_call(expander);
    } else if (letter == 'h') {
        write_wrapping_loop(expander, frame);
    } else if (strchr("BLC", letter)) {
        write_block(expander, letter);
    } else {
        write_value(expander, type_named(expander, letter == 'x' ? 'u' : letter, subject),
                    frame->depth);
    }
}

static const Type *type_of_some_place(Expander *expander, bool writable, bool integer) {
    const Type *type = choose_name(expander, NULL, writable)->type;
    while (type->kind != SCALAR_TYPE &&
           ((integer && type->kind > VECTOR_TYPE) || below(expander, 2)))
        type = type_part(type, below(expander, type->count));
    return integer && type->letter == 'f' ? type_named(expander, 'u', NULL) : type;
}

static void obey(Expander *expander, char letter, Frame *frame) {
    Types *types = &expander->types;
    if (strchr("vlk", letter)) {
        bool counter = letter == 'k';
        Name name = {arena_format(expander->arena, "v%u", frame->name),
                     counter ? type_named(expander, 'u', NULL) : frame->subject, letter == 'v',
                     counter && expander->facts & TOGETHER};
        PUSH(expander->arena, expander->names, name);
        frame->counters += counter;
    } else if (strchr("nVF", letter)) {
        uint32_t count = letter == 'n'   ? 1
                         : letter == 'V' ? 2 + below(expander, 3)
                                         : 1 + below(expander, 4);
        frame->subject = random_vector(types, letter == 'F' ? "f" : "ui", count);
    } else if (letter == 'a') {
        frame->subject = below(expander, 3) ? random_vector(types, "uif", 1 + below(expander, 4))
                                            : types->all.items[below(expander, types->all.count)];
    } else if (letter == 'u') {
        frame->subject = type_named(expander, 'u', NULL);
    } else {
        frame->subject = type_of_some_place(expander, letter != 'r', letter == 'P');
    }
}

static void expand_in(Expander *expander, const char *pattern, Frame *frame) {
    bool in_choice = false;
    for (const char *at = pattern; *at; at++) {
        in_choice = *at == '\1' || (in_choice && *at != '\3');
        if (*at == '@') {
            text_format(&expander->text, "v%u", frame->name);
        } else if (!strchr("$#%?", *at) || at[1] == ' ') {
            text_add_bytes(&expander->text, at, 1);
        } else if (*at == '$') {
            write_symbol(expander, *++at, frame);
        } else if (*at == '?') {
            obey(expander, *++at, frame);
        } else if (*at == '#') {
            const Type *type = type_named(expander, *++at, frame->subject);
            write_place(expander, *choose_name(expander, type, true), type, frame->depth);
        } else {
            // Inside a choice between the languages, only GLSL's half names a type.
            const Type *type = type_named(expander, *++at, frame->subject);
            if (in_choice)
                text_add(&expander->text, type->glsl);
            else
                text_format(&expander->text, OR("%s", "%s"), type->wgsl, type->glsl);
        }
    }
}

void expand(Expander *expander, const char *pattern, const Type *subject) {
    expand_in(expander, pattern, &(Frame){subject, EXPRESSION_DEPTH});
}

void expand_statement(Expander *expander, const char *pattern, const Type *subject) {
    Mark mark = begin_node(expander, true);
    text_format(&expander->text, "\n%*s", 4 * ++expander->indent, "");
    Frame frame = {subject, EXPRESSION_DEPTH, expander->next_name++};
    uint32_t names = expander->names.count;
    expand_in(expander, pattern, &frame);
    if (end_node(expander, mark) && expander->names.count > names)
        expander->names.items[names].omitted = true;
    expander->indent--;
    expander->names.count -= frame.counters;
}

static void write_random_statement(Expander *expander) {
    uint32_t facts = expander->facts;
    // Threads that part ways must all come back to the barriers that follow.
    if (facts & TOGETHER && !below(expander, 3))
        expander->facts &= ~(TOGETHER | MAY_BREAK | MAY_CONTINUE | MAY_RETURN);
    bool may_nest = expander->indent < MAX_NESTING;
    uint32_t here = expander->facts | (expander->facts & TOGETHER ? 0 : APART) |
                    (may_nest ? MAY_NEST : 0) |
                    (may_nest && expander->loops < MAX_LOOPS ? MAY_LOOP : 0) |
                    (expander->calls_left && expander->loops < MAX_LOOPS ? MAY_CALL : 0);

    expand_statement(expander, choose_rule(expander, statement_rules, here), NULL);
    expander->facts = facts;
}

void expand_statements(Expander *expander, uint32_t count) {
    while (count--)
        write_random_statement(expander);
}
