// Adds registers, instructions and labels to the code.
#include "backend/host/interpreter/translate/translator.h"

Register new_register(Translator *t, bool wide, bool varying) {
    varying |= t->runs_ahead && t->lanes_may_have_parted;
    PUSH(t->arena, t->registers, (RegisterInfo){wide, varying});
    return t->registers.count - 1;
}

Register constant(Translator *t, bool wide, uint64_t bits) {
    uint64_t key[] = {wide, wide ? bits : (uint32_t)bits};
    void **known = map_slot(t->arena, &t->constants, key, sizeof key);
    if (!*known) {
        *known = arena_copy(t->arena, &t->registers.count, sizeof(Register));
        PUSH(t->arena, t->registers, (RegisterInfo){wide, .constant = true, .bits = key[1]});
    }
    return *(Register *)*known;
}

Register input(Translator *t, int which) {
    if (!t->inputs[which]) {
        bool varying = which == INPUT_LOCAL_INDEX || t->code->mixes_groups;
        t->inputs[which] = t->registers.count;
        PUSH(t->arena, t->registers, (RegisterInfo){.varying = varying, .pinned = true});
    }
    return t->inputs[which];
}

Op *add_op(Translator *t, Opcode code, Register result, Register a, Register b, Register c) {
    PUSH(t->arena, t->ops,
         (Op){.code = code, .wide = info_of(t, a)->wide, .result = result, .operands = {a, b, c}});
    return &t->ops.items[t->ops.count - 1];
}

// Unsigned division by a power of two is common in indices, and much cheaper as a shift.
static Register simplify_division(Translator *t, Opcode code, Register a, uint64_t divisor) {
    if (!divisor || divisor & (divisor - 1))
        return 0;
    if (code == OP_UNSIGNED_REMAINDER)
        return compute_with(t, OP_AND, a, divisor - 1);
    return divisor == 1 ? a : compute_with(t, OP_SHIFT_RIGHT, a, __builtin_ctzll(divisor));
}

Register compute_3(Translator *t, Opcode code, Register a, Register b, Register c) {
    Register simpler = 0;
    if ((code == OP_UNSIGNED_DIVIDE || code == OP_UNSIGNED_REMAINDER) && info_of(t, b)->constant)
        simpler = simplify_division(t, code, a, info_of(t, b)->bits);
    if (code == OP_MULTIPLY && info_of(t, b)->constant && info_of(t, b)->bits == 1)
        simpler = a;
    if (simpler)
        return simpler;
    bool wide = code < FIRST_32_BIT_RESULT ? info_of(t, a)->wide : code >= FIRST_64_BIT_RESULT;
    bool varying = info_of(t, a)->varying || info_of(t, b)->varying || info_of(t, c)->varying;
    return add_op(t, code, new_register(t, wide, varying), a, b, c)->result;
}

Register compute_with(Translator *t, Opcode code, Register a, uint64_t b) {
    return compute(t, code, a, constant(t, info_of(t, a)->wide, b));
}

Register choose(Translator *t, Register condition, Register if_true, Register if_false) {
    return compute_3(t, OP_SELECT, if_true, if_false, condition);
}

Register logical_not(Translator *t, Register condition) {
    return compute_with(t, OP_XOR, condition, UINT32_MAX);
}

Register resize(Translator *t, Register value, bool wide) {
    const RegisterInfo *info = info_of(t, value);
    if (info->wide == wide)
        return value;
    return info->constant ? constant(t, wide, info->bits)
                          : compute(t, wide ? OP_EXTEND : OP_TRUNCATE, value, 0);
}

void move_to_phi(Translator *t, Register phi, Register value) {
    bool varying = info_of(t, phi)->varying;
    if (!varying && info_of(t, value)->varying)
        arena_fail(
            t->arena, SHOAL_ERROR_COMPILE,
            "a value that threads were found to share differs between them; please report this");
    t->registers.items[phi].is_phi = true;
    add_op(t, varying ? OP_MOVE : OP_COPY, phi, value, 0, 0);
}

Label new_label(Translator *t) {
    PUSH(t->arena, t->labels, 0);
    return (Label)t->labels.count - 1;
}

void place_label(Translator *t, Label label) {
    t->labels.items[label] = t->ops.count;
}

void add_jump(Translator *t, Opcode code, Label target) {
    Op *op = add_op(t, code, 0, 0, 0, 0);
    op->targets[0] = op->targets[1] = target;
    t->lanes_may_have_parted = true;
}

void add_branch(Translator *t, Register condition, Label if_true, Label if_false) {
    Op *op = add_op(t, info_of(t, condition)->varying ? OP_BRANCH : OP_BRANCH_UNIFORM, 0, condition,
                    0, 0);
    op->targets[0] = if_true;
    op->targets[1] = if_false;
    t->lanes_may_have_parted = true;
}

void fail_unsupported(Translator *t, const char *what, uint32_t number) {
    arena_fail(t->arena, SHOAL_ERROR_UNSUPPORTED,
               "the CPU device cannot run the SPIR-V %s %u; choose another device", what, number);
}
