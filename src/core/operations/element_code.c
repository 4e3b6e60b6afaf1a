// The user's expression goes into a kernel as it was written. What surrounds it gives its names
// their meaning. For `x[i] * s`, which is elementwise, each array is one element that has been
// loaded and widened already:
//
//     fn element(at: u32) -> Element { return expression(array(x[at]), s); }
//     fn expression(x: array<f32, 1>, s: f32) -> Element { const i = 0; return Element(x[i] * s); }
//
// For `x[i] - x[0]`, which is not, `x` is a pointer to the whole array and `i` is a parameter.
#include "core/operations/element_code.h"

#include "lang/builder/compose.h"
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
static const char *load(Arena *arena, const char *array, shoal_type type) {
    uint32_t bits = 8 * (uint32_t)shoal_type_size(type), each = 32 / bits;
    if (!is_narrow(type))
        return arena_format(arena, "%s[at]", array);
    const char *low =
        arena_format(arena, "(%s[at / %u] >> (at %% %u * %u))", array, each, each, bits);
    if (type == SHOAL_TYPE_F16)
        return arena_format(arena, "unpack2x16float(%s).x", low);
    if (type == SHOAL_TYPE_BOOL)
        return arena_format(arena, "min(%s & 255, 1)", low);
    if (scalar_is_signed(type))
        return arena_format(arena, "(bitcast<i32>(%s << %u) >> %u)", low, 32 - bits, 32 - bits);
    return arena_format(arena, "(%s & %u)", low, (1U << bits) - 1);
}

// Declares the binding for one name, and gives what `element` passes on for it. The variable has
// the user's name where that is free, so that a fault can name it.
static const char *declare(Text *text, const Elements *elements, uint32_t index) {
    Arena *arena = text->arena;
    const ElementName *name = &elements->names[index];
    const char *variable = elements->expression ? name->array.name : "x";
    while (has_word(text->data, variable) ||
           has_word("at value element expression Element first_array", variable))
        variable = arena_format(arena, "%s_", variable);
    shoal_type type = name->array.type;
    const char *wide = shoal_type_name(wide_type(type));
    text_format(text, "@group(0) @binding(%u) ", index);
    if (name->number.kind) {
        text_format(text, "var<uniform> %s: %s;\n", variable, wide);
        return variable;
    }
    text_format(text, "var<storage> %s: array<%s>;\n", variable,
                elements->elementwise && is_narrow(type) ? "u32" : wide);
    if (!elements->elementwise)
        return arena_format(arena, "&%s", variable);
    if (!name->at_i)
        return arena_format(arena, "array(%s())", wide);
    const char *loaded = load(arena, variable, type);
    return elements->expression ? arena_format(arena, "array(%s)", loaded) : loaded;
}

// Up to where the expression's own text starts.
static void open_expression(Text *text, const Elements *elements, const char *result) {
    text_add(text, elements->elementwise ? "fn expression(" : "fn expression(i: u32, ");
    for (uint32_t i = 0; i < elements->count_of_names; i++) {
        const ElementName *name = &elements->names[i];
        text_format(text,
                    name->number.kind       ? "%s: %s, "
                    : elements->elementwise ? "%s: array<%s, 1>, "
                                            : "%s: ptr<storage, array<%s>>, ",
                    name->array.name, shoal_type_name(wide_type(name->array.type)));
    }
    text_format(text, ") %s { %s", result, elements->elementwise ? "const i = 0u; " : "");
}

void add_element_function(KernelText *out, const Elements *elements) {
    Text *text = &out->text;
    Text passed = text_new(text->arena);
    for (uint32_t i = 0; i < elements->count_of_names; i++) {
        const char *argument = declare(text, elements, i);
        text_format(&passed, "%s, ", argument);
        if (i == 0 && elements->expression && elements->names[0].at_i)
            text_format(text, "fn first_array(at: u32) -> %s { return (%s)[%s]; }\n",
                        shoal_type_name(wide_type(elements->names[0].array.type)), argument,
                        elements->elementwise ? "0" : "at");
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
    open_expression(text, elements, "-> Element");
    text_format(text, "return %s(", type);
    add_users_text(out, "expression", elements->expression);
    text_add(text, "); }\n");
}

// A module that is valid if the expression is, and has that type, or any for SHOAL_TYPE_ANY. Its
// workgroup's size records the type, so that the kernel cache remembers the answer.
static KernelText probe_text(shoal_kernel *kernel, const Elements *elements, shoal_type type) {
    KernelText out = kernel_text_new(kernel);
    text_format(&out.text, "@compute @workgroup_size(%u) fn main() {}\n", MAX(type, 1));
    open_expression(&out.text, elements, "");
    text_add(&out.text, "{ let value = ");
    add_users_text(&out, "expression", elements->expression);
    text_format(&out.text, "; { let typed%s%s = value; } } }\n", type ? ": " : "",
                type ? shoal_type_name(type) : "");
    return out;
}

static void check_probe(Arena *arena, void *text) {
    wgsl_compile(arena, &(Source){"expression", text, strlen(text)}, NULL);
}

static void make_probe(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                       const void *elements) {
    static const shoal_type types[] = {SHOAL_TYPE_F32, SHOAL_TYPE_BOOL, SHOAL_TYPE_U32,
                                       SHOAL_TYPE_I32, SHOAL_TYPE_F64,  SHOAL_TYPE_I64,
                                       SHOAL_TYPE_U64, SHOAL_TYPE_F16};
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
