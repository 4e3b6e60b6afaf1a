// The built-in functions that reach other threads or the launch: atomics, barriers, subgroups
// and prints.
#include "lang/wgsl/emit.h"

static void emit_barrier(Emitter *e, SpvScope scope, uint32_t semantics) {
    Inst *threads = constant_u32(e->module, scope);
    BUILD(&e->builder, SpvOpControlBarrier, NULL, threads, threads,
          constant_u32(e->module, semantics | SpvMemorySemanticsAcquireReleaseMask));
}

// `values` is what follows the scope and semantics.
static Inst *build_atomic(Emitter *e, SpvOp op, WgslPlace place, Inst *const *values,
                          uint32_t count) {
    Inst *pointer = wgsl_emit_pointer(e, place);
    bool shared = pointer_storage(pointer) == SpvStorageClassWorkgroup;
    Inst *scope = constant_u32(e->module, shared ? SpvScopeWorkgroup : SpvScopeDevice);
    Inst *atomic =
        BUILD(&e->builder, op, op == SpvOpAtomicStore ? NULL : type_child(pointer->type, 0),
              pointer, scope, constant_u32(e->module, SpvMemorySemanticsMaskNone));
    for (uint32_t i = 0; i < count; i++)
        inst_add_operand(e->module, atomic, values[i]);
    return atomic;
}

static Inst *emit_atomic(Emitter *e, const Expr *call) {
    Builder *b = &e->builder;
    WgslPlace place = wgsl_emit_place(e, call->operands[0]);
    ScalarKind scalar = call->operands[0]->type->element->element->scalar;
    SpvOp op = builtin_code(call->builtin, scalar);
    Inst *value = call->count > 1 ? wgsl_emit_value(e, call->operands[1]) : NULL;
    Inst *replacement = call->count > 2 ? wgsl_emit_value(e, call->operands[2]) : NULL;
    wgsl_emit_at(e, call->at);
    if (op == SpvOpAtomicISub && is_float(scalar)) {
        op = SpvOpAtomicFAddEXT;
        value = BUILD(b, SpvOpFNegate, wgsl_emit_type(e, call->type, LAYOUT_NONE), value);
    }
    if (!replacement)
        return build_atomic(e, op, place, &value, value != NULL);
    Inst *relaxed = constant_u32(e->module, SpvMemorySemanticsMaskNone);
    Inst *old = build_atomic(e, op, place, INSTS(relaxed, replacement, value));
    Inst *exchanged = BUILD(b, SpvOpIEqual, type_bool(e->module), old, value);
    return BUILD(b, SpvOpCompositeConstruct, wgsl_emit_type(e, call->type, LAYOUT_NONE), old,
                 exchanged);
}

static Inst *emit_uniform_load(Emitter *e, const Expr *call) {
    WgslPlace place = wgsl_emit_place(e, call->operands[0]);
    wgsl_emit_at(e, call->at);
    emit_barrier(e, SpvScopeWorkgroup, SpvMemorySemanticsWorkgroupMemoryMask);
    Inst *value = call->operands[0]->type->element->kind == TYPE_ATOMIC
                      ? build_atomic(e, SpvOpAtomicLoad, place, NULL, 0)
                      : wgsl_emit_load(e, place, call->type);
    emit_barrier(e, SpvScopeWorkgroup, SpvMemorySemanticsWorkgroupMemoryMask);
    return value;
}

static Inst *emit_subgroup(Emitter *e, const Expr *call) {
    uint32_t detail = call->builtin->detail;
    SpvOp op = builtin_code(call->builtin, call->count ? call->operands[0]->type->scalar : 0);
    Inst *value = call->count ? wgsl_emit_value(e, call->operands[0]) : NULL, *thread = NULL;
    if (call->count > 1) {
        const Expr *second = call->operands[1];
        Constant *known[] = {NULL, wgsl_known(e, second)};
        wgsl_check_known_operands(e->c, call, known);
        thread = known[1] ? constant_u32(e->module, known[1]->lanes[0].u)
                          : wgsl_emit_conversion(e, wgsl_emit_value(e, second),
                                                 second->type->scalar, SCALAR_U32);
    }
    wgsl_emit_at(e, call->at);
    if (op == SpvOpControlBarrier) {
        emit_barrier(e, SpvScopeSubgroup,
                     SpvMemorySemanticsWorkgroupMemoryMask | SpvMemorySemanticsUniformMemoryMask);
        return NULL;
    }
    if (op == SpvOpGroupNonUniformQuadSwap)
        thread = constant_u32(e->module, detail & SUBGROUP_LITERAL);
    if (op == SpvOpGroupNonUniformBallot && !value)
        value = constant_bits(e->module, type_bool(e->module), true);
    Inst *inst = BUILD(&e->builder, op, wgsl_emit_type(e, call->type, LAYOUT_NONE),
                       constant_u32(e->module, SpvScopeSubgroup));
    if (detail & SUBGROUP_ARITHMETIC)
        inst_add_literal(e->module, inst, detail & SUBGROUP_LITERAL);
    if (value)
        inst_add_operand(e->module, inst, value);
    if (thread)
        inst_add_operand(e->module, inst, thread);
    return inst;
}

static Inst *emit_debugging(Emitter *e, const Expr *call, SpvOp op) {
    Inst **values = NEW_ARRAY(e->c->arena, Inst *, call->count);
    for (uint32_t i = 0; i < call->count; i++)
        values[i] = wgsl_emit_value(e, call->operands[i]);
    wgsl_emit_at(e, call->at);
    build(&e->builder, op, NULL, values, call->count);
    return NULL;
}

Inst *wgsl_emit_runtime_builtin(Emitter *e, const Expr *call) {
    switch (call->builtin->op) {
    case OP_ARRAY_LENGTH:
        return wgsl_emit_array_length(e, wgsl_emit_place(e, call->operands[0]));
    case OP_BUFFER_LENGTH:
        return wgsl_emit_place(e, call->operands[0]).view[VIEW_SIZE];
    case OP_ATOMIC:
        return emit_atomic(e, call);
    case OP_UNIFORM_LOAD:
        return emit_uniform_load(e, call);
    case OP_RANDOM:
        return wgsl_emit_random_call(e, call);
    case OP_WORKGROUP:
        return wgsl_emit_workgroup_call(e, call);
    case OP_SUBGROUP:
        return emit_subgroup(e, call);
    case OP_SUBGROUP_MATRIX:
        return wgsl_emit_matrix_call(e, call);
    case OP_DEBUG_PRINT:
        return emit_debugging(e, call, OP_PRINT);
    case OP_DEBUG_ASSERT:
        return emit_debugging(e, call, OP_ASSERT);
    default:
        emit_barrier(e, SpvScopeWorkgroup, call->builtin->detail);
        return NULL;
    }
}
