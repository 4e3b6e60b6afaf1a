// Two views share a byte where the distance between an item of each is less than an item's size.
// That distance is a constant plus a sum of strides times indices, so the question is whether
//
//     low <= stride[0] * x[0] + stride[1] * x[1] + ... <= high,    0 <= x[i] <= most[i]
//
// has a solution. The search tries the longest stride first. In views that slicing makes, the rest
// of the sum then reaches only one or two of its multiples.
#include "core/memory/overlap.h"

// An array of under 2^48 bytes has at most 48 axes that are longer than 1.
enum { MAX_TERMS = 2 * 48, MOST_STEPS = 1 << 22 };

typedef struct Term {
    int64_t stride, most;
    int64_t reach, divisor; // the largest sum, and the strides' common divisor, from this term on
} Term;

typedef struct Sum {
    int64_t constant;
    uint32_t count, steps;
    Term terms[MAX_TERMS + 1]; // with positive strides, the longest first
} Sum;

static void add_term(Sum *sum, int64_t stride, int64_t least, int64_t most) {
    sum->constant += stride * (stride < 0 ? most : least);
    Term term = {stride < 0 ? -stride : stride, most - least};
    if (!term.stride || !term.most)
        return;
    uint32_t at = 0;
    while (at < sum->count && sum->terms[at].stride > term.stride)
        at++;
    if (at < sum->count && sum->terms[at].stride == term.stride) {
        sum->terms[at].most += term.most;
        return;
    }
    for (uint32_t i = sum->count++; i > at; i--)
        sum->terms[i] = sum->terms[i - 1];
    sum->terms[at] = term;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

static bool search(Sum *sum, uint32_t index, int64_t low, int64_t high) {
    const Term *term = &sum->terms[index];
    if (high < 0 || low > term->reach)
        return false;
    if (low <= 0 || ++sum->steps > MOST_STEPS)
        return true;
    if (high / term->divisor * term->divisor < low)
        return false;
    int64_t least = (int64_t)divide_up(MAX(low - term[1].reach, 0), term->stride);
    for (int64_t x = MIN(high / term->stride, term->most); x >= least; x--)
        if (search(sum, index + 1, low - x * term->stride, high - x * term->stride))
            return true;
    return false;
}

static bool can_lie_between(Sum *sum, int64_t low, int64_t high) {
    sum->terms[sum->count] = (Term){0};
    for (uint32_t i = sum->count; i--;) {
        Term *term = &sum->terms[i];
        term->reach = term[1].reach + term->stride * term->most;
        term->divisor = common_divisor(term->stride, term[1].divisor);
    }
    return search(sum, 0, low - sum->constant, high - sum->constant);
}

static void begin_sum(Sum *sum, int64_t constant) {
    sum->constant = constant;
    sum->count = sum->steps = 0;
}

bool strided_bytes_overlap(StridedBytes a, StridedBytes b) {
    uint64_t from_a = (uintptr_t)a.first, from_b = (uintptr_t)b.first;
    if ((MAX(from_a, from_b) - MIN(from_a, from_b)) >> 49)
        return false;
    Sum sum;
    begin_sum(&sum, (int64_t)(from_a - from_b));
    for (uint32_t i = 0; i < a.rank; i++)
        add_term(&sum, a.axes[i].stride, 0, (int64_t)a.axes[i].extent - 1);
    for (uint32_t i = 0; i < b.rank; i++)
        add_term(&sum, -b.axes[i].stride, 0, (int64_t)b.axes[i].extent - 1);
    return can_lie_between(&sum, 1 - (int64_t)a.size, (int64_t)b.size - 1);
}

bool strided_bytes_repeat(StridedBytes bytes) {
    // Two indices differ first along one axis, and along each later axis by any amount.
    for (uint32_t first = 0; first < bytes.rank; first++) {
        if (bytes.axes[first].extent < 2)
            continue;
        Sum sum;
        begin_sum(&sum, 0);
        for (uint32_t i = first; i < bytes.rank; i++) {
            int64_t last = (int64_t)bytes.axes[i].extent - 1;
            add_term(&sum, bytes.axes[i].stride, i == first ? 1 : -last, last);
        }
        if (can_lie_between(&sum, 1 - (int64_t)bytes.size, (int64_t)bytes.size - 1))
            return true;
    }
    return false;
}
