// Finds the line that made a NaN which a kernel stores in a buffer.
//
// A NaN that is made and then left unused, as in the arm that `select` leaves, is no mistake. So
// each new NaN is given the number of its site as its payload, which arithmetic hands on, and the
// number is read from the first that is stored.
#include "backend/host/interpreter/races.h"

enum { HALF_PAYLOAD = 9 }; // bits, at the top of a wider float's payload

static uint32_t payload_shift(bool wide) {
    return (wide ? 51 : 22) - SITE_BITS;
}

// Puts a site's low bits highest, where they outlast a conversion to f16; and back again.
static uint32_t swap_halves(uint32_t site) {
    return (site << HALF_PAYLOAD | site >> HALF_PAYLOAD) & ((1U << SITE_BITS) - 1);
}

_Static_assert(SITE_BITS == 2 * HALF_PAYLOAD, "swap_halves must undo itself");

static uint64_t infinity_bits(bool wide) {
    return wide ? 0x7ff0000000000000 : 0x7f800000;
}

static bool is_nan(uint64_t bits, bool wide) {
    return (bits & (wide ? INT64_MAX : INT32_MAX)) > infinity_bits(wide);
}

// The second operand is true where the first came from a NaN, and so is not new.
const Op *run_mark_nans(Machine *machine, const Op *op) {
    uint64_t marked = (uint64_t)(1U << SITE_BITS | swap_halves(op->site))
                          << payload_shift(op->wide) |
                      infinity_bits(op->wide);
    void *results = register_at(machine, op->result);
    size_t end = op->result_lanes ? machine->end : CHUNK;
    for (size_t lane = machine->begin & op->result_lanes; lane < end; lane++) {
        uint64_t bits = operand_in_lane(machine, op, 0, op->wide, lane);
        if (is_nan(bits, op->wide) && !operand_in_lane(machine, op, 1, false, lane)) {
            machine->watcher->made_nan[op->site] = true;
            bits = marked;
        }
        if (op->wide)
            ((uint64_t *)results)[lane] = bits;
        else
            ((uint32_t *)results)[lane] = (uint32_t)bits;
    }
    return op + 1;
}

const Op *run_watch_nans(Machine *machine, const Op *op) {
    const Watcher *watcher = machine->watcher;
    bool wide = op->access.size == 8;
    EACH_ACTIVE_LANE (lane, machine) {
        uint64_t bits = operand_in_lane(machine, op, 1, wide, lane);
        uint32_t site = swap_halves(bits >> payload_shift(wide) & ((1U << SITE_BITS) - 1));
        if (is_nan(bits, wide) && site < watcher->plan->site_count && watcher->made_nan[site] &&
            !*watcher->findings->warning)
            report_nan(machine, op, lane, &watcher->plan->sites[site]);
    }
    return op + 1;
}
