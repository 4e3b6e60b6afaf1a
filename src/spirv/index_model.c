#include "spirv/index_model.h"

#include "spirv/fold.h"

static uint64_t last_round(uint64_t first, uint64_t step, uint64_t stop) {
    // Within these limits the comparison may be signed or not, and the counter cannot wrap.
    bool plain = first < stop && stop <= INT32_MAX && step && step <= INT32_MAX - stop;
    return plain ? (stop - 1 - first) / step : UNKNOWN_VALUE;
}

static uint64_t stepped(uint64_t first, uint64_t step, uint64_t round) {
    if (!round || round == UNKNOWN_VALUE)
        return first;
    return first == UNKNOWN_VALUE || step == UNKNOWN_VALUE ? UNKNOWN_VALUE
                                                           : (uint32_t)(first + round * step);
}

static uint64_t id_of_witness(const IndexModel *model, const Witness *witness, const Term *term) {
    uint64_t id = witness->thread[term->a];
    if (id == UNKNOWN_VALUE || term->kind == TERM_GLOBAL_ID)
        return id;
    uint32_t size = model->local_size[term->a];
    return term->kind == TERM_LOCAL_ID ? id % size : id / size;
}

static uint64_t combine(const Term *term, const uint64_t *values, Round round) {
    uint64_t a = values[term->a], b = values[term->b], c = values[term->c], result;
    switch (term->kind) {
    case TERM_AND:
        return !a || !b ? 0 : MAX(a, b);
    case TERM_OR:
        return a == 1 || b == 1 ? 1 : MAX(a, b);
    case TERM_SELECT:
        return a == UNKNOWN_VALUE ? a : a ? b : c;
    case TERM_LAST_ROUND:
        return round == ROUND_LAST ? last_round(a, b, c) : round == ROUND_FIRST ? 0 : UNKNOWN_VALUE;
    case TERM_STEPPED:
        return round == ROUND_ANY ? UNKNOWN_VALUE : stepped(a, b, c);
    default:
        return a != UNKNOWN_VALUE && b != UNKNOWN_VALUE &&
                       fold_integer(term->op, (uint64_t[]){a, b}, 32, &result)
                   ? (uint32_t)result
                   : UNKNOWN_VALUE;
    }
}

void model_evaluate(const IndexModel *model, const Witness *witness, uint64_t *values) {
    values[0] = UNKNOWN_VALUE;
    for (uint32_t i = 1; i < model->term_count; i++) {
        const Term *term = &model->terms[i];
        if (term->kind == TERM_CONSTANT)
            values[i] = term->a;
        else if (term->kind >= TERM_OPERATION)
            values[i] = combine(term, values, witness->round);
        else if (term->kind >= TERM_GLOBAL_ID)
            values[i] = id_of_witness(model, witness, term);
    }
}

uint8_t model_unmet_premises(const IndexModel *model, uint64_t *values) {
    model_evaluate(model, &(Witness){{UNKNOWN_VALUE, UNKNOWN_VALUE, UNKNOWN_VALUE}, ROUND_ANY},
                   values);
    uint8_t unmet = 0;
    for (uint32_t bit = 0; bit < model->premise_count; bit++)
        unmet |= (values[model->premises[bit]] != 1) << bit;
    return unmet;
}

void model_find_sizes(const IndexModel *model, uint64_t *values, uint8_t *sizes) {
    model_evaluate(model, &(Witness){{UNKNOWN_VALUE, UNKNOWN_VALUE, UNKNOWN_VALUE}, ROUND_ANY},
                   values);
    for (uint32_t i = 0; i < model->size_count; i++) {
        uint64_t size = values[model->sizes[i]];
        if (i < ROUGH_SIZES && size != UNKNOWN_VALUE)
            size = size > 1 ? 2U << (63 - __builtin_clzll(MIN(size, GREATEST_SIZE) - 1)) : 1;
        sizes[i] = size <= GREATEST_SIZE ? (uint8_t)size : 0;
    }
}
