#include "random/types.h"

#include <string.h>

enum { MAX_SCALARS = 40, LONG_ARRAY = 19 };

uint32_t random_below(uint64_t *random, uint32_t limit) {
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*random >> 33) % limit;
}

uint64_t random_extreme(uint64_t *random, uint32_t bits) {
    uint64_t any = 0;
    for (int i = 0; i < 4; i++)
        any = any << 16 | random_below(random, 1 << 16);
    uint64_t sign = (uint64_t)1 << (bits - 1);
    uint64_t bases[] = {0, 0, 2, sign, sign, sign >> 1, (uint64_t)1 << bits / 2, any};
    uint64_t value = bases[random_below(random, COUNT_OF(bases))];
    return (value + random_below(random, 4) - 2) & (sign | (sign - 1));
}

static const Type *intern(Types *types, Type type) {
    for (uint32_t i = 0; i < types->all.count; i++)
        if (!strcmp(types->all.items[i]->wgsl, type.wgsl))
            return types->all.items[i];
    for (uint32_t i = 0; type.kind != SCALAR_TYPE && i < type.count; i++)
        type.scalars += type_part(&type, i)->scalars;
    const Type *added = arena_copy(types->arena, &type, sizeof type);
    PUSH(types->arena, types->all, added);
    return added;
}

const Type *vector_type(Types *types, char letter, uint32_t bits, uint32_t count) {
    Arena *arena = types->arena;
    const char *word = letter == 'u' ? "uint" : letter == 'i' ? "int" : "float";
    Type type = {SCALAR_TYPE, letter, bits, 1, .scalars = 1};
    type.wgsl = arena_format(arena, "%c%u", letter, bits);
    type.glsl = bits == 32 ? word : arena_format(arena, "%s%u_t", word, bits);
    const Type *scalar = intern(types, type);
    if (count == 1)
        return scalar;
    type = (Type){VECTOR_TYPE, letter, bits, count, {scalar}};
    type.wgsl = arena_format(arena, "vec%u<%s>", count, scalar->wgsl);
    type.glsl = arena_format(arena, "%svec%u", scalar->wgsl, count);
    return intern(types, type);
}

static const Type *matrix_type(Types *types, uint32_t columns, uint32_t rows) {
    Type type = {MATRIX_TYPE, .count = columns, {vector_type(types, 'f', 32, rows)}};
    type.wgsl = arena_format(types->arena, "mat%ux%uf", columns, rows);
    type.glsl = arena_format(types->arena, "mat%ux%u", columns, rows);
    return intern(types, type);
}

const Type *array_type(Types *types, const Type *element, uint32_t count) {
    Type type = {ARRAY_TYPE, .count = count, {element}};
    type.wgsl = arena_format(types->arena, "array<%s, %u>", element->wgsl, count);
    // GLSL writes the outermost length first.
    int base = (int)strcspn(element->glsl, "[");
    type.glsl =
        arena_format(types->arena, "%.*s[%u]%s", base, element->glsl, count, element->glsl + base);
    return intern(types, type);
}

const Type *random_vector(Types *types, const char *letters, uint32_t count) {
    const Type *scalar;
    do
        scalar = types->scalars.items[random_below(types->random, types->scalars.count)];
    while (!strchr(letters, scalar->letter));
    return vector_type(types, scalar->letter, scalar->bits, count);
}

static const Type *random_struct(Types *types, uint32_t depth) {
    Type type = {STRUCT_TYPE, .count = 1 + random_below(types->random, COUNT_OF(type.parts))};
    uint32_t scalars = 0;
    for (uint32_t i = 0; i < type.count; i++) {
        type.parts[i] = random_type(types, depth - 1);
        if (scalars + type.parts[i]->scalars > MAX_SCALARS)
            type.parts[i] = random_vector(types, "uif", 1);
        scalars += type.parts[i]->scalars;
    }
    type.wgsl = type.glsl = arena_format(types->arena, "S%u", types->all.count);
    return intern(types, type);
}

const Type *random_type(Types *types, uint32_t depth) {
    uint64_t *random = types->random;
    const Type *earlier = types->all.items[types->all.count - 1 - random_below(random, 3)];
    if (earlier->kind > VECTOR_TYPE && !random_below(random, 3))
        return earlier;
    uint32_t choice = random_below(random, depth ? 16 : 6);
    if (choice < 5)
        return random_vector(types, "uuiif", choice < 2 ? 1 : choice);
    if (choice == 5) {
        uint32_t columns = 2 + random_below(random, 3);
        return matrix_type(types, columns, 2 + random_below(random, 3));
    }
    if (choice < 11)
        return random_struct(types, depth);
    const Type *element = random_type(types, depth - 1);
    uint32_t count = random_below(random, 8) ? 1 + random_below(random, 3) : LONG_ARRAY;
    return array_type(types, element, count * element->scalars > MAX_SCALARS ? 1 : count);
}

const Type *type_part(const Type *type, uint32_t index) {
    return type->parts[type->kind == STRUCT_TYPE ? index : 0];
}

bool type_holds(const Type *type, const Type *part) {
    for (size_t i = 0; i < COUNT_OF(type->parts) && type->parts[i]; i++)
        if (type_holds(type->parts[i], part))
            return true;
    return type == part;
}
