#include "spirv/passes/sharing/numbering.h"

#include "spirv/analysis/values.h"
#include "spirv/fold.h"
#include "spirv/passes/edit.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEGREE = 4, MAX_MONOMIALS = 16 };

// A factor times some values. Those are ids, in falling order, and then zeros.
typedef struct Monomial {
    uint32_t values[MAX_DEGREE];
    uint32_t factor;
} Monomial;

// Modulo 2^32. It has no padding, and is compared as bytes once its monomials are sorted.
typedef struct Polynomial {
    uint32_t count;
    Monomial monomials[MAX_MONOMIALS];
} Polynomial;

static Polynomial polynomial_of(const Numbering *numbering, Inst *value) {
    value = without_casts(value);
    const Polynomial *known = map_get(&numbering->polynomials, &value->id, sizeof value->id);
    uint64_t constant = 0;
    if (known)
        return *known;
    if (constant_value(value, &constant))
        return (Polynomial){(uint32_t)constant != 0, {{.factor = (uint32_t)constant}}};
    return (Polynomial){1, {{{value->id + 1}, 1}}};
}

// Each of these gives false if there is no room for the result.
static bool add_monomial(Polynomial *sum, Monomial more) {
    uint32_t at = 0;
    while (at < sum->count &&
           memcmp(sum->monomials[at].values, more.values, sizeof more.values) != 0)
        at++;
    if (at == MAX_MONOMIALS)
        return false;
    more.factor += at < sum->count ? sum->monomials[at].factor : 0;
    sum->count += at == sum->count;
    sum->monomials[at] = more;
    if (!more.factor)
        sum->monomials[at] = sum->monomials[--sum->count];
    return true;
}

static bool multiply_monomials(Monomial a, Monomial b, Monomial *product) {
    uint32_t from_a = 0, from_b = 0;
    product->factor = a.factor * b.factor;
    for (uint32_t i = 0; i < MAX_DEGREE; i++)
        product->values[i] =
            a.values[from_a] > b.values[from_b] ? a.values[from_a++] : b.values[from_b++];
    return (from_a == MAX_DEGREE || !a.values[from_a]) &&
           (from_b == MAX_DEGREE || !b.values[from_b]);
}

static bool add_product(Polynomial *sum, const Polynomial *a, const Polynomial *b) {
    Monomial product;
    for (uint32_t i = 0; i < a->count; i++)
        for (uint32_t j = 0; j < b->count; j++)
            if (!multiply_monomials(a->monomials[i], b->monomials[j], &product) ||
                !add_monomial(sum, product))
                return false;
    return true;
}

static int compare_monomials(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Monomial));
}

static bool find_polynomial(const Numbering *numbering, const Inst *inst, Polynomial *result) {
    SpvOp op = inst->op;
    uint64_t shift = 0;
    bool shifts =
        op == SpvOpShiftLeftLogical && constant_value(operand(inst, 1), &shift) && shift < 32;
    if (!is_int32(inst->type) || (op != SpvOpIAdd && op != SpvOpISub && op != SpvOpIMul && !shifts))
        return false;
    Polynomial a = polynomial_of(numbering, operand(inst, 0)),
               b = {1, {{.factor = 1U << shift % 32}}};
    if (!shifts)
        b = polynomial_of(numbering, operand(inst, 1));
    bool multiplies = shifts || op == SpvOpIMul;
    Polynomial sign = {1, {{.factor = op == SpvOpISub ? UINT32_MAX : 1}}};
    *result = multiplies ? (Polynomial){0} : a;
    if (!add_product(result, multiplies ? &a : &sign, &b))
        return false;
    qsort(result->monomials, result->count, sizeof(Monomial), compare_monomials);
    return true;
}

// Takes the constant out. Having no values, it is the first of the sorted monomials.
static uint32_t take_constant(Polynomial *polynomial) {
    Monomial *first = polynomial->monomials;
    uint32_t constant = polynomial->count && !first->values[0] ? first->factor : 0;
    if (constant)
        memmove(first, first + 1, --polynomial->count * sizeof *first);
    return constant;
}

static Inst **polynomial_slot(Map *map, Arena *arena, const Polynomial *polynomial) {
    return (Inst **)map_slot(arena, map, polynomial,
                             sizeof(uint32_t) + polynomial->count * sizeof(Monomial));
}

// A key's first word is no count of monomials, so it cannot be taken for a polynomial.
static Inst **operation_slot(Numbering *numbering, Arena *arena, const Inst *inst) {
    const Inst *holder = inst->op == SpvOpLoad && access_depth(inst) ? operand(inst, 0) : inst;
    uint32_t *key = NEW_ARRAY(arena, uint32_t, holder->count + 3);
    key[0] = MAX_MONOMIALS + 1 + inst->op;
    key[1] = inst->type->id;
    key[2] = inst->decorations != NULL;
    for (uint32_t i = 0; i < holder->count; i++)
        key[3 + i] =
            operand(holder, i) ? without_casts(operand(holder, i))->id : literal(holder, i);
    return (Inst **)map_slot(arena, &numbering->values, key, (holder->count + 3) * sizeof *key);
}

static Inst *find_equal(Numbering *numbering, Module *module, Inst *inst) {
    Arena *arena = module->arena;
    Polynomial polynomial;
    if (!find_polynomial(numbering, inst, &polynomial)) {
        Inst **slot = operation_slot(numbering, arena, inst);
        return *slot ? *slot : (*slot = inst);
    }
    Polynomial rest = polynomial;
    uint32_t constant = take_constant(&rest);
    if (!rest.count)
        return constant_u32(module, constant);
    // A sum may come back to one of its own terms.
    for (uint32_t i = 0; i < 2 && is_int32(operand(inst, i)->type); i++) {
        Polynomial part = polynomial_of(numbering, operand(inst, i));
        Inst **slot = polynomial_slot(&numbering->values, arena, &part);
        *slot = *slot ? *slot : operand(inst, i);
    }
    Inst **slot = polynomial_slot(&numbering->values, arena, &polynomial);
    if (*slot)
        return *slot;
    *slot = inst;
    *map_slot(arena, &numbering->polynomials, &inst->id, sizeof inst->id) =
        arena_copy(arena, &polynomial, sizeof polynomial);
    return inst;
}

// Folding floats could give other bits than the device does.
static bool is_exact(const Inst *inst) {
    for (uint32_t i = inst->op == SpvOpExtInst; i < inst->count; i++)
        if (operand(inst, i) && !is_int32(operand(inst, i)->type) &&
            operand(inst, i)->type->op != SpvOpTypeBool)
            return false;
    return is_int32(inst->type) || inst->type->op == SpvOpTypeBool;
}

static Inst *find_simpler(Module *module, const Inst *inst) {
    uint64_t holds = 0;
    if (inst->op == SpvOpSelect && constant_value(operand(inst, 0), &holds))
        return operand(inst, holds ? 1 : 2);
    if (!is_exact(inst))
        return NULL;
    Operation operation = operation_of(inst);
    Inst *folded = fold(module, &operation);
    return folded || inst->count != 2 ? folded
                                      : identity_of(inst->op, operand(inst, 0), operand(inst, 1));
}

void number_as(Numbering *numbering, Module *module, const Inst *value, Inst *other) {
    if (!is_plain_constant(value))
        *map_slot(module->arena, &numbering->replaced, &value->id, sizeof value->id) = other;
}

uint32_t number_apart_from_constant(Numbering *numbering, Arena *arena, Inst *value,
                                    int32_t *constant) {
    Polynomial polynomial = polynomial_of(numbering, value);
    *constant = (int32_t)take_constant(&polynomial);
    Inst **slot = polynomial_slot(&numbering->bases, arena, &polynomial);
    return (*slot = *slot ? *slot : value)->id;
}

Inst *number_value(Numbering *numbering, Builder *builder, Inst *inst) {
    Module *module = builder->module;
    Inst *equal = find_simpler(module, inst);
    equal = equal ? equal : find_equal(numbering, module, inst);
    Inst *other = map_get(&numbering->replaced, &equal->id, sizeof equal->id);
    equal = other ? other : equal;
    if (equal == inst)
        return inst;
    if (inst->op == SpvOpLoad)
        remove_access(inst);
    else
        inst_remove(inst);
    return build_cast(builder, inst->type, equal);
}
