// Subgroup operations among the lanes of a row of vectors, in the order that backend/host/code.h
// gives for sums.
#include "emit/emitter.h"

static Scalar *number(Emitter *out, uint32_t value) {
    return code_constant(out->code, KIND_U32, value);
}

Scalar *c_lanes_ballot(Emitter *out, Scalar *condition) {
    Code *code = out->code;
    Scalar *votes = APPLY(code, KIND_BOOL, "$0 && $1", out->active, condition);
    const char *bits = arena_format(code->arena, "mask_bits_%s(%s) << %u * " COLUMN,
                                    code_type(code, KIND_BOOL, true), code_use(votes), code->lanes);
    return code_define(code, KIND_U32, false, code_join(code, bits, " | "));
}

Scalar *c_lanes_exchange(Emitter *out, Scalar *value, Scalar *source) {
    Code *code = out->code;
    if (!value->varying)
        return value;
    const char *type = code_type(code, value->kind, true), *all = code_label(code, "all");
    code_line(code, "const %s %s[] = {%s};", type, all, code_join(code, code_use(value), ", "));
    source = code_resize(code, source, KIND_U32);
    if (!source->varying)
        return code_define(code, value->kind, false,
                           arena_format(code->arena, "%s[(%s) %% %u / %u][(%s) %% %u]", all,
                                        code_use(source), code_span(code), code->lanes,
                                        code_use(source), code->lanes));
    return code_define(
        code, value->kind, true,
        arena_format(code->arena, "exchange_%s(%s, %s)", type, all, code_use(source)));
}

static Scalar *from_lane(Emitter *out, Scalar *value, const char *pattern, uint32_t operand) {
    return c_lanes_exchange(
        out, value,
        APPLY(out->code, KIND_U32, pattern, c_subgroup_lane(out), number(out, operand)));
}

static Scalar *from_lane_on(Emitter *out, uint32_t first, Scalar *value, Scalar *otherwise) {
    Code *code = out->code;
    Scalar *later = APPLY(code, KIND_BOOL, "$0 >= $1", c_subgroup_lane(out), number(out, first));
    return code_keep(code, code_choose(code, later, value, otherwise));
}

Scalar *c_lanes_reduce(Emitter *out, const char *combine, Scalar *value, Scalar *identity,
                       SpvGroupOperation operation, uint32_t cluster) {
    Code *code = out->code;
    Kind kind = value->kind;
    Scalar *x = code_define(
        code, kind, true, code_use_as(code, code_choose(code, out->active, value, identity), true));
    if (operation == SpvGroupOperationReduce || operation == SpvGroupOperationClusteredReduce) {
        for (uint32_t apart = cluster / 2; apart; apart /= 2)
            x = code_keep(code,
                          COMPUTE(code, kind, combine, x, from_lane(out, x, "$0 + $1", apart)));
        return cluster == code_span(code) ? c_lanes_exchange(out, x, number(out, 0))
                                          : from_lane(out, x, "$0 & $1", ~(cluster - 1));
    }
    for (uint32_t apart = 1; apart < code_span(code); apart *= 2)
        x = from_lane_on(out, apart,
                         COMPUTE(code, kind, combine, from_lane(out, x, "$0 - $1", apart), x), x);
    return operation == SpvGroupOperationInclusiveScan
               ? x
               : from_lane_on(out, 1, from_lane(out, x, "$0 - $1", 1), identity);
}
