// Works out what a print shows, from the types of its values or from its format.
//
// The host gives printf only conversions that it rebuilds from these fields, never a user's text.
#include "spirv/prints.h"

#include "base/text.h"
#include "spirv/opcodes.h"

#include <string.h>

enum { MAX_WIDTH = 200 }; // and precision

typedef struct Describer {
    Arena *arena;
    const Inst *print;
    Text pending; // since the last field
    LIST(PrintField) fields;
    uint32_t words;
} Describer;

PRINTF_LIKE(2, 3) static _Noreturn void refuse(const Describer *describer, const char *why, ...) {
    const SourceLine *line = &describer->print->line;
    Text message = text_new(describer->arena);
    if (line->file)
        text_format(&message, "%s:%u: error: ", line->file, line->line);
    text_add(&message, describer->print->name ? "debugPrintfEXT " : "print ");
    va_list arguments;
    va_start(arguments, why);
    text_format_list(&message, why, arguments);
    va_end(arguments);
    arena_fail(describer->arena, SHOAL_ERROR_COMPILE, "%s", message.data);
}

static void add_field(Describer *describer, Inst *scalar, PrintField field) {
    if (describer->fields.count == MAX_PRINTED_SCALARS)
        refuse(describer, "shows at most %d numbers at once; print fewer", MAX_PRINTED_SCALARS);
    field.before = describer->pending.data;
    field.kind = scalar->op;
    field.bits = (uint8_t)type_bits(scalar);
    field.is_signed = scalar->op == SpvOpTypeInt && literal(scalar, 1);
    PUSH(describer->arena, describer->fields, field);
    describer->words += field.bits == 64 ? 2 : 1;
    describer->pending = text_new(describer->arena);
}

static void describe_value(Describer *describer, Inst *type) {
    if (op_has(type->op, TRAIT_SCALAR_TYPE)) {
        add_field(describer, type, (PrintField){0});
        return;
    }
    if (!type_child_count(type))
        refuse(describer, "shows only numbers, and arrays and structs of a fixed size");
    bool is_struct = type->op == SpvOpTypeStruct, is_array = type->op == SpvOpTypeArray;
    text_format(&describer->pending, "%s%c", is_struct && type->name ? type->name : "",
                is_array ? '[' : '(');
    for (uint32_t i = 0; i < type_child_count(type); i++) {
        text_add(&describer->pending, i ? ", " : "");
        if (type->member_names && type->member_names[i])
            text_format(&describer->pending, "%s: ", type->member_names[i]);
        describe_value(describer, type_child(type, i));
    }
    text_add(&describer->pending, is_array ? "]" : ")");
}

// What follows one % of a format.
typedef struct Specifier {
    PrintField field;
    uint32_t components;
    bool is_long;
    const char *end;
} Specifier;

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

static int read_width(const Describer *describer, const char **at) {
    int number = 0;
    for (; is_one_of(**at, "0123456789"); ++*at)
        if ((number = number * 10 + **at - '0') > MAX_WIDTH)
            refuse(describer, "takes a width or precision of at most %d", MAX_WIDTH);
    return number;
}

// %[flags][width][.precision][v2, v3 or v4][l]conversion
static Specifier read_specifier(const Describer *describer, const char *percent) {
    Specifier specifier = {.field.precision = -1, .components = 1};
    PrintField *field = &specifier.field;
    const char *at = percent + 1;
    for (; is_one_of(*at, "-+ #0"); at++)
        if (!strchr(field->flags, *at))
            field->flags[strlen(field->flags)] = *at;
    field->width = read_width(describer, &at);
    if (*at == '.') {
        at++;
        field->precision = read_width(describer, &at);
    }
    if (*at == 'v' && is_one_of(at[1], "234")) {
        specifier.components = (uint32_t)(at[1] - '0');
        at += 2;
    }
    specifier.is_long = *at == 'l';
    at += specifier.is_long;
    if (!is_one_of(*at, "diuoxXaAeEfFgG"))
        refuse(describer,
               "does not know '%.*s'; it has %%d, %%i, %%u, %%o, %%x, %%f, %%e, %%g and %%a, with "
               "v2, v3 or v4 for a vector and l for 64 bits, as in %%v4f and %%lu",
               (int)(at - percent) + (*at != 0), percent);
    field->conversion = *at;
    specifier.end = at + 1;
    return specifier;
}

static bool suits(const Specifier *specifier, Inst *type) {
    Inst *scalar = type_scalar(type);
    bool wants_real = !is_one_of(specifier->field.conversion, "diuoxX");
    return type_components(type) == specifier->components &&
           wants_real == (scalar->op == SpvOpTypeFloat) &&
           (wants_real || specifier->is_long == (type_bits(scalar) == 64));
}

static const char *specifier_for(Arena *arena, Inst *type) {
    Inst *scalar = type_scalar(type);
    const char *vector = type == scalar ? "" : arena_format(arena, "v%u", type_components(type));
    if (scalar->op == SpvOpTypeFloat)
        return arena_format(arena, "%%%sf", vector);
    return arena_format(arena, "%%%s%s%c", vector, type_bits(scalar) == 64 ? "l" : "",
                        scalar->op == SpvOpTypeInt && literal(scalar, 1) ? 'd' : 'u');
}

// Gives the rest of the format.
static const char *describe_argument(Describer *describer, const char *percent, uint32_t index) {
    Specifier specifier = read_specifier(describer, percent);
    int length = (int)(specifier.end - percent);
    if (index == describer->print->count)
        refuse(describer, "has no value for '%.*s'; give it one, or write %%%% for a percent sign",
               length, percent);
    Inst *type = operand(describer->print, index)->type;
    if (!op_has(type->op, TRAIT_SCALAR_TYPE | TRAIT_VECTOR_TYPE))
        refuse(describer, "takes scalars and vectors, and value %u is neither; print its parts",
               index + 1);
    // Vulkan's validation layer has %ul as another name for %lx.
    if (specifier.field.conversion == 'u' && !specifier.is_long && *specifier.end == 'l' &&
        type_bits(type) == 64) {
        specifier.field.conversion = 'x';
        specifier.is_long = true;
        specifier.end++;
    }
    if (!suits(&specifier, type))
        refuse(describer, "has '%.*s' for value %u, whose type needs '%s'", length, percent,
               index + 1, specifier_for(describer->arena, type));
    for (uint32_t i = 0; i < specifier.components; i++) {
        text_add(&describer->pending, i ? ", " : "");
        add_field(describer, type_scalar(type), specifier.field);
    }
    return specifier.end;
}

// As the specification says, values past the end of the format are ignored.
static void describe_format(Describer *describer, const char *at) {
    for (uint32_t next = 0; *at;) {
        if (at[0] == '%' && at[1] != '%') {
            at = describe_argument(describer, at, next++);
            continue;
        }
        // Each print is a line of its own already.
        if (strcmp(at, "\n") != 0)
            text_add_bytes(&describer->pending, at, 1);
        at += *at == '%' ? 2 : 1;
    }
}

PrintSite describe_print(Arena *arena, const Inst *print) {
    Describer describer = {arena, print, text_new(arena)};
    if (print->name)
        describe_format(&describer, print->name);
    for (uint32_t i = 0; !print->name && i < print->count; i++) {
        text_add(&describer.pending, i ? " " : "");
        describe_value(&describer, operand(print, i)->type);
    }
    SourceLine line = print->line;
    line.file = line.file ? arena_string(arena, line.file) : NULL;
    return (PrintSite){line, describer.fields.items, describer.fields.count, describer.words,
                       describer.pending.data};
}
