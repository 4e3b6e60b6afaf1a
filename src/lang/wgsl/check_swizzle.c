// The left side of an assignment to a swizzle, as the vector behind it and the components meant.
//
//   v.zyx.xy = a    =>    components 2 and 1 of v
//   v.zyx.x = a     =>    v.z = a
//   v.zyx[i] = a    =>    v[vec3(2, 1, 0)[i]] = a
#include "lang/wgsl/check.h"

#include <string.h>

// The variable's vector behind a chain of swizzles, or NULL. Fills in the chain's components.
static Expr *resolve_chain(Compiler *c, const Expr *swizzle, uint8_t components[4]) {
    Expr *base = swizzle->operands[0], *vector = NULL;
    uint8_t inner[4] = {0, 1, 2, 3};
    if (base->kind == EXPR_SWIZZLE)
        vector = resolve_chain(c, base, inner);
    else if (base->kind == EXPR_LOAD)
        vector = base->operands[0];
    for (uint32_t i = 0; vector && i < swizzle->type->rows; i++) {
        components[i] = inner[swizzle->swizzle[i]];
        if (memchr(components, components[i], i))
            wgsl_fail(c, swizzle->at, "this assigns to one component twice; name each once");
    }
    return vector;
}

static Expr *translate_index(Compiler *c, Expr *index, const uint8_t *components, uint32_t count) {
    Expr *table = wgsl_new_expr(c, EXPR_LITERAL, index->at, NULL, 0);
    table->type = wgsl_vector(c, SCALAR_U32, count);
    table->value = wgsl_zero(c, table->type);
    for (uint32_t i = 0; i < count; i++)
        table->value->lanes[i].u = components[i];
    Expr *lookup = wgsl_new_expr(c, EXPR_INDEX, index->at, (Expr *[]){table, index}, 2);
    lookup->type = wgsl_scalar(c, SCALAR_U32);
    lookup->phase = PHASE_RUNTIME;
    lookup->effects = true;
    return lookup;
}

static void aim_at_one(Compiler *c, Expr *target) {
    uint8_t components[4];
    const Expr *swizzle = target->operands[0];
    Expr *vector = resolve_chain(c, swizzle, components);
    if (!vector)
        return;
    if (target->kind == EXPR_MEMBER)
        target->member = components[target->member];
    else
        target->operands[1] =
            translate_index(c, target->operands[1], components, swizzle->type->rows);
    target->operands[0] = vector;
    target->root = vector->root;
    target->reference = true;
}

static void aim_at_several(Compiler *c, Stmt *statement) {
    const Expr *swizzle = statement->target;
    Expr *vector = resolve_chain(c, swizzle, statement->components);
    if (!vector)
        return;
    vector->whole = false;
    statement->target = vector;
    statement->component_count = swizzle->type->rows;

    // A compound assignment reads the same components of the vector.
    Expr *update = statement->value;
    if (update->kind != EXPR_OPERATOR || update->operands[0]->kind != EXPR_TARGET)
        return;
    char letters[5] = {0};
    for (uint32_t i = 0; i < statement->component_count; i++)
        letters[i] = "xyzw"[statement->components[i]];
    update->operands[0]->target = vector;
    update->operands[0] = wgsl_new_expr(c, EXPR_MEMBER, swizzle->at, update->operands, 1);
    update->operands[0]->name = NEW(c->arena, Name);
    update->operands[0]->name->text = arena_string(c->arena, letters);
}

void wgsl_resolve_swizzled_target(Compiler *c, Stmt *statement) {
    Expr *target = statement->target;
    if (target->kind == EXPR_SWIZZLE)
        aim_at_several(c, statement);
    else if ((target->kind == EXPR_MEMBER || target->kind == EXPR_INDEX) &&
             target->operands[0]->kind == EXPR_SWIZZLE)
        aim_at_one(c, target);
}
