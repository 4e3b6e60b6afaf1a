#include "spirv/analysis/memory.h"

#include "spirv/analysis/values.h"
#include "spirv/fold.h"
#include "spirv/opcodes.h"

#include <stdlib.h>

enum { MAX_STEPS = 100, MAX_AFFINE_DEPTH = 8 };

uint64_t packed_size(Module *module, Map *known, Inst *type) {
    if (op_has(type->op, TRAIT_SCALAR_TYPE))
        return divide_up(type_bits(type), 8);
    const uint64_t *found = map_get(known, &type->id, sizeof type->id);
    if (found)
        return *found;
    uint64_t size = 0;
    if (type->op != SpvOpTypeStruct)
        size = multiply_saturating(type_child_count(type),
                                   packed_size(module, known, type_child(type, 0)));
    for (uint32_t i = 0; type->op == SpvOpTypeStruct && i < type->count; i++) {
        uint64_t member = packed_size(module, known, operand(type, i));
        size += MIN(member, UINT64_MAX - size);
    }
    *map_slot(module->arena, known, &type->id, sizeof type->id) =
        arena_copy(module->arena, &size, sizeof size);
    return size;
}

static bool evaluate(Evaluator *evaluator, const Inst *value, uint64_t *result, uint64_t limit) {
    if (value->op == SpvOpPhi)
        return value->scratch && constant_value(value->scratch, result);
    if (constant_value(value, result))
        return true;
    if (id_of(value).kind == ID_LOCAL && evaluator->local_id) {
        *result = evaluator->local_id[id_of(value).axis];
        return true;
    }
    if (++evaluator->steps > limit || inst_effect(value) != EFFECT_NONE ||
        (value->type->op != SpvOpTypeInt && value->type->op != SpvOpTypeBool))
        return false;
    Operation operation = operation_of(value);
    uint64_t values[3] = {0};
    for (uint32_t i = 0; i < operation.count; i++) {
        const Inst *part = operation.operands[i].def;
        if (i >= COUNT_OF(values) || !part || part->type->op == SpvOpTypeFloat ||
            !evaluate(evaluator, part, &values[i], limit))
            return false;
    }
    return fold_scalar(&operation, values, result);
}

bool evaluate_scalar(Evaluator *evaluator, const Inst *value, uint64_t *result) {
    return evaluate(evaluator, value, result, evaluator->steps + MAX_STEPS);
}

bool evaluate_span(Evaluator *evaluator, const Inst *access, uint32_t skipped, Span *span) {
    Module *module = evaluator->module;
    Inst *type = access_container(access, skipped);
    span->start = 0;
    for (uint32_t i = skipped; i < access_depth(access); i++) {
        uint64_t index = 0;
        if (!evaluate_scalar(evaluator, access_index(access, i), &index) ||
            index >= type_child_count(type))
            return false;
        if (type->op != SpvOpTypeStruct)
            span->start += index * packed_size(module, &evaluator->sizes, type_child(type, 0));
        for (uint32_t member = 0; type->op == SpvOpTypeStruct && member < index; member++)
            span->start += packed_size(module, &evaluator->sizes, operand(type, member));
        type = type_child(type, (uint32_t)index);
    }
    span->size = packed_size(module, &evaluator->sizes, type);
    return true;
}

static int compare_starts(const void *a, const void *b) {
    uint64_t first = ((const Span *)a)->start;
    uint64_t second = ((const Span *)b)->start;
    return (first > second) - (first < second);
}

uint32_t join_spans(Span *spans, uint32_t count) {
    if (!count)
        return 0;
    qsort(spans, count, sizeof *spans, compare_starts);
    Span *last = spans;
    for (const Span *span = spans + 1; span < spans + count; span++) {
        if (span->start > last->start + last->size)
            *++last = *span;
        else
            last->size = MAX(last->size, span->start + span->size - last->start);
    }
    return (uint32_t)(last - spans) + 1;
}

static int compare_with_holder(const void *wanted, const void *holder) {
    const Span *span = holder;
    uint64_t start = ((const Span *)wanted)->start;
    return (start >= span->start + span->size) - (start < span->start);
}

bool spans_hold(const Span *spans, uint32_t count, Span wanted) {
    const Span *holder =
        count ? bsearch(&wanted, spans, count, sizeof *spans, compare_with_holder) : NULL;
    return holder && wanted.size <= holder->start + holder->size - wanted.start;
}

bool spans_cover(Span *spans, uint32_t count, uint64_t size) {
    return spans_hold(spans, join_spans(spans, count), (Span){0, size});
}

// local * local id + group * workgroup id + rest, along x.
typedef struct Terms {
    uint32_t local, group;
    Range rest;
} Terms;

static Terms scale_terms(Terms terms, uint32_t factor) {
    Range rest = range_as(terms.rest, true);
    int64_t ends[] = {rest.low * (int32_t)factor, rest.high * (int32_t)factor};
    return (Terms){terms.local * factor, terms.group * factor,
                   range_as((Range){MIN(ends[0], ends[1]), MAX(ends[0], ends[1])}, true)};
}

static Terms terms_of(Ranges *ranges, Inst *value, const Block *at, uint32_t *local_size,
                      int depth) {
    value = without_casts(value);
    ThreadId id = id_of(value);
    if (id.kind && id.axis == 0) {
        *local_size = id.local_size;
        return (Terms){id.kind != ID_GROUP,
                       id.kind == ID_GLOBAL ? id.local_size : id.kind == ID_GROUP};
    }
    SpvOp op = depth < MAX_AFFINE_DEPTH ? value->op : SpvOpNop;
    if (op == SpvOpIAdd || op == SpvOpISub) {
        Terms a = terms_of(ranges, operand(value, 0), at, local_size, depth + 1);
        Terms b = scale_terms(terms_of(ranges, operand(value, 1), at, local_size, depth + 1),
                              op == SpvOpIAdd ? 1 : UINT32_MAX);
        return (Terms){a.local + b.local, a.group + b.group,
                       (Range){a.rest.low + b.rest.low, a.rest.high + b.rest.high}};
    }
    for (uint32_t side = op != SpvOpIMul;
         (op == SpvOpIMul || op == SpvOpShiftLeftLogical) && side < 2; side++) {
        uint64_t factor = 0;
        if (constant_value(operand(value, side), &factor) && (op == SpvOpIMul || factor < 32))
            return scale_terms(terms_of(ranges, operand(value, !side), at, local_size, depth + 1),
                               op == SpvOpIMul ? (uint32_t)factor : 1U << factor);
    }
    return (Terms){.rest = range_at(ranges, value, at)};
}

bool affine_index(Ranges *ranges, Inst *index, const Block *at, Affine *affine) {
    uint32_t local_size = 1;
    Terms terms = terms_of(ranges, index, at, &local_size, 0);
    *affine = (Affine){terms.local, range_as(terms.rest, true)};
    return terms.local * local_size == terms.group;
}
