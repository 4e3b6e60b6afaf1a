#include "lang/glsl/expression.h"

#include "lang/glsl/report.h"

#include <string.h>

enum { MAX_NESTING = 600 };

typedef LIST(Term) Terms;

Parser parser_new(Arena *arena, const GlslFiles *files, GlslTokens tokens) {
    return (Parser){arena, files, tokens, .edits = NEW_ARRAY(arena, Edit, tokens.count + 1)};
}

GlslToken token_at(const Parser *parser, uint32_t at) {
    return at < parser->tokens.count ? parser->tokens.items[at] : (GlslToken){""};
}

bool accept(Parser *parser, const char *text) {
    bool found = spells(token_at(parser, parser->at), text);
    parser->at += found;
    return found;
}

static void expect(Parser *parser, const char *text) {
    parser->malformed |= !accept(parser, text);
}

void descend(Parser *parser) {
    if (++parser->depth > MAX_NESTING)
        fail_at_token(parser->arena, parser->files, token_at(parser, parser->at - 1),
                      "is nested too deeply; split it up");
}

void ascend(Parser *parser) {
    parser->depth--;
}

uint32_t after_type_name(const Parser *parser, uint32_t at) {
    if (!spells(token_at(parser, at), "coopmat") || !spells(token_at(parser, at + 1), "<"))
        return at + 1;
    for (int depth = 0; at < parser->tokens.count; at++) {
        GlslToken token = token_at(parser, at);
        depth += spells(token, "(") - spells(token, ")");
        if (!depth && (spells(token, ">") || spells(token, ";")))
            return at + 1;
    }
    return at;
}

// Writes its value in its place.
static void replace(Parser *parser, Term *term) {
    Edit *edit = &parser->edits[term->first];
    *edit = (Edit){value_text(parser->arena, term->value), term->last};
    parser->edits[term->last].closes = 0;
    term->hidden = false;
}

// Makes it "(0, term)", which has the same type and value and is no constant.
static void hide(Parser *parser, Term *term) {
    if (term->hidden)
        return;
    parser->edits[term->first].opens++;
    parser->edits[term->last].closes++;
    term->hidden = true;
}

// What is made of the operands, from the token `first` to the last one read.
static Term combine(const Parser *parser, uint32_t first, const Term *operands, uint32_t count) {
    Term term = {.constant = true, .first = first, .last = parser->at - 1};
    for (uint32_t i = 0; i < count; i++) {
        term.constant &= operands[i].constant;
        term.hidden |= operands[i].hidden;
        term.has_matrix_array |= operands[i].has_matrix_array;
    }
    return term;
}

// The result of an operation that glslang would carry out if its operands are constant.
static Term settle(Parser *parser, uint32_t first, Term *operands, uint32_t count, Value value,
                   bool converts_to_real) {
    Term term = combine(parser, first, operands, count);
    term.value = term.constant ? value : (Value){value.kind};
    Term *widest = operands; // a float literal that was hidden would lose the digits of a double
    for (uint32_t i = 1; i < count; i++)
        widest = operands[i].value.kind > widest->value.kind ? &operands[i] : widest;
    if (!term.constant || !count || !(converts_to_real || is_real(widest->value.kind)))
        return term;
    if (value.count) {
        replace(parser, &term);
    } else if (!term.hidden) {
        hide(parser, widest);
        term.hidden = true;
    }
    return term;
}

// glslang converts each constant argument of a constructor, whatever the others are.
static void convert(Parser *parser, Term *term, Kind kind) {
    Value from = term->value, to = convert_value(from, kind);
    if (!term->constant || kind == KIND_STRUCT || !(is_real(from.kind) || is_real(kind)))
        return;
    if (!to.count && is_real(from.kind) && from.kind != kind)
        hide(parser, term);
    if (to.count && memcmp(from.numbers, to.numbers, to.count * sizeof *to.numbers) != 0) {
        term->value = to;
        replace(parser, term);
    }
}

// Reads up to and past the closing bracket.
static Terms parse_list(Parser *parser, Kind kind, const char *close) {
    Terms terms = {0};
    while (!accept(parser, close)) {
        Term term = parse_initializer(parser, kind);
        PUSH(parser->arena, terms, term);
        if (!accept(parser, ",")) {
            expect(parser, close);
            break;
        }
    }
    return terms;
}

static Value *values_of(Arena *arena, Terms terms) {
    Value *values = NEW_ARRAY(arena, Value, terms.count);
    for (uint32_t i = 0; i < terms.count; i++)
        values[i] = terms.items[i].value;
    return values;
}

static bool may_be_matrices(Terms parts) {
    return parts.count > 1 && !parts.items[0].value.count;
}

// glslang takes a constant array whose one element is an array of matrices for a matrix that is
// made from another, and keeps only the first. So a list that could be one is left to the device.
static void hide_lone_array(Parser *parser, Terms parts, Kind kind) {
    Term *leaf = &parser->leaf;
    bool is_scalar = leaf->value.count == 1;
    if (parts.count != 1 || !parts.items[0].constant || parts.items[0].hidden ||
        parts.items[0].value.count || !parts.items[0].has_matrix_array ||
        !is_real(is_scalar ? kind : leaf->value.kind))
        return;
    if (is_scalar) { // a literal would lose the digits of a double
        leaf->value = convert_value(leaf->value, kind);
        replace(parser, leaf);
    }
    hide(parser, leaf);
    parts.items[0].hidden = true;
}

static Term parse_constructor(Parser *parser, uint32_t first, Value type) {
    uint32_t rank = 0;
    for (; accept(parser, "["); rank++)
        parse_list(parser, KIND_STRUCT, "]");
    bool is_array = rank > 0;
    if (!accept(parser, "("))
        return (Term){.first = first, .last = parser->at - 1};
    Terms arguments = parse_list(parser, is_array ? type.kind : KIND_STRUCT, ")");
    for (uint32_t i = 0; i < arguments.count && !is_array; i++)
        convert(parser, &arguments.items[i], type.kind);
    if (rank > 1)
        hide_lone_array(parser, arguments, type.kind);
    Term term = combine(parser, first, arguments.items, arguments.count);
    term.has_matrix_array |= is_array && !type.count && may_be_matrices(arguments);
    term.value = term.constant && !is_array
                     ? construct_value(type, values_of(parser->arena, arguments), arguments.count)
                     : (Value){type.kind};
    return term;
}

static Term parse_call(Parser *parser, uint32_t first, bool is_own) {
    GlslToken name = token_at(parser, first);
    Terms arguments = parse_list(parser, KIND_STRUCT, ")");
    Value *values = values_of(parser->arena, arguments);
    Value value = apply_function(name, values, arguments.count);
    bool is_known = value.kind != KIND_STRUCT;
    if (is_own && !is_known) {
        Term term = combine(parser, first, arguments.items, arguments.count);
        term.constant = false;
        return term;
    }
    if (!is_known) { // such as lessThan, transpose or findMSB
        value.kind = KIND_INT;
        for (uint32_t i = 0; i < arguments.count; i++)
            value.kind = MAX(value.kind, values[i].kind);
    }
    // Only glslang can tell whether the kernel's own function of that name is meant.
    value.count = is_own ? 0 : value.count;
    return settle(parser, first, arguments.items, arguments.count, value, is_real_function(name));
}

static Term parse_primary(Parser *parser) {
    uint32_t first = parser->at;
    GlslToken token = token_at(parser, first);
    Term term = {.first = first, .last = first};
    if (accept(parser, "(")) {
        term = parse_expression(parser);
        expect(parser, ")");
    } else if (read_literal(parser->arena, token, &term.value)) {
        parser->at++;
        term.constant = true;
    } else if (token.word || *token.start == '"') {
        parser->at = after_type_name(parser, first);
        const Symbol *symbol = map_get(&parser->symbols, token.start, token.size);
        Value type = {KIND_STRUCT};
        if ((symbol && symbol->is_struct) || find_type(token, &type))
            return parse_constructor(parser, first, type);
        if (accept(parser, "("))
            return parse_call(parser, first, symbol || parser->at > first + 2);
        term = symbol ? symbol->term : (Term){0};
    } else {
        parser->malformed = true;
        return (Term){.first = first, .last = first};
    }
    term.first = first;
    term.last = parser->at - 1;
    return term;
}

static void parse_member(Parser *parser, Term *term) {
    GlslToken name = token_at(parser, parser->at);
    parser->at += name.word;
    const Kind *kind = map_get(&parser->members, name.start, name.size);
    if (accept(parser, "(")) { // length(), which is a constant unless the array is a buffer's
        expect(parser, ")");
        *term = (Term){{KIND_INT}, true, .first = term->first};
    } else if (term->value.kind == KIND_STRUCT) {
        term->value = (Value){kind ? *kind : KIND_STRUCT};
    } else {
        term->value = select_components(term->value, name);
    }
}

static void parse_index(Parser *parser, Term *term) {
    Term index = parse_expression(parser);
    expect(parser, "]");
    double at = index.value.numbers[0];
    bool known = index.value.count == 1 && at >= 0 && at < term->value.count;
    term->value = (Value){term->value.kind, known, {known ? term->value.numbers[(int)at] : 0}};
    term->constant &= index.constant;
    term->hidden |= index.hidden;
}

static Term parse_postfix(Parser *parser) {
    Term term = parse_primary(parser);
    bool lost_const = term.hidden && term.first == term.last;
    for (;;) {
        if (accept(parser, "["))
            parse_index(parser, &term);
        else if (accept(parser, "."))
            parse_member(parser, &term);
        else
            break;
        term.last = parser->at - 1;
    }
    // A constant that has become a variable is hidden again, so that nothing can assign to it.
    if (lost_const && term.hidden) {
        term.hidden = false;
        (term.value.count ? replace : hide)(parser, &term);
    }
    while (accept(parser, "++") || accept(parser, "--"))
        term = (Term){.first = term.first, .last = parser->at - 1};
    return term;
}

static Term parse_unary(Parser *parser) {
    uint32_t first = parser->at;
    GlslToken sign = token_at(parser, first);
    bool steps = accept(parser, "++") || accept(parser, "--");
    bool is_unary = steps || accept(parser, "-") || accept(parser, "+") || accept(parser, "!") ||
                    accept(parser, "~");
    descend(parser);
    Term term = is_unary ? parse_unary(parser) : parse_postfix(parser);
    ascend(parser);
    if (is_unary) // these are exact, so glslang may carry them out
        term.value = steps ? (Value){0} : apply_unary(sign, term.value);
    term.constant &= !steps;
    term.first = first;
    return term;
}

static Term parse_binary(Parser *parser, uint32_t least) {
    Term left = parse_unary(parser);
    for (;;) {
        GlslToken sign = token_at(parser, parser->at);
        uint32_t precedence = precedence_of(sign);
        if (precedence < least)
            return left;
        parser->at++;
        Term operands[] = {left, parse_binary(parser, precedence + 1)};
        left = settle(parser, left.first, operands, 2,
                      apply_binary(sign, left.value, operands[1].value), false);
    }
}

// A chain of them may be as long as a table, so this does not recurse.
static Term parse_conditional(Parser *parser) {
    Term last = parse_binary(parser, 1);
    Terms earlier = {0};
    while (accept(parser, "?")) {
        descend(parser);
        Term if_true = parse_expression(parser);
        ascend(parser);
        PUSH(parser->arena, earlier, last);
        PUSH(parser->arena, earlier, if_true);
        expect(parser, ":");
        last = parse_binary(parser, 1);
    }
    for (uint32_t i = earlier.count; i; i -= 2) {
        Term parts[] = {earlier.items[i - 2], earlier.items[i - 1], last};
        Kind kind = MAX(parts[1].value.kind, last.value.kind);
        last = combine(parser, parts[0].first, parts, 3);
        last.value = (Value){kind};
        if (last.constant && parts[0].value.count == 1)
            last.value = convert_value(parts[parts[0].value.numbers[0] != 0 ? 1 : 2].value, kind);
    }
    return last;
}

static bool accept_assignment(Parser *parser) {
    GlslToken token = token_at(parser, parser->at);
    bool found = token.size && !token.directive && token.start[token.size - 1] == '=';
    parser->at += found;
    return found;
}

Term parse_assignment(Parser *parser) {
    Term term = parse_conditional(parser);
    while (accept_assignment(parser)) {
        Term right = parse_conditional(parser);
        term = (Term){.hidden = right.hidden, .first = term.first, .last = right.last};
    }
    return term;
}

Term parse_expression(Parser *parser) {
    Term term = parse_assignment(parser);
    while (accept(parser, ",")) {
        Term right = parse_assignment(parser);
        term = (Term){.hidden = right.hidden, .first = term.first, .last = right.last};
    }
    return term;
}

Term parse_initializer(Parser *parser, Kind kind) {
    uint32_t first = parser->at;
    if (accept(parser, "{")) {
        descend(parser);
        Terms parts = parse_list(parser, kind, "}");
        ascend(parser);
        hide_lone_array(parser, parts, kind);
        Term term = combine(parser, first, parts.items, parts.count);
        term.has_matrix_array |= !parser->declares_no_matrix && may_be_matrices(parts);
        term.value = (Value){kind};
        return term;
    }
    Term term = parse_assignment(parser);
    if (term.value.kind != KIND_BOOL && term.value.kind <= kind) // else glslang must refuse it
        convert(parser, &term, kind);
    parser->leaf = term;
    return term;
}
