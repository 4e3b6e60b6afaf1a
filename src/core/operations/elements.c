// Reads the arrays and numbers of an expression, and cuts them into pieces. element_code.c writes
// the WGSL.
#include "core/operations/element_code.h"
#include "lang/builder/compose.h"
#include "lang/builder/uses.h"
#include "spirv/layout.h"

#include <inttypes.h>
#include <string.h>

static void set_digest(Elements *elements) {
    // Not from zeros, as the key of a whole source is.
    Digest digest = digest_add_string((Digest){.low = 2}, elements->expression);
    for (uint32_t i = 0; i < elements->count_of_names; i++) {
        const ElementName *name = &elements->names[i];
        uint32_t facts[] = {name->array.type, name->number.kind, name->is_adaptive,
                            name->is_single};
        digest = digest_add(digest, facts, sizeof facts);
        if (elements->expression)
            digest = digest_add_string(digest, name->array.name);
    }
    elements->digest = digest;
}

Elements elements_of(Arena *arena, ArrayRef array) {
    Elements elements = {NULL, NEW(arena, ElementName), 1, array.type, array.count, true};
    elements.names[0] = (ElementName){array, .at_i = true};
    set_digest(&elements);
    return elements;
}

static ElementName *find_element_name(const Elements *elements, const char *word, size_t length) {
    for (uint32_t i = 0; i < elements->count_of_names; i++) {
        const char *name = elements->names[i].array.name;
        if (strncmp(name, word, length) == 0 && !name[length])
            return &elements->names[i];
    }
    return NULL;
}

// `token` is the name of an array. Gives the last token of its use that has been studied.
static Token study_array(Operation *op, Elements *elements, ElementName *name, Token before,
                         Token token) {
    Token open = next_token(token), index = next_token(open), close = next_token(index);
    if (token_is(open, "[") && token_is(index, "i") && token_is(close, "]")) {
        name->at_i = true;
        return close;
    }
    if (token_is(open, "[") || token_is(before, "arrayLength"))
        elements->elementwise = false;
    else if (name->array.count == 1)
        name->is_single = true;
    else
        arena_fail(op->arena, SHOAL_ERROR_COMPILE,
                   "`%s` is an array of %" PRIu64 " elements, so give it an index, as in `%s[i]`",
                   name->array.name, name->array.count, name->array.name);
    return token;
}

static void study_indices(Operation *op, Elements *elements) {
    elements->elementwise = true;
    Token word = {""}; // the last
    for (Token token = first_plain_token(elements->expression); token.size;
         token = next_free_token(token)) {
        ElementName *name = find_element_name(elements, token.start, token.size);
        if (name && !name->number.kind)
            token = study_array(op, elements, name, word, token);
        else if (token_is(token, "[") || token_is(token, "i"))
            elements->elementwise = false;
        word = token.word ? token : word;
    }
}

// Whether it is one number, and so no array.
static bool is_number(const shoal_arg *arg) {
    return arg->kind == SHOAL_ARG_VALUE && !is_described(arg) && arg->type &&
           arg->type <= SHOAL_TYPE_F64 &&
           (!arg->data || arg->count * arg->element_size == shoal_type_size(arg->type));
}

// A bare number has no type of its own. This is the one that it has where no use asks for another.
static ElementName name_of_number(const char *name, shoal_arg number) {
    if (number.data || number.type < SHOAL_TYPE_I32)
        return (ElementName){{name, wide_type(number.type)}, number};
    bool is_large = !scalar_is_signed(number.type) || number.value.i > INT32_MAX;
    shoal_type type = scalar_is_real(number.type) ? SHOAL_TYPE_F32
                      : is_large                  ? SHOAL_TYPE_U32
                                                  : SHOAL_TYPE_I32;
    return (ElementName){{name, type}, number, .is_adaptive = true};
}

static void add_name(Operation *op, Elements *elements, shoal_arg arg) {
    const char *name = arg.name;
    if (!*name || name[identifier_length(name)] || strcmp(name, "i") == 0)
        arena_fail(
            op->arena, SHOAL_ERROR_USAGE,
            "`%.200s` cannot be a name in an expression; choose an identifier other than `i`",
            name);
    if (find_element_name(elements, name, strlen(name)))
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT, "`%s` is given twice", name);
    arg.name = NULL;
    ElementName *added = &elements->names[elements->count_of_names];
    if (is_number(&arg))
        *added = name_of_number(name, arg);
    else
        *added = (ElementName){operand_input(op, &arg, name, op->options.type)};
    elements->count_of_names++;
}

// The option decides, or else the arrays that are indexed by `i`, which must agree.
static uint64_t count_elements(Operation *op, const Elements *elements) {
    uint64_t count = op->options.count;
    const ArrayRef *first = NULL;
    for (uint32_t i = 0; i < elements->count_of_names; i++) {
        const ArrayRef *array = &elements->names[i].array;
        if (!elements->names[i].at_i)
            continue;
        if (array->count < count || (count && array->pipe && array->count != count))
            arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                       "`%s` has %" PRIu64 " elements, and `count` is %" PRIu64, array->name,
                       array->count, count);
        if (!count && first && first->count != array->count)
            arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                       "`%s` has %" PRIu64 " elements and `%s` has %" PRIu64
                       "; give them one length, or give `count`",
                       first->name, first->count, array->name, array->count);
        first = first ? first : array;
    }
    if (!count && !first)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "the expression has no array that is indexed by `i` alone, so give `count`");
    return count ? count : first->count;
}

Elements read_array(Operation *op, const shoal_arg *arg, const char *name) {
    Elements elements = elements_of(op->arena, operand_input(op, arg, name, op->options.type));
    elements.count = count_elements(op, &elements);
    return elements;
}

static bool is_named(const shoal_arg *arg, const char *reserved) {
    return arg->name && !(reserved && strcmp(arg->name, reserved) == 0);
}

Elements read_expression(Operation *op, const char *expression, const ArrayRef *x,
                         const char *reserved) {
    Elements elements = {expression, NEW_ARRAY(op->arena, ElementName, op->args.count + 1)};
    if (x)
        elements.names[elements.count_of_names++] = (ElementName){*x, .at_i = true};
    for (size_t i = 0; i < op->args.count; i++) {
        shoal_arg arg = arg_at(op->args, i);
        if (is_named(&arg, reserved))
            add_name(op, &elements, arg);
    }
    study_indices(op, &elements);
    set_digest(&elements);
    elements.type = expression_type(op, &elements);
    elements.count = count_elements(op, &elements);
    if (!elements.elementwise && elements.count > UINT32_MAX - MIB(1))
        arena_fail(op->arena, SHOAL_ERROR_LIMIT,
                   "%" PRIu64 " elements are more than `i` can count; pass them in parts",
                   elements.count);
    return elements;
}

void refuse_names(Operation *op, const char *reserved) {
    for (size_t i = 0; i < op->args.count; i++) {
        shoal_arg arg = arg_at(op->args, i);
        if (is_named(&arg, reserved))
            arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                       "%s has no expression here, so nothing is named `%.200s`", op->name,
                       arg.name);
    }
}

Elements read_elements(Operation *op, const char *reserved, const shoal_arg **result) {
    const char *expression = op->options.expression;
    size_t count = !expression + (result != NULL);
    const shoal_arg *args =
        positional_args(op, count, count, "an array, unless it has an expression, and a result");
    if (result)
        *result = &args[count - 1];
    if (expression)
        return read_expression(op, expression, NULL, reserved);
    refuse_names(op, reserved);
    return read_array(op, args, "x");
}

void keep_elements_from(Operation *op, Elements *elements, ArrayRef output) {
    for (uint32_t i = 0; i < elements->count_of_names; i++)
        if (!elements->names[i].number.kind)
            elements->names[i].array = operation_apart(op, elements->names[i].array, output);
}

uint64_t elements_piece(const Operation *op, const Elements *elements, shoal_type result) {
    size_t size = shoal_type_size(result);
    for (uint32_t i = 0; i < elements->count_of_names; i++)
        size = MAX(size, shoal_type_size(elements->names[i].array.type));
    return elements->elementwise ? operation_piece(op, size) : UINT64_MAX;
}

Elements elements_part(Operation *op, const Elements *elements, uint64_t first, uint64_t count) {
    Elements part = *elements;
    part.count = count;
    part.names = arena_copy(op->arena, part.names, part.count_of_names * sizeof *part.names);
    for (uint32_t i = 0; i < part.count_of_names; i++) {
        ArrayRef *array = &part.names[i].array;
        if (part.names[i].number.kind)
            continue;
        if (part.elementwise && !part.names[i].is_single)
            *array = operand_part(*array, part.names[i].at_i ? first : 0,
                                  part.names[i].at_i ? count : 0);
        *array = operation_input(op, *array, READ_ONCE);
        if (!part.elementwise && is_narrow(array->type)) {
            ArrayRef wide = operation_scratch(op, wide_type(array->type), array->count);
            operation_convert(op, *array, wide);
            wide.name = array->name;
            *array = wide;
        }
    }
    return part;
}

shoal_arg element_arg(const Elements *elements, uint32_t index) {
    const ElementName *name = &elements->names[index];
    return name->number.kind ? name->number : reading(name->array);
}
