// Decides, once, which products are fused with the sums that use them. A driver's choice would
// depend on the shape that optimising leaves the code in, and with it the last bit of a result.
// forbid_contraction later keeps the driver from fusing or regrouping anything else.
//
//     p = a * b            becomes        s = fma(-a, b, c)
//     s = c - p
//
// A product is fused only if sums are its only users, so that no code sees it both rounded and not.
#include "spirv/opcodes.h"
#include "spirv/passes/reals.h"

enum { MAX_DEPTH = 8 };
#define WHOLE UINT32_MAX

typedef struct Fuser {
    Module *module;
    bool *only_summed; // by Inst.id
    uint32_t bound;
} Fuser;

// Where an operand of a sum comes from.
typedef struct Product {
    Inst *inst;         // an OpFMul, or NULL if it is no product that may be fused
    uint32_t component; // or WHOLE
    bool negated;
} Product;

static bool is_sum(const Inst *inst) {
    return (inst->op == SpvOpFAdd || inst->op == SpvOpFSub) && !is_precise(inst);
}

static bool only_moves(const Inst *inst) {
    return inst->op == SpvOpFNegate || inst->op == SpvOpVectorShuffle ||
           inst->op == SpvOpCompositeConstruct || inst->op == SpvOpCompositeExtract ||
           inst->op == SpvOpCompositeInsert;
}

// Backward, so that each user has been seen. A phi is neither a sum nor a move.
static void find_summed(Fuser *fuser, const Inst *function) {
    for (const Inst *label = function->last; label; label = label->previous) {
        for (const Inst *inst = label->last; inst; inst = inst->previous) {
            bool summed = only_moves(inst) || (inst->op == SpvOpFMul && !is_precise(inst));
            for (const Operand *use = inst->uses; use && summed; use = use->next_use)
                summed = is_sum(use->user) ||
                         (only_moves(use->user) && fuser->only_summed[use->user->id]);
            fuser->only_summed[inst->id] = summed;
        }
    }
}

// Takes one step back through a negation or a rearrangement of components.
static Product step_back(Product from) {
    const Inst *inst = from.inst;
    uint32_t index = from.component;
    if (inst->op == SpvOpFNegate)
        return (Product){operand(inst, 0), index, !from.negated};
    if (inst->op == SpvOpCompositeExtract && operand(inst, 0)->type->op == SpvOpTypeVector)
        return (Product){operand(inst, 0), literal(inst, 1), from.negated};
    if (index == WHOLE)
        return (Product){0};
    if (inst->op == SpvOpCompositeInsert) {
        bool inserted = literal(inst, 2) == index;
        return (Product){operand(inst, !inserted), inserted ? WHOLE : index, from.negated};
    }
    if (inst->op == SpvOpVectorShuffle)
        index = literal(inst, 2 + index);
    else if (inst->op != SpvOpCompositeConstruct)
        return (Product){0};
    // Both take their components from a list of vectors and scalars.
    for (uint32_t i = 0; i < inst->count && operand(inst, i); i++) {
        uint32_t count = type_components(operand(inst, i)->type);
        if (index < count)
            return (Product){operand(inst, i), count == 1 ? WHOLE : index, from.negated};
        index -= count;
    }
    return (Product){0};
}

static Product find_product(const Fuser *fuser, Inst *value, uint32_t component) {
    Product product = {value, component};
    for (int depth = 0; product.inst && depth < MAX_DEPTH; depth++) {
        if (product.inst->id >= fuser->bound || !fuser->only_summed[product.inst->id])
            break;
        if (product.inst->op == SpvOpFMul)
            return product;
        product = step_back(product);
    }
    return (Product){0};
}

static Inst *part_of(Builder *builder, Inst *value, uint32_t component) {
    return component == WHOLE ? value : build_extract(builder, value, component);
}

// NULL where neither operand is a product.
static Inst *fuse_sum(const Fuser *fuser, Builder *builder, const Inst *sum, uint32_t component) {
    Product left = find_product(fuser, operand(sum, 0), component);
    Product right = find_product(fuser, operand(sum, 1), component);
    // p - p must stay zero.
    if (left.inst == right.inst && (!left.inst || left.component == right.component))
        return NULL;
    Product product = left.inst ? left : right;
    bool subtracts = sum->op == SpvOpFSub;
    Inst *a = part_of(builder, operand(product.inst, 0), product.component);
    Inst *b = part_of(builder, operand(product.inst, 1), product.component);
    Inst *c = part_of(builder, operand(sum, left.inst ? 1 : 0), component);
    if (product.negated != (subtracts && !left.inst))
        a = build_negate(builder, a);
    if (subtracts && left.inst)
        c = build_negate(builder, c);
    return BUILD_MATH(builder, Fma, a, b, c);
}

// For a vector that was put together from products.
static Inst *fuse_components(const Fuser *fuser, Builder *builder, const Inst *sum) {
    uint32_t count = type_components(sum->type);
    Inst *parts[4];
    bool any = false;
    for (uint32_t i = 0; i < count && count > 1; i++) {
        parts[i] = fuse_sum(fuser, builder, sum, i);
        any |= parts[i] != NULL;
    }
    if (!any)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (parts[i])
            continue;
        Inst *left = build_extract(builder, operand(sum, 0), i);
        parts[i] = build_real(builder, sum->op, left, build_extract(builder, operand(sum, 1), i));
    }
    return build_vector(builder, parts, count);
}

void fuse_products(Module *module, Inst *function) {
    Fuser fuser = {module, NEW_ARRAY(module->arena, bool, module->bound), module->bound};
    find_summed(&fuser, function);
    bool changed = false;
    EACH_IN_FUNCTION (inst, function) {
        if (!is_sum(inst))
            continue;
        Builder builder = builder_before(module, inst);
        Inst *fused = fuse_sum(&fuser, &builder, inst, WHOLE);
        fused = fused ? fused : fuse_components(&fuser, &builder, inst);
        if (fused) {
            fused->name = inst->name;
            inst_replace(inst, fused);
            changed = true;
        }
    }
    if (changed)
        simplify(module, function);
}

// Unpacking a normalized number multiplies by the reciprocal of its scale, unless it is precise. A
// division would cost several times as much.
void forbid_contraction(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function)
        if (glsl_family(called_function(inst)) != GLSL_UNPACK)
            make_precise(module, inst);
}
