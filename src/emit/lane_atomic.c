// Atomic operations that the lanes of the built-in CPU device make together.
//
// A locked instruction costs as much as a hundred others, and far more when cores contend for it.
// So where the order of the lanes cannot matter, they make one between them:
//
//     atomicAdd(&total, x[i]);    becomes    sum = x[i] + x[i + 1] + ...; atomic_add(&total, sum);
#include "emit/emitter.h"

#include "spirv/analysis/accumulators.h"

bool c_has_one_address(const MemoryPlace *place) {
    for (const Term *term = place->terms; term; term = term->next)
        if (c_differs(term->index))
            return false;
    return true;
}

Scalar *c_spill(Emitter *out, Scalar *scalar) {
    if (!scalar->varying || !c_is_host(out))
        return scalar;
    Scalar *copy = code_define(out->code, scalar->kind, true, code_use(scalar));
    code_line(out->code, "IN_MEMORY(%s);", code_use(copy));
    return copy;
}

static Scalar *active_or_identity(Emitter *out, SpvOp op, Scalar *value) {
    Code *code = out->code;
    if (!c_all_active(out))
        value = code_choose(code, out->active, value,
                            code_constant(code, KIND_U32, accumulation_identity(op)));
    return code_variable(code, KIND_U32, true, code_use_as(code, value, true));
}

Scalar *c_combine_lanes(Emitter *out, SpvOp op, const char *update, Scalar *value) {
    Code *code = out->code;
    const char *type = code_type(code, KIND_U32, true), *name = code_label(code, "total");
    Scalar *part = active_or_identity(out, op, value);
    Scalar *total = code_term(code, KIND_U32, true, name);
    code_line(code, "%s %s = splat_%s(%uu);", type, name, type, accumulation_identity(op));
    code_line(code, "%s = %s;", name, APPLY(code, KIND_U32, update, total, part)->text);
    for (uint32_t apart = code->lanes / 2; apart; apart /= 2) {
        Scalar *other =
            code_term(code, KIND_U32, true,
                      arena_format(code->arena, "permute_%s(%s, %s, lane_numbers_%s() ^ %u)", type,
                                   name, name, type, apart));
        code_line(code, "%s = %s;", name, APPLY(code, KIND_U32, update, total, other)->text);
    }
    return code_define(code, KIND_U32, false, arena_format(code->arena, "%s[0]", name));
}

Scalar *c_share_out_sum(Emitter *out, Scalar *old, Scalar *value) {
    Code *code = out->code;
    Scalar *next = code_variable(code, KIND_U32, false, code_use(old));
    Scalar *result = code_variable(code, KIND_U32, true, "0");
    c_open_lanes(out, true);
    code_line(code, "%s = %s;", c_lane(out, result)->text, code_use(next));
    code_line(code, "%s += %s;", code_use(next), code_use(c_lane(out, value)));
    code_close(code);
    return result;
}
