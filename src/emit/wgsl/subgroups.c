// Subgroup operations. WGSL has fewer than SPIR-V, and most of the rest are made from those.
#include "emit/wgsl/writer.h"

#include "spirv/opcodes.h"

#include <string.h>

#define LANE "subgroup_invocation_id"
#define FIRST_LANE "first_lane(subgroupBallot(true))"
#define OF_SUBGROUP(ballot) "(" ballot " & lanes_below(subgroup_size))"

static const char ballot_functions[] =
    "fn lanes_below(lane: u32) -> vec4<u32> {\n"
    "    let count = vec4<u32>(max(vec4(i32(lane)) - vec4(0, 32, 64, 96), vec4(0)));\n"
    "    return select((vec4(1u) << (count & vec4(31u))) - 1u, ~vec4(0u), count > vec4(31u));\n"
    "}\n"
    "fn count_lanes(ballot: vec4<u32>) -> u32 {\n"
    "    return dot(countOneBits(ballot), vec4(1u));\n"
    "}\n"
    "fn has_lane(ballot: vec4<u32>, lane: u32) -> bool {\n"
    "    return ((ballot[(lane >> 5u) & 3u] >> (lane & 31u)) & 1u) != 0u;\n"
    "}\n"
    "fn first_lane(ballot: vec4<u32>) -> u32 {\n"
    "    let each = firstTrailingBit(ballot) | vec4(0u, 32u, 64u, 96u);\n"
    "    return min(min(each.x, each.y), min(each.z, each.w));\n"
    "}\n"
    "fn last_lane(ballot: vec4<u32>) -> u32 {\n"
    "    let each = vec4<i32>(firstLeadingBit(ballot) | vec4(0u, 32u, 64u, 96u));\n"
    "    return u32(max(max(each.x, each.y), max(each.z, each.w)));\n"
    "}\n";

// Declares what an expression from this file mentions.
static const char *declaring(Writer *out, const char *pattern) {
    out->has_subgroups = true;
    if (strstr(pattern, LANE))
        writer_builtin(out, LANE, "u32");
    if (strstr(pattern, "subgroup_size"))
        writer_builtin(out, "subgroup_size", "u32");
    if (strstr(pattern, "lane") && !out->has_ballot_functions) {
        text_add(&out->declarations, ballot_functions);
        out->has_ballot_functions = true;
    }
    return pattern;
}

const char *writer_subgroup_builtin(Writer *out, SpvBuiltIn builtin) {
    switch (builtin) {
    case SpvBuiltInSubgroupSize:
        return declaring(out, "subgroup_size");
    case SpvBuiltInSubgroupLocalInvocationId:
        return declaring(out, LANE);
    case SpvBuiltInNumSubgroups:
        return declaring(out, writer_builtin(out, "num_subgroups", "u32"));
    case SpvBuiltInSubgroupId:
        return declaring(out, writer_builtin(out, "subgroup_id", "u32"));
    case SpvBuiltInSubgroupEqMask:
        return declaring(out, "(lanes_below(" LANE " + 1u) ^ lanes_below(" LANE "))");
    case SpvBuiltInSubgroupGeMask:
        return declaring(out, OF_SUBGROUP("~lanes_below(" LANE ")"));
    case SpvBuiltInSubgroupGtMask:
        return declaring(out, OF_SUBGROUP("~lanes_below(" LANE " + 1u)"));
    case SpvBuiltInSubgroupLeMask:
        return declaring(out, "lanes_below(" LANE " + 1u)");
    case SpvBuiltInSubgroupLtMask:
        return declaring(out, "lanes_below(" LANE ")");
    default:
        writer_refuse(out->module, NULL, arena_format(out->arena, "built-in value %u", builtin));
    }
}

// Threads cannot exchange bools, nor f16 under wgpu, which does not ask Vulkan for that feature.
static const char *exchangeable(Inst *type) {
    return type_scalar(type)->op == SpvOpTypeBool ? "$U($0)"
           : type_bits(type) == 16                ? "$F($0)"
                                                  : "$0";
}

static const char *reduction(Writer *out, const Inst *inst) {
    // From OpGroupNonUniformIAdd on.
    static const char *const names[] = {"Add", "Add", "Mul", "Mul", "Min", "Min", "Min", "Max",
                                        "Max", "Max", "And", "Or",  "Xor", "And", "Or",  "Xor"};
    SpvGroupOperation operation = literal(inst, 1);
    bool scans = operation != SpvGroupOperationReduce;
    if (scans && (inst->op > SpvOpGroupNonUniformFMul || inst->count > 3))
        writer_refuse(out->module, inst,
                      "clusters, or a subgroup scan other than a sum or product");
    const char *value = inst->op == SpvOpGroupNonUniformSMin || inst->op == SpvOpGroupNonUniformSMax
                            ? "@0"
                            : exchangeable(inst->type);
    const char *kind = !scans                                        ? ""
                       : operation == SpvGroupOperationInclusiveScan ? "Inclusive"
                                                                     : "Exclusive";
    return arena_format(out->arena, "$T(subgroup%s%s(%s))", kind,
                        names[inst->op - SpvOpGroupNonUniformIAdd], value);
}

static const char *exchange(Writer *out, const Inst *inst, const char *function,
                            const char *source) {
    return arena_format(out->arena, "$A(subgroup%s(%s%s%s))", function,
                        exchangeable(operand(inst, 1)->type), *source ? ", " : "", source);
}

static const char *find_pattern(Writer *out, const Inst *inst) {
    static const char *const counts[] = {
        [SpvGroupOperationReduce] = "count_lanes" OF_SUBGROUP("$0"),
        [SpvGroupOperationInclusiveScan] = "count_lanes($0 & lanes_below(" LANE " + 1u))",
        [SpvGroupOperationExclusiveScan] = "count_lanes($0 & lanes_below(" LANE "))"};
    switch (inst->op) {
    case SpvOpGroupNonUniformElect:
        return LANE " == " FIRST_LANE;
    case SpvOpGroupNonUniformAll:
        return "subgroupAll($0)";
    case SpvOpGroupNonUniformAny:
        return "subgroupAny($0)";
    case SpvOpGroupNonUniformAllEqual:
        return arena_format(out->arena, "subgroupAll(all($0 == %s))",
                            exchange(out, inst, "Shuffle", FIRST_LANE));
    case SpvOpGroupNonUniformBallot:
        return "subgroupBallot($0)";
    case SpvOpGroupNonUniformInverseBallot:
        return "has_lane($0, " LANE ")";
    case SpvOpGroupNonUniformBallotBitExtract:
        return "has_lane($0, u32($1))";
    case SpvOpGroupNonUniformBallotBitCount:
        return counts[literal(inst, 1) % COUNT_OF(counts)];
    case SpvOpGroupNonUniformBallotFindLSB:
        return "first_lane" OF_SUBGROUP("$0");
    case SpvOpGroupNonUniformBallotFindMSB:
        return "last_lane" OF_SUBGROUP("$0");
    case SpvOpGroupNonUniformBroadcastFirst:
        return exchange(out, inst, "BroadcastFirst", "");
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformShuffle:
        return exchange(out, inst, "Shuffle", "u32($1)");
    case SpvOpGroupNonUniformShuffleXor:
        return exchange(out, inst, "ShuffleXor", "u32($1)");
    case SpvOpGroupNonUniformShuffleUp:
        return exchange(out, inst, "ShuffleUp", "u32($1)");
    case SpvOpGroupNonUniformShuffleDown:
        return exchange(out, inst, "ShuffleDown", "u32($1)");
    case SpvOpGroupNonUniformQuadBroadcast:
        return exchange(out, inst, "Shuffle", "(" LANE " & ~3u) | (u32($1) & 3u)");
    case SpvOpGroupNonUniformQuadSwap:
        return exchange(out, inst, "ShuffleXor", "u32($1) + 1u");
    default:
        return reduction(out, inst);
    }
}

void writer_add_subgroup_operation(Writer *out, const Inst *inst) {
    const char *pattern = declaring(out, find_pattern(out, inst));
    Inst *values[2] = {0};
    for (uint32_t i = 1, count = 0; i < inst->count && count < COUNT_OF(values); i++)
        if (operand(inst, i))
            values[count++] = operand(inst, i);
    // These too need the feature that wgpu does not ask for, and no other type can hold them.
    if (values[0] && type_integer_bits(values[0]->type) == 64)
        writer_refuse(out->module, inst, "a subgroup operation on 64-bit integers");
    writer_define(out, inst, writer_expand(out, pattern, inst->type, values));
}
