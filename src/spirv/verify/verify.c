#include "spirv/verify/checks.h"

#include <string.h>

// The function that it is in, or NULL for a global or a function.
static const Inst *function_of(const Inst *inst) {
    const Inst *parent = inst->parent;
    if (parent && parent->op == SpvOpLabel)
        return parent->parent;
    return parent && parent->op == SpvOpFunction ? parent : NULL;
}

// Records what is in the tree, by id.
static Flaw check_tree(const Module *module, const Inst **present, const Inst *parent) {
    const Inst *previous = NULL;
    EACH_CHILD (inst, parent) {
        REQUIRE(inst->parent == parent && inst->previous == previous, inst,
                "its links to its parent and neighbours disagree with theirs");
        REQUIRE(inst->id < module->bound && !present[inst->id], inst, "its id is not its own");
        REQUIRE(!inst->scratch, inst, "its scratch field was left set");
        present[inst->id] = previous = inst;
        CHECK(check_tree(module, present, inst));
    }
    REQUIRE(parent->last == previous, parent, "it names the wrong last child");
    return (Flaw){0};
}

// Whether its ids and literals come as OpInfo.operands says.
static bool has_right_operands(const Inst *inst, const char *format) {
    if (inst->count < strcspn(format, "/"))
        return false;
    if (inst->op == SpvOpSpecConstantOp)
        return true;
    bool repeats = strchr(format, '/');
    for (uint32_t i = 0; i < inst->count; i++) {
        format += *format == '/';
        if (*format == 'm' || *format == 's')
            return true;
        if (!*format || (*format == 'i') != (operand(inst, i) != NULL))
            return false;
        format += format[1] || !repeats;
    }
    return true;
}

static bool is_present(const Module *module, const Inst **present, const Inst *inst) {
    return inst == module->glsl_std || (inst->id < module->bound && present[inst->id] == inst);
}

static Flaw check_operands(const Module *module, const Inst **present, const Inst *inst) {
    const OpInfo *info = op_info(inst->op);
    REQUIRE(info, inst, "its opcode is unknown");
    REQUIRE(info->has_type == (inst->type != NULL), inst,
            "it has a type it should not, or lacks one");
    REQUIRE(!inst->type ||
                (is_present(module, present, inst->type) && inst_effect(inst->type) == EFFECT_TYPE),
            inst, "its type is not a type of the module");
    REQUIRE(has_right_operands(inst, info->operands), inst, "its operands do not suit its opcode");
    for (const Operand *use = inst->operands; use < inst->operands + inst->count; use++) {
        if (!use->def)
            continue;
        REQUIRE(use->user == inst && use->previous_use && *use->previous_use == use, inst,
                "an operand is missing from its value's use list");
        REQUIRE(is_present(module, present, use->def), inst, "it uses something that was removed");
        REQUIRE(!function_of(use->def) || function_of(use->def) == function_of(inst), inst,
                "it uses something from another function");
    }
    return (Flaw){0};
}

static Flaw check_uses(const Module *module, const Inst **present, const Inst *inst) {
    EACH_USE (use, inst) {
        const Inst *user = use->user;
        REQUIRE(use->def == inst && use >= user->operands && use < user->operands + user->count,
                inst, "its use list holds an operand that does not use it");
        REQUIRE(is_present(module, present, user) || !function_of(inst), inst,
                "its use list holds an instruction that is not in the module");
    }
    return (Flaw){0};
}

Flaw check_links(Module *module) {
    const Inst **present = NEW_ARRAY(module->arena, const Inst *, module->bound);
    CHECK(check_tree(module, present, module->globals));
    CHECK(check_tree(module, present, module->functions));
    for (uint32_t id = 0; id < module->bound; id++) {
        if (!present[id])
            continue;
        CHECK(check_operands(module, present, present[id]));
        CHECK(check_uses(module, present, present[id]));
    }
    return (Flaw){0};
}

static Flaw check_module(Module *module, uint32_t promises) {
    CHECK(check_links(module));
    bool *defined = NEW_ARRAY(module->arena, bool, module->bound);
    EACH_CHILD (function, module->functions) {
        CHECK(check_flow(module, function, defined));
        EACH_IN_FUNCTION (inst, function)
            CHECK(check_types(inst));
    }
    return check_promises(module, promises);
}

typedef struct Verification {
    Module view;
    uint32_t promises;
    Flaw flaw;
} Verification;

static void verify_in(Arena *scratch, void *state) {
    Verification *verification = state;
    verification->view.arena = scratch;
    verification->flaw = check_module(&verification->view, verification->promises);
}

// Its tables are as large as the module, so they go in an arena that is freed after each pass.
Flaw verify_module(Module *module, uint32_t promises) {
    Verification verification = {*module, promises};
    arena_check(module->arena, arena_try_once(verify_in, &verification));
    return verification.flaw;
}
