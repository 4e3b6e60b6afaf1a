// The user's expression goes into a kernel as it was written. What surrounds it gives its names
// their meaning. For `x[i] * s`, which is elementwise, each array is one element that has been
// loaded and widened already:
//
//     var<uniform> s: adaptive<f32>;
//     fn element(at: u32) -> Element { return expression(array(x[at])); }
//     fn expression(x: array<f32, 1>) -> Element { const i = 0; return Element(x[i] * s); }
//
// For `x[i] - x[0]`, which is not, `x` is a pointer to the whole array and `i` is a parameter.
#include "core/operations/element_code.h"

#include "lang/builder/compose.h"
#include "lang/builder/uses.h"
#include "lang/wgsl/wgsl.h"
#include "spirv/layout.h"

#include <string.h>

static bool has_word(const char *text, const char *word) {
    for (size_t length; *text; text += MAX(length, 1)) {
        bool is_member = *text == '.';
        length = is_member ? 1 + identifier_length(text + 1) : identifier_length(text);
        if (length == strlen(word) && strncmp(text, word, length) == 0)
            return true;
    }
    return false;
}

// Element `at` of an array, in its wide type.
static const char *load(Arena *arena, const char *array, shoal_type type, const char *at) {
    uint32_t bits = 8 * (uint32_t)shoal_type_size(type), each = 32 / bits;
    if (!is_narrow(type))
        return arena_format(arena, "%s[%s]", array, at);
    const char *low =
        arena_format(arena, "(%s[%s / %u] >> (%s %% %u * %u))", array, at, each, at, each, bits);
    if (type == SHOAL_TYPE_F16)
        return arena_format(arena, "unpack2x16float(%s).x", low);
    if (type == SHOAL_TYPE_BOOL)
        return arena_format(arena, "min(%s & 255, 1)", low);
    if (scalar_is_signed(type))
        return arena_format(arena, "(bitcast<i32>(%s << %u) >> %u)", low, 32 - bits, 32 - bits);
    return arena_format(arena, "(%s & %u)", low, (1U << bits) - 1);
}

// The user's name where that is free, so that a message can give it.
static const char *variable_for(const Text *text, const Elements *elements, const char *name) {
    static const char used_later[] =
        "at value element expression Element first_array assert bitcast min unpack2x16float";
    const char *variable = elements->expression ? name : "x";
    while (has_word(text->data, variable) || has_word(used_later, variable) ||
           (elements->expression && variable != name && has_word(elements->expression, variable)))
        variable = arena_format(text->arena, "%s_", variable);
    return variable;
}

static const char *renamed(Arena *arena, const char *expression, const char *name,
                           const char *variable) {
    Text text = text_new(arena);
    const char *rest = expression;
    for (Token token = first_plain_token(expression); token.size; token = next_free_token(token))
        if (token_is(token, name)) {
            text_format(&text, "%.*s%s", (int)(token.start - rest), rest, variable);
            rest = token.start + token.size;
        }
    text_add(&text, rest);
    return text.data;
}

static void declare_number(Text *text, const ElementName *name, uint32_t index,
                           const char *variable) {
    text_format(text,
                name->is_adaptive ? "@group(0) @binding(%u) var<uniform> %s: adaptive<%s>;\n"
                                  : "@group(0) @binding(%u) var<uniform> %s: %s;\n",
                index, variable, shoal_type_name(name->array.type));
}

// Gives what `element` passes on for the array.
static const char *declare_array(Text *text, const Elements *elements, uint32_t index,
                                 const char *variable) {
    Arena *arena = text->arena;
    const ElementName *name = &elements->names[index];
    shoal_type type = elements->elementwise ? name->array.type : wide_type(name->array.type);
    const char *wide = shoal_type_name(wide_type(type));
    text_format(text, "@group(0) @binding(%u) var<storage> %s: array<%s>;\n", index, variable,
                is_narrow(type) ? "u32" : wide);
    if (name->is_single)
        return load(arena, variable, type, "0u");
    if (!elements->elementwise)
        return arena_format(arena, "&%s", variable);
    if (!name->at_i)
        return arena_format(arena, "array(%s())", wide);
    const char *loaded = load(arena, variable, type, "at");
    return elements->expression ? arena_format(arena, "array(%s)", loaded) : loaded;
}

// Up to where the expression's own text starts.
static void open_expression(Text *text, const Elements *elements, const char *function,
                            const char *result) {
    text_format(text, elements->elementwise ? "fn %s(" : "fn %s(i: u32, ", function);
    for (uint32_t i = 0; i < elements->count_of_names; i++) {
        const ElementName *name = &elements->names[i];
        if (!name->number.kind)
            text_format(text,
                        name->is_single         ? "%s: %s, "
                        : elements->elementwise ? "%s: array<%s, 1>, "
                                                : "%s: ptr<storage, array<%s>>, ",
                        name->array.name, shoal_type_name(wide_type(name->array.type)));
    }
    text_format(text, ") %s { %s", result, elements->elementwise ? "const i = 0u; " : "");
}

void add_element_function(KernelText *out, const Elements *elements) {
    Text *text = &out->text;
    Text passed = text_new(text->arena);
    const char *expression = elements->expression;
    for (uint32_t i = 0; i < elements->count_of_names; i++) {
        const ElementName *name = &elements->names[i];
        const char *variable = variable_for(text, elements, name->array.name);
        if (name->number.kind) {
            declare_number(text, name, i, variable);
            expression = renamed(text->arena, expression, name->array.name, variable);
            continue;
        }
        const char *argument = declare_array(text, elements, i, variable);
        text_format(&passed, "%s, ", argument);
        if (i == 0 && expression && name->at_i)
            text_format(text, "fn first_array(at: u32) -> %s { return (%s)%s; }\n",
                        shoal_type_name(wide_type(name->array.type)), argument,
                        name->is_single         ? ""
                        : elements->elementwise ? "[0]"
                                                : "[at]");
    }
    const char *type = shoal_type_name(wide_type(elements->type));
    text_format(text,
                "alias Element = %s;\nfn element(at: u32) -> Element { let value = %s(%s%s); ",
                type, elements->expression ? "expression" : "Element",
                elements->elementwise ? "" : "at, ", passed.data);
    // A read outside an array would pass for harmless if its value went only to workgroup memory.
    // This assertion holds for every index, and makes the value count as used.
    if (!elements->elementwise)
        text_add(text, "assert(u32(value != 0) <= ~at); ");
    text_add(text, "return value; }\n");
    if (!elements->expression)
        return;
    open_expression(text, elements, "expression", "-> Element");
    text_format(text, "return %s(", type);
    add_users_text(out, "expression", expression);
    text_add(text, "); }\n");
}

// A module that is valid if the expression is, and has that type, or any for SHOAL_TYPE_ANY. Its
// workgroup's size records the type, so that the kernel cache remembers the answer.
static KernelText probe_text(shoal_kernel *kernel, const Elements *elements, shoal_type type) {
    KernelText out = kernel_text_new(kernel);
    text_format(&out.text, "@compute @workgroup_size(%u) fn shoal_entry() {}\n", MAX(type, 1));
    for (uint32_t i = 0; i < elements->count_of_names; i++)
        if (elements->names[i].number.kind)
            declare_number(&out.text, &elements->names[i], i, elements->names[i].array.name);
    open_expression(&out.text, elements, "shoal_probe", "");
    text_add(&out.text, "{ let value = ");
    add_users_text(&out, "expression", elements->expression);
    text_format(&out.text, "; { let typed%s%s = value; } } }\n", type ? ": " : "",
                type ? shoal_type_name(type) : "");
    return out;
}

static void check_probe(Arena *arena, void *text) {
    wgsl_compile(arena, &(Source){"expression", text, strlen(text)}, NULL);
}

static void check_names(Arena *arena, const Elements *elements) {
    static const char types[] =
        "adaptive array bool f16 f32 f64 i32 i64 ptr storage u32 u64 uniform";
    for (uint32_t i = 0; i < elements->count_of_names; i++) {
        const char *name = elements->names[i].array.name;
        if (has_word(types, name) ||
            arena_try(arena, check_probe, arena_format(arena, "const %s = 0;", name)))
            arena_fail(arena, SHOAL_ERROR_USAGE,
                       "WGSL keeps the word `%.200s` for itself; choose another name", name);
    }
}

static void make_probe(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                       const void *elements) {
    static const shoal_type types[] = {SHOAL_TYPE_F32, SHOAL_TYPE_BOOL, SHOAL_TYPE_U32,
                                       SHOAL_TYPE_I32, SHOAL_TYPE_F64,  SHOAL_TYPE_I64,
                                       SHOAL_TYPE_U64, SHOAL_TYPE_F16};
    check_names(scratch, elements);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        KernelText probe = probe_text(kernel, elements, types[i]);
        shoal_status status = arena_try(scratch, check_probe, probe.text.data);
        if (status == SHOAL_ERROR_COMPILE)
            continue;
        kernel_text_compile(scratch, kernel, options, &probe);
        return;
    }
    KernelText probe = probe_text(kernel, elements, SHOAL_TYPE_ANY);
    kernel_text_compile(scratch, kernel, options, &probe);
    arena_fail(scratch, SHOAL_ERROR_COMPILE,
               "the expression must give one number or bool, not a vector, matrix or array");
}

shoal_type expression_type(Operation *op, const Elements *elements) {
    shoal_kernel_options options = {
        .context = op->options.context, .language = SHOAL_LANGUAGE_WGSL, .name = op->name};
    shoal_kernel *probe = NULL;
    arena_check(op->arena, kernel_obtain(&options, elements->digest, make_probe, elements, &probe));
    shoal_type type = probe->signature->info.local_size[0];
    kernel_release(probe);
    return type;
}
