// Combines atomics on a buffer before they reach it. A GPU takes a nanosecond over each atomic on
// one word, so a plain histogram or sum is up to 70 times slower than reading its input.
//
// It takes the atomics that only accumulate (see analysis/accumulators.h). They go to a table in
// workgroup memory instead, which the workgroup adds to the buffer as it ends; those with a
// uniform address go first to a register of the thread. resident.c gives each workgroup enough
// work to repay that.
//
//                                      table[...] = 0;  barrier;
//   atomicAdd(&bins[x], 1);     =>     for each workgroup's work { atomicAdd(&table[x], 1);
//   atomicMax(&most, x);                                           own = max(own, x); }
//                                      atomicMax(&shared_most, own);  barrier;
//                                      for each i: if table[i] != 0 { bins[i] += table[i]; }
//
// Where the launch finds the array longer than its table, the table is a cache. Half of it holds
// tags, the first index to reach a place keeps it, and the others go straight to the buffer. The
// indices that are busy enough to matter nearly always come first.
#include "spirv/passes/combine_atomics.h"

#include "spirv/analysis/accumulators.h"
#include "spirv/analysis/kernel_stats.h"
#include "spirv/analysis/range.h"
#include "spirv/opcodes.h"
#include "spirv/passes/resident.h"

enum {
    // This much for each thread leaves a GPU's multiprocessor fully occupied.
    TABLE_BYTES_A_THREAD = 64,
    LEAST_TABLE_KIB = 16,
    MOST_TABLE_KIB = 48,
    // About the threads that the largest GPU runs at once. Where their loops may be uneven, there
    // are four times as many for the device to share out.
    RESIDENT_BITS = 18,
    RESIDENT_BITS_UNEVEN = 20,
    CPU_RESIDENT_GROUPS = 256,
    MAX_ATOMICS = 256,
    MAX_DEPTH = 6,
    // A cache with fewer places is not worth its tests.
    LEAST_CACHED_ROWS = 16
};

// Atomics of one kind on one variable, which have the same uniform indices. The first index that
// varies between threads picks a row, and any others a word in that row.
typedef struct Accumulator {
    InstList atomics;
    Inst *variable, *type;
    Inst *word_type; // of the table, which holds a 64-bit sum's lower half
    SpvOp op;
    InstList path;   // the uniform indices, with NULL for each that varies
    uint32_t *sizes; // for each of those after the row's, the length of its array
    uint32_t row_position, row_words;
    uint64_t rows;   // that the atomics may reach
    Inst *length;    // the rows that there are, or NULL for a uniform address
    uint32_t places; // the rows that the table has room for
    Inst *table, *own;
    Inst *upper_table; // for the upper halves, or NULL
} Accumulator;

typedef struct Combiner {
    Lowering *lowering;
    Module *module;
    LIST(Accumulator) accumulators;
    uint32_t threads; // in a workgroup of the device
    Inst *thread;     // the index of this one
} Combiner;

// Whether it is the same for the whole launch, and can be worked out anywhere.
static bool is_uniform(const Inst *value, int depth) {
    if (value->op == SpvOpConstant)
        return true;
    if (depth == MAX_DEPTH || !is_speculable(value) || id_of(value).kind ||
        is_access_to(value, SpvStorageClassInput))
        return false;
    for (uint32_t i = 0; value->op != SpvOpLoad && i < value->count; i++)
        if (operand(value, i) && operand(value, i)->parent &&
            operand(value, i)->parent->op == SpvOpLabel &&
            !is_uniform(operand(value, i), depth + 1))
            return false;
    return true;
}

// A copy of such a value, at the cursor.
static Inst *build_uniform(Builder *builder, Inst *value) {
    if (!value->parent || value->parent->op != SpvOpLabel || value->op == OP_LAUNCH_FIELD)
        return value;
    Inst *copy = inst_clone(builder->module, value);
    for (uint32_t i = 0; i < value->count; i++)
        if (operand(value, i))
            inst_set_operand(copy, i, build_uniform(builder, operand(value, i)));
    inst_move(copy, builder->block, builder->before);
    return copy;
}

static Inst *uniform_index(const Inst *access, uint32_t position) {
    Inst *index = access_index(access, position);
    return is_uniform(index, 0) ? index : NULL;
}

static bool belongs_to(const Accumulator *accumulator, const Inst *atomic) {
    bool same = accumulator->variable == access_variable(atomic) &&
                accumulator->op == combining_atomic(atomic) &&
                accumulator->path.count == access_depth(atomic);
    for (uint32_t i = 0; same && i < accumulator->path.count; i++)
        same = accumulator->path.items[i] == uniform_index(atomic, i);
    return same;
}

static Accumulator new_accumulator(Combiner *combiner, const Inst *atomic) {
    Arena *arena = combiner->module->arena;
    uint32_t depth = access_depth(atomic);
    Accumulator accumulator = {.variable = access_variable(atomic),
                               .type = atomic->type,
                               .word_type = is_int32(atomic->type) ? atomic->type
                                                                   : type_u32(combiner->module),
                               .op = combining_atomic(atomic),
                               .sizes = NEW_ARRAY(arena, uint32_t, depth),
                               .row_position = depth,
                               .row_words = 1,
                               .rows = 1};
    for (uint32_t i = 0; i < depth; i++) {
        PUSH(arena, accumulator.path, uniform_index(atomic, i));
        if (accumulator.path.items[i])
            continue;
        if (accumulator.length) {
            accumulator.sizes[i] = type_child_count(access_container(atomic, i));
            accumulator.row_words =
                MIN((uint64_t)accumulator.row_words * accumulator.sizes[i], UINT32_MAX);
        } else {
            accumulator.row_position = i;
            accumulator.length = index_limit(combiner->lowering, atomic, i);
        }
    }
    return accumulator;
}

static void add_atomic(Combiner *combiner, Ranges *ranges, Inst *atomic) {
    Arena *arena = combiner->module->arena;
    uint32_t at = 0;
    while (at < combiner->accumulators.count &&
           !belongs_to(&combiner->accumulators.items[at], atomic))
        at++;
    if (at == combiner->accumulators.count)
        PUSH(arena, combiner->accumulators, new_accumulator(combiner, atomic));
    Accumulator *accumulator = &combiner->accumulators.items[at];
    PUSH(arena, accumulator->atomics, atomic);
    if (!accumulator->length)
        return;
    Range range = range_at(ranges, access_index(atomic, accumulator->row_position),
                           block_of(ranges->cfg, atomic->parent));
    uint64_t length = UINT32_MAX;
    constant_value(accumulator->length, &length);
    accumulator->rows =
        MAX(accumulator->rows, MIN(length, (uint64_t)range_as(range, false).high + 1));
}

// Whether it is on one of the user's buffers, in which threads may meet.
static bool may_be_contended(const Lowering *lowering, const Inst *atomic) {
    uint32_t param = param_of(lowering, access_variable(atomic));
    if (lowering->target->copies_accumulators && find_accumulation(access_variable(atomic)))
        return false;
    return param != NOWHERE &&
           lowering->signature->params[param].info.kind == SHOAL_PARAM_STORAGE &&
           !lowering->lowered->params[param].own_elements;
}

static InstList list_combinable(const Lowering *lowering) {
    const Variant *variant = lowering->variant;
    InstList atomics = {0};
    // Whoever writes barriers for a small launch has most likely combined what there was to
    // combine. The loops that this pass adds would count toward llvmpipe's limit.
    if (variant->aliased || (lowering->lowered->whole_workgroups && !variant->large) ||
        lowering->target->cuts_loops)
        return atomics;
    EACH_IN_FUNCTION (inst, lowering->function)
        if (op_is_atomic(inst->op) && atomics.count < MAX_ATOMICS &&
            may_be_contended(lowering, inst) && only_accumulates(inst))
            PUSH(lowering->module->arena, atomics, inst);
    return atomics;
}

Combining find_combining(const Lowering *lowering) {
    InstList atomics = list_combinable(lowering);
    for (uint32_t i = 0; i < atomics.count; i++)
        for (uint32_t position = 0; position < access_depth(atomics.items[i]); position++)
            if (!uniform_index(atomics.items[i], position))
                return COMBINING_IN_TABLES;
    return atomics.count ? COMBINING_IN_THREADS : COMBINING_NONE;
}

static void find_accumulators(Combiner *combiner) {
    Module *module = combiner->module;
    InstList atomics = list_combinable(combiner->lowering);
    if (!atomics.count)
        return;
    Cfg cfg = find_cfg(module, combiner->lowering->function);
    Ranges ranges = find_ranges(module, &cfg);
    for (uint32_t i = 0; i < atomics.count; i++)
        add_atomic(combiner, &ranges, atomics.items[i]);
}

static bool may_cache(const Accumulator *accumulator) {
    return accumulator->places < accumulator->rows;
}

static bool is_wide(const Accumulator *accumulator) {
    return accumulator->type != accumulator->word_type;
}

// The words that a row takes, in both tables.
static uint64_t row_cost(const Accumulator *accumulator) {
    return (uint64_t)accumulator->row_words << is_wide(accumulator);
}

// Gives room first to the tables that need no more than an equal share, and parts the rest equally
// among the others. Drops the accumulators that get too little. Returns whether any wanted more.
static bool share_out(Combiner *combiner, uint32_t words) {
    Accumulator *all = combiner->accumulators.items;
    uint32_t count = combiner->accumulators.count, hungry = count, share = words / count;
    for (uint32_t i = 0; i < count; i++) {
        if (all[i].rows > share / row_cost(&all[i]))
            continue;
        all[i].places = all[i].rows;
        words -= all[i].places * row_cost(&all[i]);
        hungry--;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!all[i].places)
            all[i].places = MIN(all[i].rows, words / MAX(hungry, 1) / row_cost(&all[i]));
        if (!may_cache(&all[i]) || all[i].places >= 2 * LEAST_CACHED_ROWS)
            all[kept++] = all[i];
    }
    combiner->accumulators.count = kept;
    return hungry;
}

static Inst *identity(const Combiner *combiner, const Accumulator *accumulator) {
    return constant_bits(combiner->module, accumulator->word_type,
                         accumulation_identity(accumulator->op));
}

static Inst *no_contribution(const Combiner *combiner, const Accumulator *accumulator) {
    return constant_bits(combiner->module, accumulator->type,
                         accumulation_identity(accumulator->op));
}

static Inst *table_word(Builder *builder, const Accumulator *accumulator, Inst *index) {
    return build_access(builder, accumulator->table, &index, 1);
}

static Inst *build_atomic(Builder *builder, const Accumulator *accumulator, Inst *pointer,
                          Inst *value) {
    Module *module = builder->module;
    bool in_table = pointer_storage(pointer) == SpvStorageClassWorkgroup;
    return BUILD(builder, accumulator->op, type_child(pointer->type, 0), pointer,
                 constant_u32(module, in_table ? SpvScopeWorkgroup : SpvScopeDevice),
                 constant_u32(module, SpvMemorySemanticsMaskNone), value);
}

// Many devices have no 64-bit atomics in workgroup memory, or slow ones. So the halves are added
// apart, and whoever makes the lower one wrap adds the carry.
static void add_to_word(Builder *builder, const Accumulator *accumulator, Inst *word, Inst *value) {
    if (!is_wide(accumulator)) {
        build_atomic(builder, accumulator, table_word(builder, accumulator, word), value);
        return;
    }
    Module *module = builder->module;
    Inst *halves = BUILD(builder, SpvOpBitcast, type_vector(module, type_u32(module), 2), value);
    Inst *lower = build_extract(builder, halves, 0);
    Inst *old = build_atomic(builder, accumulator, table_word(builder, accumulator, word), lower);
    Inst *wrapped =
        build_binary(builder, SpvOpULessThan, build_binary(builder, SpvOpIAdd, old, lower), lower);
    Inst *carry = build_select(builder, wrapped, constant_u32(module, 1), constant_u32(module, 0));
    Inst *upper = build_binary(builder, SpvOpIAdd, build_extract(builder, halves, 1), carry);
    Conditional needed = build_if(builder, build_with(builder, SpvOpINotEqual, upper, 0));
    build_atomic(builder, accumulator, build_access(builder, accumulator->upper_table, &word, 1),
                 upper);
    build_end_if(builder, needed, NULL);
}

static Inst *load_word(Builder *builder, const Accumulator *accumulator, Inst *word) {
    Inst *lower = build_load(builder, table_word(builder, accumulator, word));
    if (!is_wide(accumulator))
        return lower;
    Inst *upper = build_load(builder, build_access(builder, accumulator->upper_table, &word, 1));
    Inst *pair = type_vector(builder->module, lower->type, 2);
    return BUILD(builder, SpvOpBitcast, accumulator->type,
                 BUILD(builder, SpvOpCompositeConstruct, pair, lower, upper));
}

// What it adds, where it subtracts or counts.
static Inst *contribution(Builder *builder, const Inst *atomic) {
    if (atomic->op == SpvOpAtomicIIncrement || atomic->op == SpvOpAtomicIDecrement)
        return constant_bits(builder->module, atomic->type,
                             atomic->op == SpvOpAtomicIIncrement ? 1 : UINT64_MAX);
    Inst *value = operand(atomic, 3);
    return atomic->op == SpvOpAtomicISub ? BUILD(builder, SpvOpSNegate, atomic->type, value)
                                         : value;
}

// Whether this launch uses the table as a cache.
static Inst *is_cache(Builder *builder, const Accumulator *accumulator) {
    if (!may_cache(accumulator))
        return constant_bits(builder->module, type_bool(builder->module), false);
    return build_with(builder, SpvOpUGreaterThan, accumulator->length, accumulator->places);
}

static uint32_t cached_rows(const Accumulator *accumulator) {
    return accumulator->places / 2;
}

// Rows that are close together have different places, and so do those a power of two apart.
static Inst *place_in_cache(Builder *builder, const Accumulator *accumulator, Inst *row) {
    Inst *lap = build_with(builder, SpvOpUDiv, row, cached_rows(accumulator));
    return build_with(builder, SpvOpUMod, build_binary(builder, SpvOpIAdd, row, lap),
                      cached_rows(accumulator));
}

// The tags follow the cached rows. One is its row's index plus 1, mixed with the identity, so that
// a fresh table has none.
static Inst *tag_word(Builder *builder, const Accumulator *accumulator, Inst *place) {
    uint32_t first = cached_rows(accumulator) * accumulator->row_words;
    return table_word(builder, accumulator, build_with(builder, SpvOpIAdd, place, first));
}

// Whether the row has this place, or has now taken it.
static Inst *claim_place(Combiner *combiner, Builder *builder, const Accumulator *accumulator,
                         Inst *row, Inst *place) {
    Module *module = combiner->module;
    Inst *scope = constant_u32(module, SpvScopeWorkgroup), *relaxed = constant_u32(module, 0);
    Inst *type = accumulator->word_type, *none = identity(combiner, accumulator);
    Inst *tag = BUILD(builder, SpvOpBitwiseXor, type, build_with(builder, SpvOpIAdd, row, 1), none);
    Inst *seen = BUILD(builder, SpvOpAtomicLoad, type, tag_word(builder, accumulator, place), scope,
                       relaxed);
    Conditional unclaimed = build_if(builder, build_binary(builder, SpvOpIEqual, seen, none));
    Inst *earlier =
        BUILD(builder, SpvOpAtomicCompareExchange, type, tag_word(builder, accumulator, place),
              scope, relaxed, relaxed, tag, none);
    Inst *taken =
        build_binary(builder, SpvOpLogicalOr, build_binary(builder, SpvOpIEqual, earlier, none),
                     build_binary(builder, SpvOpIEqual, earlier, tag));
    taken = build_end_if(builder, unclaimed, taken);
    return build_binary(builder, SpvOpLogicalOr, taken,
                        build_binary(builder, SpvOpIEqual, seen, tag));
}

static void add_to_row(Builder *builder, const Accumulator *accumulator, const Inst *atomic,
                       Inst *place) {
    Inst *word = place;
    for (uint32_t i = accumulator->row_position + 1; i < accumulator->path.count; i++)
        if (!accumulator->path.items[i])
            word = build_binary(builder, SpvOpIAdd,
                                build_with(builder, SpvOpIMul, word, accumulator->sizes[i]),
                                access_index(atomic, i));
    add_to_word(builder, accumulator, word, contribution(builder, atomic));
}

static void divert(Combiner *combiner, const Accumulator *accumulator, Inst *atomic) {
    Builder builder = builder_after(combiner->module, atomic);
    if (accumulator->own) {
        Inst *so_far = build_load(&builder, accumulator->own);
        build_store(
            &builder, accumulator->own,
            build_combination(&builder, accumulator->op, so_far, contribution(&builder, atomic)));
        remove_access(atomic);
        return;
    }
    Inst *row = build_cast(&builder, type_u32(combiner->module),
                           access_index(atomic, accumulator->row_position));
    if (!may_cache(accumulator)) {
        add_to_row(&builder, accumulator, atomic, row);
        remove_access(atomic);
        return;
    }
    Inst *caches = is_cache(&builder, accumulator);
    Conditional fits = build_if(&builder, build_not(&builder, caches));
    add_to_row(&builder, accumulator, atomic, row);
    build_end_if(&builder, fits, NULL);

    Conditional caching = build_if(&builder, caches);
    Inst *place = place_in_cache(&builder, accumulator, row);
    Inst *has_place = claim_place(combiner, &builder, accumulator, row, place);
    Conditional hit = build_if(&builder, has_place);
    add_to_row(&builder, accumulator, atomic, place);
    build_end_if(&builder, hit, NULL);
    guard_accesses(&builder, build_not(&builder, has_place), &atomic, 1);
    builder.before = NULL;
    build_end_if(&builder, caching, NULL);
}

// The rows of the table that this launch may use. With `tags`, those that hold a cache's tags
// count.
static Inst *rows_in_use(Builder *builder, const Accumulator *accumulator, bool tags) {
    Inst *rows = constant_u32(builder->module, accumulator->places);
    if (!may_cache(accumulator))
        return rows;
    Inst *as_cache = tags ? rows : constant_u32(builder->module, cached_rows(accumulator));
    return build_select(builder, is_cache(builder, accumulator), as_cache, accumulator->length);
}

// The workgroup's threads share out the words of these rows, up to build_end_count.
static Counter build_each_word(const Combiner *combiner, Builder *builder,
                               const Accumulator *accumulator, bool tags) {
    Inst *words = build_with(builder, SpvOpIMul, rows_in_use(builder, accumulator, tags),
                             accumulator->row_words);
    Counter counter = build_count(builder, combiner->thread, words);
    forbid_unrolling(counter.value->parent);
    return counter;
}

static void clear_table(const Combiner *combiner, Builder *builder,
                        const Accumulator *accumulator) {
    if (accumulator->own)
        build_store(builder, accumulator->own, no_contribution(combiner, accumulator));
    Counter word = build_each_word(combiner, builder, accumulator, true);
    build_store(builder, table_word(builder, accumulator, word.value),
                identity(combiner, accumulator));
    if (is_wide(accumulator))
        build_store(builder, build_access(builder, accumulator->upper_table, &word.value, 1),
                    identity(combiner, accumulator));
    build_end_count(builder, word, combiner->threads);
}

static Inst *row_at(const Combiner *combiner, Builder *builder, const Accumulator *accumulator,
                    Inst *place) {
    if (!may_cache(accumulator))
        return place;
    Inst *caches = is_cache(builder, accumulator);
    Conditional caching = build_if(builder, caches);
    Inst *tag = build_load(builder, tag_word(builder, accumulator, place));
    tag = build_binary(builder, SpvOpBitwiseXor, tag, identity(combiner, accumulator));
    Inst *row = build_end_if(builder, caching, build_with(builder, SpvOpISub, tag, 1));
    return build_select(builder, caches, row, place);
}

// A word that has changed was reached by an index that passed its check, so this needs none.
static void hand_on_table(const Combiner *combiner, Builder *builder,
                          const Accumulator *accumulator) {
    const InstList *path = &accumulator->path;
    Counter word = build_each_word(combiner, builder, accumulator, false);
    Inst *value = load_word(builder, accumulator, word.value);
    Conditional changed = build_if(builder, build_binary(builder, SpvOpINotEqual, value,
                                                         no_contribution(combiner, accumulator)));
    Inst **indices =
        arena_copy(combiner->module->arena, path->items, path->count * sizeof *indices);
    Inst *rest = word.value;
    for (uint32_t i = path->count; i--;) {
        if (i == accumulator->row_position) {
            indices[i] = row_at(combiner, builder, accumulator, rest);
        } else if (indices[i]) {
            indices[i] = build_uniform(builder, indices[i]);
        } else {
            indices[i] = build_with(builder, SpvOpUMod, rest, accumulator->sizes[i]);
            rest = build_with(builder, SpvOpUDiv, rest, accumulator->sizes[i]);
        }
    }
    build_atomic(builder, accumulator,
                 build_access(builder, accumulator->variable, indices, path->count), value);
    build_end_if(builder, changed, NULL);
    build_end_count(builder, word, combiner->threads);
}

static Inst *declare_table(Lowering *lowering, const Accumulator *accumulator, const char *suffix) {
    Module *module = lowering->module;
    uint32_t words = accumulator->places * accumulator->row_words;
    Inst *table = global_variable(
        module, SpvStorageClassWorkgroup,
        type_array(module, accumulator->word_type, constant_u32(module, words), 0), NULL);
    table->name =
        arena_format(module->arena, "%s_%s", name_of(lowering, accumulator->variable), suffix);
    lowering->lowered->workgroup_memory += round_up(words, 4) * sizeof(uint32_t);
    return table;
}

static void declare(Combiner *combiner, Accumulator *accumulator) {
    Module *module = combiner->module;
    Lowering *lowering = combiner->lowering;
    const char *name = name_of(lowering, accumulator->variable);
    accumulator->table = declare_table(lowering, accumulator, "table");
    if (is_wide(accumulator))
        accumulator->upper_table = declare_table(lowering, accumulator, "upper_table");
    if (accumulator->length) {
        add_note(lowering, "%s: atomics combined in workgroup memory, %s %u elements", name,
                 may_cache(accumulator) ? "for up to" : "for all", accumulator->places);
        return;
    }
    Builder top = builder_at_top(module, lowering->function);
    accumulator->own = build_variable(&top, accumulator->type);
    accumulator->own->name = arena_format(module->arena, "%s_own", name);
    add_note(lowering, "%s: atomics combined in each thread", name);
}

static Inst *physical_index(const Combiner *combiner, Builder *builder) {
    const uint32_t *size = combiner->lowering->lowered->physical_size;
    Inst *index = constant_u32(combiner->module, 0);
    for (uint32_t axis = 3; axis--;)
        if (size[axis] > 1)
            index =
                build_binary(builder, SpvOpIAdd, build_with(builder, SpvOpIMul, index, size[axis]),
                             physical_id(builder, SpvBuiltInLocalInvocationId, axis));
    return index;
}

static void rewrite(Combiner *combiner, uint32_t most_groups) {
    Accumulator *first = combiner->accumulators.items, *end = first + combiner->accumulators.count;
    for (Accumulator *each = first; each < end; each++) {
        declare(combiner, each);
        for (uint32_t i = 0; i < each->atomics.count; i++)
            divert(combiner, each, each->atomics.items[i]);
    }
    Residence residence = make_resident(combiner->lowering, most_groups);
    combiner->thread = physical_index(combiner, &residence.start);
    for (const Accumulator *each = first; each < end; each++)
        clear_table(combiner, &residence.start, each);
    build_workgroup_barrier(&residence.start);

    Builder *builder = &residence.end;
    for (const Accumulator *each = first; each < end; each++) {
        if (!each->own)
            continue;
        add_to_word(builder, each, constant_u32(combiner->module, 0),
                    build_load(builder, each->own));
    }
    build_workgroup_barrier(builder);
    for (const Accumulator *each = first; each < end; each++)
        hand_on_table(combiner, builder, each);
    promote_variables(combiner->module, combiner->lowering->function);
}

void combine_atomics(Lowering *lowering) {
    const Lowered *lowered = lowering->lowered;
    const Choices *choices = &lowering->choices;
    Combiner combiner = {lowering, lowering->module, .threads = volume(lowered->physical_size)};
    find_accumulators(&combiner);
    if (!combiner.accumulators.count)
        return;
    KernelStats stats = find_kernel_stats(lowering->module, lowering->function);
    if (stats.may_spin || stats.barriers & (DEPENDS_LOCAL | DEPENDS_MEMORY))
        return;
    // Each of an accumulator's two tables may be padded to 16 bytes.
    uint64_t taken = lowered->workgroup_memory + 32 * (uint64_t)combiner.accumulators.count;
    uint64_t most = ample_workgroup_memory(lowering->target), room = most - MIN(taken, most);
    uint32_t usual_kib =
        MIN(MAX(combiner.threads * TABLE_BYTES_A_THREAD / KIB(1), LEAST_TABLE_KIB), MOST_TABLE_KIB);
    uint32_t kib = choices->table_kib ? choices->table_kib : usual_kib;
    bool wants_more = share_out(&combiner, MIN(KIB(kib), room) / sizeof(uint32_t));
    if (wants_more && KIB(kib) < room)
        offer_choices(lowering, (Choices){.table_kib = MIN(3 * kib, UINT8_MAX)});
    if (!combiner.accumulators.count)
        return;
    uint32_t bits = choices->resident_bits ? MIN(choices->resident_bits, 31)
                    : stats.loops          ? RESIDENT_BITS_UNEVEN
                                           : RESIDENT_BITS;
    if (lowering->target->cpu_lanes) {
        rewrite(&combiner, CPU_RESIDENT_GROUPS);
        return;
    }
    offer_choices(lowering, (Choices){.resident_bits = MAX(bits - 1, 1)});
    offer_choices(lowering, (Choices){.resident_bits = bits + 2});
    rewrite(&combiner, MAX((1U << bits) / combiner.threads, 1));
}
