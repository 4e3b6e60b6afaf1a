// Elements that are stored more tightly than WGSL's own types: `array<u8>`, `array<packed<f32,
// 3>>`.
//
// Only a runtime-sized array can have them. To the rest of the checker an element is a reference to
// its `unpacked` type, such as u32 or vec3<f32>, and loads and stores convert it.
#include "lang/wgsl/check.h"

#include <string.h>

static const struct {
    const char *name;
    ScalarKind scalar;
    uint32_t size;
} narrow_types[] = {{"bool8", SCALAR_BOOL, 1},
                    {"i8", SCALAR_I32, 1},
                    {"u8", SCALAR_U32, 1},
                    {"i16", SCALAR_I32, 2},
                    {"u16", SCALAR_U32, 2}};

static bool is_named(const Expr *specifier, const char *name, uint32_t argument_count) {
    return specifier->kind == EXPR_NAME && !specifier->decl && specifier->count == argument_count &&
           strcmp(specifier->name->text, name) == 0;
}

static Type *check_narrow(Compiler *c, const Expr *specifier) {
    for (size_t i = 0; i < COUNT_OF(narrow_types); i++) {
        if (!is_named(specifier, narrow_types[i].name, 0))
            continue;
        Type *type = wgsl_intern(c, TYPE_SCALAR, NULL, &narrow_types[i], 0);
        type->scalar = narrow_types[i].scalar;
        type->size = type->align = narrow_types[i].size;
        type->name = narrow_types[i].name;
        type->unpacked = wgsl_scalar(c, type->scalar);
        type->holds = HOLDS_PACKED;
        return type;
    }
    return NULL;
}

Type *wgsl_check_packed_type(Compiler *c, Expr *specifier) {
    if (!is_named(specifier, "packed", 2))
        return check_narrow(c, specifier);
    Type *component = check_narrow(c, specifier->operands[0]);
    if (!component)
        component = wgsl_check_type(c, specifier->operands[0]);
    uint32_t count = wgsl_check_count(c, &specifier->operands[1], PHASE_CONSTANT, 2, "a size");
    if (component->kind != TYPE_SCALAR || count > 4)
        wgsl_fail(c, specifier->at,
                  "this type is written like packed<f32, 3>, with 2 to 4 numbers");
    // It is laid out as this array, but must not be the same type.
    Type *type = wgsl_intern(c, TYPE_ARRAY, component, narrow_types, count);
    if (!type->unpacked)
        *type = *wgsl_array(c, specifier->at, component, count, NULL);
    type->name = arena_format(c->arena, "packed<%s, %u>", wgsl_type_name(c, component), count);
    type->unpacked = wgsl_vector(c, component->scalar, count);
    type->holds |= HOLDS_PACKED;
    return type;
}
