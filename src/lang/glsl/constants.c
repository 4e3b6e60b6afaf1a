// The statements and declarations, which say what each name means where it is used.
#include "lang/glsl/constants.h"

#include "lang/glsl/expression.h"

#include <string.h>

typedef struct Reader {
    Parser parser;
    LIST(Symbol *) declared; // in the scopes that are open
    Symbol *workgroup_size;
} Reader;

// What stands ahead of a declaration's names.
typedef struct Specifiers {
    Value type;
    bool is_array, has_id, has_const;
    uint32_t const_at;
} Specifiers;

typedef enum Place { IN_SCOPE, IN_STRUCT, IN_PARAMETERS } Place;

static GlslToken next_of(const Reader *reader) {
    return token_at(&reader->parser, reader->parser.at);
}

static Symbol *declare(Reader *reader, GlslToken name, Term term) {
    Parser *parser = &reader->parser;
    void **slot = map_slot(parser->arena, &parser->symbols, name.start, name.size);
    Symbol *symbol = NEW(parser->arena, Symbol);
    *symbol = (Symbol){term, name, .shadowed = *slot};
    *slot = symbol;
    PUSH(parser->arena, reader->declared, symbol);
    return symbol;
}

// `scope` is how many symbols there were when it opened.
static void close_scope(Reader *reader, uint32_t scope) {
    Parser *parser = &reader->parser;
    while (reader->declared.count > scope) {
        const Symbol *symbol = reader->declared.items[--reader->declared.count];
        *map_slot(parser->arena, &parser->symbols, symbol->name.start, symbol->name.size) =
            symbol->shadowed;
    }
}

// False if there are none.
static bool parse_array_sizes(Parser *parser) {
    bool found = false;
    for (; accept(parser, "["); found = true) {
        parse_expression(parser);
        accept(parser, "]");
    }
    return found;
}

static uint32_t after_brackets(const Parser *parser, uint32_t at) {
    for (uint32_t depth = 0; at < parser->tokens.count; at++) {
        GlslToken token = token_at(parser, at);
        if ((!depth && !spells(token, "[")) || spells(token, ";"))
            break;
        depth += (uint32_t)spells(token, "[") - spells(token, "]");
    }
    return at;
}

static void parse_layout(Reader *reader, Specifiers *specifiers) {
    static const char prefix[] = "local_size_";
    const size_t axis_at = sizeof prefix - 1;
    Parser *parser = &reader->parser;
    Term *size = &reader->workgroup_size->term;
    do {
        GlslToken name = next_of(reader);
        parser->at += name.word;
        Value value = accept(parser, "=") ? parse_assignment(parser).value : (Value){0};
        specifiers->has_id |= spells(name, "constant_id");
        if (name.size <= axis_at || strncmp(name.start, prefix, axis_at) != 0)
            continue;
        uint32_t axis = (uint32_t)(name.start[axis_at] - 'x');
        size->constant &= name.size == axis_at + 1; // else it ends with _id
        if (axis < 3 && value.count == 1 && size->constant)
            size->value.numbers[axis] = value.numbers[0];
        else
            size->value.count = 0;
    } while (accept(parser, ","));
    accept(parser, ")");
}

static void parse_block(Reader *reader, Place place);
static void parse_simple_statement(Reader *reader, Place place);

// False if the statement is no declaration. A word is a qualifier or a type if a word follows it.
static bool parse_specifiers(Reader *reader, Specifiers *specifiers) {
    Parser *parser = &reader->parser;
    uint32_t first = parser->at;
    for (GlslToken word; (word = next_of(reader)).word;) {
        if (spells(word, "layout") && spells(token_at(parser, parser->at + 1), "(")) {
            parser->at += 2;
            parse_layout(reader, specifiers);
            continue;
        }
        uint32_t end = after_type_name(parser, parser->at);
        GlslToken after = token_at(parser, after_brackets(parser, end));
        if (!after.word && !spells(after, "{"))
            break;
        Value type;
        if (spells(word, "const")) {
            specifiers->has_const = true;
            specifiers->const_at = parser->at;
        } else if (find_type(word, &type)) {
            specifiers->type = type;
        } else if (spells(token_at(parser, parser->at - 1), "struct")) {
            declare(reader, word, (Term){0})->is_struct = true;
        }
        parser->at = end;
        specifiers->is_array |= parse_array_sizes(parser);
        if (accept(parser, "{"))
            parse_block(reader, IN_STRUCT);
    }
    return parser->at > first;
}

static void parse_function(Reader *reader, GlslToken name) {
    Parser *parser = &reader->parser;
    declare(reader, name, (Term){0});
    uint32_t scope = reader->declared.count;
    descend(parser);
    do
        parse_simple_statement(reader, IN_PARAMETERS);
    while (accept(parser, ","));
    ascend(parser);
    accept(parser, ")");
    if (accept(parser, "{"))
        parse_block(reader, IN_SCOPE);
    close_scope(reader, scope);
}

static void note_member(Parser *parser, GlslToken name, Kind kind) {
    void **slot = map_slot(parser->arena, &parser->members, name.start, name.size);
    if (!*slot || *(Kind *)*slot < kind)
        *slot = arena_copy(parser->arena, &kind, sizeof kind);
}

// Gives what the name stands for, which is nothing unless it is a constant.
static Term parse_variable(Parser *parser, const Specifiers *specifiers) {
    bool is_array = parse_array_sizes(parser) || specifiers->is_array;
    if (!accept(parser, "="))
        return (Term){0};
    parser->declares_no_matrix = specifiers->type.count;
    Term term = parse_initializer(parser, specifiers->type.kind);
    if (!specifiers->has_const || specifiers->has_id)
        return (Term){0};
    bool fits = !is_array && term.value.count == specifiers->type.count;
    term.value = convert_value(fits ? term.value : (Value){0}, specifiers->type.kind);
    return term;
}

// An expression, or a declaration up to its semicolon.
static void parse_simple_statement(Reader *reader, Place place) {
    Parser *parser = &reader->parser;
    Specifiers specifiers = {{KIND_STRUCT}};
    if (!parse_specifiers(reader, &specifiers)) {
        (place == IN_PARAMETERS ? parse_assignment : parse_expression)(parser);
        return;
    }
    uint32_t first = reader->declared.count;
    bool hidden = false;
    for (GlslToken name; (name = next_of(reader)).word;) {
        parser->at++;
        if (accept(parser, "(")) {
            parse_function(reader, name);
            return;
        }
        Term term = parse_variable(parser, &specifiers);
        hidden |= term.hidden;
        if (place == IN_STRUCT)
            note_member(parser, name, specifiers.type.kind);
        else
            declare(reader, name, term);
        if (place == IN_PARAMETERS || !accept(parser, ","))
            break;
    }
    // A constant whose value is hidden must become a variable, and so must those declared with it.
    if (hidden)
        parser->edits[specifiers.const_at] = (Edit){"", specifiers.const_at};
    for (uint32_t i = first; hidden && i < reader->declared.count; i++)
        reader->declared.items[i]->term.hidden = true;
}

static void parse_statement(Reader *reader, Place place);

// What follows `if`, `for`, `while` or `switch`: a head in brackets, and a statement.
static void parse_controlled(Reader *reader) {
    Parser *parser = &reader->parser;
    uint32_t scope = reader->declared.count;
    accept(parser, "(");
    do
        parse_simple_statement(reader, IN_SCOPE);
    while (accept(parser, ";"));
    accept(parser, ")");
    parse_statement(reader, IN_SCOPE);
    close_scope(reader, scope);
}

// A chain of "else if" may be as long as a table, so this does not recurse along it.
static void parse_if(Reader *reader) {
    Parser *parser = &reader->parser;
    for (parse_controlled(reader); accept(parser, "else"); parse_controlled(reader)) {
        if (!accept(parser, "if")) {
            parse_statement(reader, IN_SCOPE);
            return;
        }
    }
}

static void parse_statement(Reader *reader, Place place) {
    Parser *parser = &reader->parser;
    while (next_of(reader).directive)
        parser->at++;
    parser->at = after_brackets(parser, parser->at); // attributes, such as [[unroll]]
    descend(parser);
    if (accept(parser, "{")) {
        parse_block(reader, place);
    } else if (accept(parser, "if")) {
        parse_if(reader);
    } else if (accept(parser, "for") || accept(parser, "while") || accept(parser, "switch")) {
        parse_controlled(reader);
    } else if (accept(parser, "do")) {
        parse_statement(reader, place);
        parse_statement(reader, place);
    } else if (accept(parser, "return") || accept(parser, "case")) {
        parse_expression(parser);
        accept(parser, ";");
    } else {
        parse_simple_statement(reader, place);
        accept(parser, ";");
    }
    ascend(parser);
}

// Reads up to and past the closing brace, or to the end of the text.
static void parse_block(Reader *reader, Place place) {
    Parser *parser = &reader->parser;
    uint32_t scope = reader->declared.count;
    while (parser->at < parser->tokens.count && !accept(parser, "}")) {
        uint32_t first = parser->at;
        parse_statement(reader, place);
        parser->at += parser->at == first; // it is the colon of a label, or a mistake
    }
    close_scope(reader, scope);
}

static const char *write_edited(const Parser *parser) {
    TokenWriter writer = {text_new(parser->arena), UINT32_MAX};
    for (uint32_t at = 0; at < parser->tokens.count; at++) {
        const Edit *edit = &parser->edits[at];
        writer_move_to(&writer, token_at(parser, at));
        for (uint32_t i = 0; i < edit->opens; i++)
            text_add(&writer.text, "(0, ");
        if (edit->text) {
            text_add(&writer.text, edit->text);
            at = edit->last;
        } else {
            write_token(&writer, token_at(parser, at));
        }
        for (uint32_t i = 0; i < parser->edits[at].closes; i++)
            text_add(&writer.text, ")");
    }
    return writer.text.data;
}

const char *settle_constants(Arena *arena, const GlslFiles *files, GlslTokens tokens) {
    static const char size_name[] = "gl_WorkGroupSize";
    Reader reader = {parser_new(arena, files, tokens)};
    reader.workgroup_size = declare(&reader, (GlslToken){size_name, sizeof size_name - 1},
                                    (Term){{KIND_UINT, 3, {1, 1, 1}}, .constant = true});
    while (reader.parser.at < tokens.count)
        parse_block(&reader, IN_SCOPE);
    return write_edited(&reader.parser);
}
