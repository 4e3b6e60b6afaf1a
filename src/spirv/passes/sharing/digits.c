#include "spirv/passes/sharing/digits.h"

enum { MAX_DEPTH = 6 };

static const Product ONE = {1}, ENDLESS = {0};

static bool take_factor(Product *product, const Inst *factor) {
    for (uint32_t i = 0; i < product->count; i++) {
        if (product->factors[i] == factor) {
            product->factors[i] = product->factors[--product->count];
            return true;
        }
    }
    return false;
}

bool product_divides(Product part, Product whole, Product *quotient) {
    bool divides = is_endless(whole) || (part.constant && whole.constant % part.constant == 0);
    for (uint32_t i = 0; divides && !is_endless(whole) && i < part.count; i++)
        divides = take_factor(&whole, part.factors[i]);
    if (divides && quotient) {
        *quotient = whole;
        quotient->constant /= MAX(part.constant, 1);
    }
    return divides;
}

bool products_equal(Product a, Product b) {
    return product_divides(a, b, NULL) && product_divides(b, a, NULL);
}

static bool is_number(const Inst *value, uint32_t number) {
    uint64_t bits = 0;
    return constant_value(value, &bits) && (uint32_t)bits == number;
}

static bool is_false_if_positive(const Inst *condition, const Inst *value) {
    if (condition->op == SpvOpIEqual)
        return without_casts(operand(condition, 0)) == value &&
               (is_number(operand(condition, 1), 0) ||
                is_number(operand(condition, 1), UINT32_MAX));
    if (condition->op != SpvOpLogicalOr && condition->op != SpvOpLogicalAnd)
        return false;
    bool first = is_false_if_positive(operand(condition, 0), value);
    return first == (condition->op == SpvOpLogicalAnd)
               ? first
               : is_false_if_positive(operand(condition, 1), value);
}

// WGSL divides by 1 in place of 0, and in place of -1 for the least integer.
static Inst *without_guard(Inst *divisor) {
    divisor = without_casts(divisor);
    if (divisor->op == SpvOpExtInst && literal(divisor, 1) == GLSLstd450UMax &&
        is_number(operand(divisor, 3), 1))
        return without_casts(operand(divisor, 2));
    Inst *plain = divisor->op == SpvOpSelect ? without_casts(operand(divisor, 2)) : NULL;
    return plain && is_false_if_positive(operand(divisor, 0), plain) ? plain : divisor;
}

static bool is_same_for_all(const Inst *value, int depth) {
    if (!value->parent || value->parent->op != SpvOpLabel)
        return true;
    if (!depth || value->op == OP_THREAD_ID || is_access_to(value, SpvStorageClassInput) ||
        !(is_speculable(value) || is_stable_load(value) || is_access_chain(value)))
        return false;
    for (uint32_t i = 0; i < value->count; i++)
        if (operand(value, i) && !is_same_for_all(operand(value, i), depth - 1))
            return false;
    return true;
}

static bool multiply_by_number(Product *product, uint64_t number) {
    number *= product->constant;
    product->constant = (uint32_t)number;
    return number && number < MAX_PRODUCT;
}

// Multiplies by each factor of the value. One may also be some digits, if `digits` is not NULL.
static bool multiply(Product *product, Inst *value, Digits *digits, int depth);

static bool is_shift(const Inst *inst, SpvOp op, uint64_t *factor) {
    uint64_t bits = 0;
    bool shifts = inst->op == op && constant_value(operand(inst, 1), &bits) && bits < 31;
    *factor = shifts ? 1U << bits : 0;
    return shifts;
}

// workgroup_id.x * size + local_id.x
static bool rebuilds_global_id(const Inst *sum) {
    for (uint32_t side = 0; side < 2; side++) {
        ThreadId local = id_of(without_casts(operand(sum, side)));
        Digits group = {ID_NONE};
        Product size = ONE;
        if (local.kind == ID_LOCAL && !local.axis &&
            multiply(&size, operand(sum, !side), &group, 2) && group.id == ID_GROUP &&
            is_one(group.low) && is_endless(group.high) &&
            products_equal(size, (Product){local.local_size}))
            return true;
    }
    return false;
}

static Digits find_digits(Inst *value, int depth);

// digits - digits / n * n
static Digits difference_of(const Inst *inst, int depth) {
    Digits whole = find_digits(operand(inst, 0), depth), upper = {ID_NONE};
    Product cut = whole.low;
    if (!whole.id || !multiply(&cut, operand(inst, 1), &upper, depth) || upper.id != whole.id ||
        !products_equal(upper.low, cut) || !products_equal(upper.high, whole.high))
        return (Digits){ID_NONE};
    return (Digits){whole.id, whole.low, cut};
}

static Digits division_of(const Inst *inst, int depth) {
    SpvOp op = inst->op;
    uint64_t number = 0;
    bool takes_rest = op == SpvOpUMod || op == SpvOpSRem || op == SpvOpSMod;
    bool divides = takes_rest || op == SpvOpUDiv || op == SpvOpSDiv;
    if (op == SpvOpBitwiseAnd && constant_value(operand(inst, 1), &number)) {
        number = (uint32_t)number + 1;
        takes_rest = true;
    } else if (!divides && !is_shift(inst, SpvOpShiftRightLogical, &number) &&
               !is_shift(inst, SpvOpShiftRightArithmetic, &number)) {
        return (Digits){ID_NONE};
    }
    Digits digits = find_digits(operand(inst, 0), depth);
    Product cut = digits.low;
    if (!digits.id ||
        !(divides ? multiply(&cut, operand(inst, 1), NULL, depth)
                  : !(number & (number - 1)) && multiply_by_number(&cut, number)) ||
        !product_divides(cut, digits.high, NULL))
        return (Digits){ID_NONE};
    return takes_rest ? (Digits){digits.id, digits.low, cut}
                      : (Digits){digits.id, cut, digits.high};
}

static Digits find_digits(Inst *value, int depth) {
    value = without_casts(value);
    ThreadId id = id_of(value);
    if (id.kind && !id.axis)
        return (Digits){id.kind, ONE, ENDLESS};
    if (!depth || !value->type || !is_int32(value->type))
        return (Digits){ID_NONE};
    if (value->op == SpvOpIAdd)
        return (Digits){rebuilds_global_id(value) ? ID_GLOBAL : ID_NONE, ONE, ENDLESS};
    return value->op == SpvOpISub ? difference_of(value, depth - 1) : division_of(value, depth - 1);
}

static bool multiply(Product *product, Inst *value, Digits *digits, int depth) {
    value = without_guard(value);
    uint64_t number = 0;
    if (constant_value(value, &number))
        return multiply_by_number(product, (uint32_t)number);
    if (depth && value->op == SpvOpIMul)
        return multiply(product, operand(value, 0), digits, depth - 1) &&
               multiply(product, operand(value, 1), digits, depth - 1);
    if (depth && is_shift(value, SpvOpShiftLeftLogical, &number))
        return multiply_by_number(product, number) &&
               multiply(product, operand(value, 0), digits, depth - 1);
    if (is_same_for_all(value, MAX_DEPTH) && product->count < MAX_FACTORS) {
        product->factors[product->count++] = value;
        return true;
    }
    if (!digits || digits->id)
        return false;
    *digits = find_digits(value, MAX(depth - 1, 0));
    return digits->id;
}

Digits digits_of(Inst *value) {
    return value->type && is_int32(value->type) ? find_digits(value, 2 * MAX_DEPTH)
                                                : (Digits){ID_NONE};
}

uint32_t cut_digits(Digits digits, const Product cuts[2], DigitsPart parts[3]) {
    const Product ends[] = {ONE, cuts[0], cuts[1], ENDLESS};
    uint32_t count = 0;
    for (uint32_t coordinate = 0; coordinate < 3; coordinate++) {
        Product start = ends[coordinate], end = ends[coordinate + 1];
        if (product_divides(end, digits.low, NULL) || product_divides(digits.high, start, NULL))
            continue;
        Product from = product_divides(start, digits.low, NULL) ? digits.low : start;
        bool to_end = product_divides(end, digits.high, NULL);
        DigitsPart *part = &parts[count++];
        part->coordinate = coordinate;
        if (!product_divides(start, from, &part->divisor) ||
            !product_divides(digits.low, from, &part->factor) ||
            !product_divides(from, to_end ? end : digits.high, &part->modulus) ||
            !(to_end || product_divides(digits.high, end, NULL)))
            return 0;
        part->modulus = to_end ? ENDLESS : part->modulus;
    }
    return count;
}
