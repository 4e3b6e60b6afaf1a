// From a kernel's portable module to the one variant of it that a back end runs.
//
// A lowered module has one compute entry point and no specialization constant, texture or unused
// code. Its buffers are in descriptor set 0, with their slots as bindings. All else that a launch
// gives it is in the launch block: its sole push constant variable or, if that would be too large,
// a read-only storage buffer in a slot. It never uses OpArrayLength or leaves an array.
//
// It has one function, in SSA form, with its blocks in structured order (see analysis/cfg.h). A
// loop's header holds only phis, the merge and an OpBranch. A pointer is a variable, or one access
// chain on a variable just ahead of its sole use. Indices are 32-bit, and to be read as unsigned.
// Private variables are constant tables, and workgroup variables have no initial value.
//
// Of arithmetic on floats, it has sums, products, quotients, fma, sqrt, abs, min, max, the
// roundings to whole numbers, conversions and packing; and other functions only where Arithmetic
// allows. Likewise for the dot products that integer_dot.c keeps.
//
// Cooperative matrices are gone, unless the device has matrix units. It is then given the opcodes
// of Shoal's own that cooperative.h lists.
#pragma once

#include "spirv/choices.h"
#include "spirv/faults.h"
#include "spirv/prints.h"
#include "spirv/reflect.h"

// What a driver can be trusted to do with numbers. The math library makes up the rest, so all false
// is right for any driver.
typedef struct Arithmetic {
    bool fused_fma;      // an fma rounds once
    bool slow_fma;       // an fma is emulated, so none is written that the kernel did not ask for
    bool ieee_division;  // division and square root are correctly rounded
    bool saturates;      // a conversion to an integer saturates, and gives 0 for NaN
    bool approximations; // it has quick forms of GLSL's functions of f32, as a GPU does
    bool c_functions;    // it has them all within 4 ULP, with C's special cases, and C's fmod
    bool inverse_root; // its inverse square root of f32 is within 2 ULP, and quicker than 1 / sqrt
    bool integer_dots; // it has the dot product of four bytes in a word
} Arithmetic;

static inline bool has_inverse_root(const Arithmetic *arithmetic, uint32_t bits) {
    return arithmetic->c_functions || (arithmetic->inverse_root && bits <= 32);
}

// Where a driver simplifies wrongly; docs/compilers.md names the pass for each.
typedef struct Quirks {
    bool drops_zeros;         // it drops a sum, product or quotient with a constant zero
    bool forgets_nan;         // it rewrites comparisons as if no number could be NaN
    bool skips_half_rounding; // it takes f32(f16(x)) for x
    bool bounds_absolutes;    // it misjudges the range of an integer's absolute value
    bool drops_complements;   // it can take ~x for x
    bool misreads_low_bits;   // it can misread the lowest bit of a 64-bit integer
    bool skips_reductions;    // it can leave out a subgroup's reduction of integers
    bool negates_bools;       // its true is -1, and it can lose the negation that makes 1 of that
} Quirks;

typedef struct MatrixUnits {
    const shoal_matrix_shape *shapes;
    uint32_t count;
    bool fragments; // they take NVIDIA's instructions on registers, and not whole matrices
} MatrixUnits;

// What the passes need to know of a device.
typedef struct Target {
    uint64_t features;         // SHOAL_FEATURE_ flags
    uint32_t max_inline_block; // the largest launch block that travels with a launch
    uint32_t max_workgroup_threads, max_workgroup_size[3], max_workgroup_memory;
    uint32_t subgroup_size;
    uint32_t cpu_lanes; // 32-bit lanes of a CPU's vector unit; 0 on a GPU
    bool cuts_loops;    // the driver silently ends a kernel's loops after a fixed count
    bool counts_rounds; // on a CPU, the driver works them out as if no counter could wrap
    Arithmetic arithmetic;
    Quirks quirks;
    uint32_t max_thread_memory; // for a thread's own variables; 0 for the general limit
    bool copies_accumulators;   // each core accumulates into a copy of its own, with no atomics
    MatrixUnits matrix_units;
} Target;

// As much as Shoal takes by its own choice. A GPU that allows more takes it from its cache, and
// from the other workgroups that a core could run.
static inline uint32_t ample_workgroup_memory(const Target *target) {
    return MIN(target->max_workgroup_memory, KIB(48));
}

// How one parameter is given. These are compared and hashed as bytes.
typedef struct ParamVariant {
    uint64_t constant; // as constant_bits takes it
    uint8_t given;     // a constant has a value; a sampler has flags; an output is wanted
    uint8_t by_value;  // a read-only block of fixed size comes as a value: inline it if it fits
    uint8_t shifted;   // the launch adds an element offset to each index of its runtime array
    uint8_t type;      // shoal_type of a texture's or an attribute's data; 0 for an attribute's own
    uint8_t channels;  // of that data; 0 for an attribute's own
    uint8_t sampling;  // SHOAL_SAMPLE_ flags of a texture or sampler
    uint8_t unused[2];
} ParamVariant;

enum { MAX_SIZES = 6 };

typedef struct Variant {
    uint8_t dimensions; // past these, the launch has one thread and one group
    uint8_t checked;    // even a harmless read outside an array is a fault
    uint8_t lenient;    // no access outside an array is one
    uint8_t rounded;    // bit n: threads were added in dimension n, to make whole workgroups
    uint8_t strict;     // nothing is fused
    uint8_t fast;       // the driver may approximate, fuse and regroup
    uint8_t aliased;    // a buffer that is written may overlap another
    uint8_t optimize;   // widen, and drop needless checks
    uint8_t large;      // the launch fills the device even with several elements a thread
    uint8_t narrow;     // bit n: the launch has fewer than 64 threads in dimension n
    uint8_t indirect;   // another kernel writes the counts, so the launch block is in a slot
    uint8_t
        only_model;  // stop once there is an IndexModel, and put every parameter's accesses in it
    uint8_t advised; // its notes say what limits it, and what the user could change
    uint8_t gated;   // it does nothing if the first word in Lowered.gate_slot is not 0
    uint8_t races;   // the device watches each access
    uint8_t group_bits; // not 0: workgroups are packed to at most 2^(group_bits - 1) threads
    uint8_t assumed;    // bit n: the launch meets the premises of that bit (see passes/assume.c)
    // It is the library's own, and neither leaves an array nor reads workgroup memory that it has
    // not written. So nothing is checked or zeroed.
    uint8_t trusted;
    // Not 0: the launch has about 2^this threads, and fewer than 2^31, and none of its arrays is
    // empty. It is given only to a kernel that asks, by Lowered.sizes.
    uint8_t scale;
    // With that: the numbers that it asks for (see index_model.h), or 0. They are only hints.
    uint8_t sizes[MAX_SIZES];
    Choices choices;
} Variant;

#define NOWHERE UINT32_MAX

// Where one parameter went. A field is NOWHERE when the kernel has no need of it. Positions are
// byte offsets in the launch block.
typedef struct Placement {
    uint32_t slot;
    uint32_t value;  // the parameter's own bytes, in its layout
    uint32_t length; // u32: the elements of its runtime array
    uint32_t shift;  // u32: added, wrapping, to an index once that has been checked
    uint32_t extent; // 3 × u32: a texture's texels in x, y and z, layers following the last
    bool atomic;
    bool reads_old; // a thread may read what it has not itself written
    bool reread;    // a thread may access it many times, as in a loop: keep it near the processor
    // Not 0: in this 1-D variant, thread t touches only elements [t * own, (t + 1) * own) of the
    // runtime array, which is all that the parameter holds. Indices wrap, so this holds only while
    // threads * own is at most 2^32.
    uint32_t own_elements;
    // With that: each thread writes every byte of those that exist, before it reads any...
    bool overwritten;
    // ...provided that t is below the u32 at this position, which a guard compares it with.
    // The guard may be signed, so a value of 2^31 or more promises nothing.
    uint32_t overwritten_below;
    uint64_t least_size; // in bytes, of a block whose last array has its length from a constant
} Placement;

typedef enum SlotKind { SLOT_READ_ONLY, SLOT_WRITABLE, SLOT_UNIFORM } SlotKind;

// How to launch a variant. It does not point into the module.
//
// A dispatch covers `span` threads in each dimension, at most 2^31, from workgroup `base_group`,
// both as the user counts them. Where threads cooperate, `span` is whole workgroups. It runs
// ceil(span / tile) physical workgroups, and starts at a multiple of local_size * packing.
//
// Any part of the launch block that has no position here must be zeros; see passes/hidden.h.
typedef struct Lowered {
    uint32_t local_size[3];    // as the kernel sees it
    uint32_t physical_size[3]; // as the device runs it
    uint32_t packing[3];       // the fewest of the user's workgroups that fill whole physical ones
    uint32_t tile[3];          // the user's threads for each physical workgroup
    // Not 0: any number of physical workgroups covers the span, and more than this gain nothing.
    uint32_t most_groups;
    uint32_t least_resident_groups; // not 0: its registers must let a core hold this many
    uint64_t workgroup_memory;
    uint64_t thread_memory; // bytes of each thread's own arrays
    bool whole_workgroups;
    bool has_loops;

    SlotKind *slots;
    uint32_t slot_count;
    Placement *params; // one for each of the signature's
    uint32_t block_size;
    uint32_t block_slot, fault_slot;                 // or NOWHERE
    uint32_t base_group[3], group_count[3], span[3]; // positions of u32s, or NOWHERE
    uint32_t asked[3];  // likewise: the threads that the user asked for, before rounding
    uint32_t fault_tag; // likewise: see faults.h. The fault slot is the last.
    FaultSite *sites;
    uint32_t site_count;
    uint32_t gate_slot;  // only of a gated variant
    uint32_t print_slot; // or NOWHERE. It comes just before the fault slot.
    PrintSite *prints;
    uint32_t print_count;
    const struct IndexModel *model;    // NULL where no access can fault
    const struct IndexModel *premises; // NULL where the variant assumes nothing
    const struct IndexModel *sizes;    // NULL where it has no use for Variant.scale
    const char *notes;                 // lines for people: what was optimised, or why not
    Choices *offers;                   // other choices that are worth timing, the likeliest first
    uint32_t offer_count;
} Lowered;

// Whether a slot holds one of Shoal's logs, and none of the user's data.
static inline bool is_log_slot(const Lowered *lowered, uint32_t slot) {
    return slot == lowered->fault_slot || slot == lowered->print_slot;
}

// Lessens a dispatch's counts of physical workgroups to Lowered.most_groups in all.
static inline void limit_groups(const Lowered *lowered, uint32_t groups[3]) {
    for (uint32_t axis = 0, room = lowered->most_groups; room && axis < 3; axis++) {
        groups[axis] = MIN(groups[axis], room);
        room /= MAX(groups[axis], 1);
    }
}

// Rewrites `module`. `params` follows the entry point's signature. The result is in `arena`.
Lowered *lower(Arena *arena, Module *module, EntryPoint *entry, const Target *target,
               const Variant *variant, const ParamVariant *params);
