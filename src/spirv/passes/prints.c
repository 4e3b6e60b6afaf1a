// Code for print, debugPrintfEXT and assert.
//
// Drivers differ in whether and how they print, so a kernel only appends numbers to a log, which
// the host turns into text. A print first becomes the words of its record, while ids are still the
// user's own. It stays one instruction through the optimiser, which copies and guards it as it does
// a store, and is expanded once the kernel is widened:
//
//                                                    if (used < room) at = atomicAdd(used, 5);
//     print(x);   =>   Print 0 id.x 0 0 bits(x)  =>  if (at < room) words[at...] = those five;
//                                                    else atomicAdd(dropped, 1);
//
// A failed assert is a fault like any other (see faults.c), and the thread goes on.
#include "spirv/passes/bounds.h"
#include "spirv/passes/packed.h"

#include <stddef.h>

#define WORD_OF(field) (offsetof(PrintLog, field) / sizeof(uint32_t))

static InstList find_all(const Lowering *lowering, SpvOp op) {
    InstList found = {0};
    EACH_IN_FUNCTION (inst, lowering->function)
        if (inst->op == op)
            PUSH(lowering->module->arena, found, inst);
    return found;
}

// `mark` in a thread that only fills out a workgroup, and 0 in one that the user asked for.
static Inst *mark_added_thread(Lowering *lowering, Builder *builder, uint32_t mark) {
    Inst *zero = constant_u32(lowering->module, 0);
    if (!lowering->variant->rounded)
        return zero;
    return build_select(builder, is_added_thread(lowering, builder, lowering->variant->rounded),
                        constant_u32(lowering->module, mark), zero);
}

static void add_scalar(Builder *builder, InstList *words, Inst *value) {
    Module *module = builder->module;
    Inst *u32 = type_u32(module), *type = value->type;
    if (type_bits(type) == 64) {
        Inst *halves = BUILD(builder, SpvOpBitcast, type_vector(module, u32, 2), value);
        for (uint32_t i = 0; i < 2; i++)
            PUSH(module->arena, *words, build_extract(builder, halves, i));
        return;
    }
    if (type->op == SpvOpTypeBool)
        value = build_select(builder, value, constant_u32(module, 1), constant_u32(module, 0));
    else if (type->op == SpvOpTypeFloat)
        value = build_convert(builder, type_float(module, 32), value);
    else
        value = build_convert(builder, type_int(module, 32, literal(type, 1)), value);
    PUSH(module->arena, *words, build_cast(builder, u32, value));
}

static void add_value(Builder *builder, InstList *words, Inst *value) {
    if (!type_child_count(value->type))
        add_scalar(builder, words, value);
    for (uint32_t i = 0; i < type_child_count(value->type); i++)
        add_value(builder, words, build_extract(builder, value, i));
}

void make_print_records(Lowering *lowering) {
    Module *module = lowering->module;
    Lowered *lowered = lowering->lowered;
    InstList prints = find_all(lowering, OP_PRINT);
    if (!prints.count)
        return;
    lowered->prints = NEW_ARRAY(lowering->lasting, PrintSite, prints.count);
    lowered->print_count = prints.count;
    for (uint32_t site = 0; site < prints.count; site++) {
        Inst *print = prints.items[site];
        lowered->prints[site] = describe_print(lowering->lasting, print);
        Builder builder = builder_before(module, print);
        InstList words = {0};
        Inst *mark = mark_added_thread(lowering, &builder, PRINT_ADDED_THREAD);
        PUSH(module->arena, words, build_with(&builder, SpvOpBitwiseOr, mark, site));
        for (uint32_t axis = 0; axis < 3; axis++)
            PUSH(module->arena, words, thread_id(lowering, ID_GLOBAL, axis));
        for (uint32_t i = 0; words.count < PRINT_RECORD_WORDS + lowered->prints[site].words; i++)
            add_value(&builder, &words, operand(print, i));
        build(&builder, OP_PRINT, NULL, words.items, words.count);
        inst_remove(print);
    }
}

uint32_t add_assert_site(Lowering *lowering, const Inst *assertion) {
    return add_fault_site(lowering, (FaultSite){FAULT_ASSERT, assertion->line, ""},
                          constant_u32(lowering->module, 0));
}

void note_failed_asserts(Lowering *lowering) {
    Module *module = lowering->module;
    InstList asserts = find_all(lowering, OP_ASSERT);
    for (uint32_t i = 0; i < asserts.count; i++) {
        Inst *assertion = asserts.items[i];
        Builder builder = builder_before(module, assertion);
        uint32_t site = add_assert_site(lowering, assertion);
        Inst *added = mark_added_thread(lowering, &builder, 1);
        note_fault(lowering, &builder, build_not(&builder, operand(assertion, 0)),
                   constant_u32(module, site), added);
        inst_remove(assertion);
    }
}

static Inst *log_word(Lowering *lowering, Builder *builder, uint32_t word) {
    return build_element(builder, lowering->print_log, constant_u32(lowering->module, word));
}

static Inst *add_to_word(Lowering *lowering, Builder *builder, uint32_t word, uint32_t amount) {
    Module *module = lowering->module;
    return BUILD(builder, SpvOpAtomicIAdd, type_u32(module), log_word(lowering, builder, word),
                 constant_u32(module, SpvScopeDevice),
                 constant_u32(module, SpvMemorySemanticsMaskNone), constant_u32(module, amount));
}

static void count_dropped(Lowering *lowering, Builder *builder) {
    Inst *earlier = add_to_word(lowering, builder, WORD_OF(dropped), 1);
    Conditional carries = build_if(builder, build_with(builder, SpvOpIEqual, earlier, UINT32_MAX));
    add_to_word(lowering, builder, WORD_OF(dropped) + 1, 1);
    build_end_if(builder, carries, NULL);
}

// A thread asks for words only while there are some, so that their count cannot wrap round.
static void append_record(Lowering *lowering, Inst *print) {
    Module *module = lowering->module;
    Builder builder = builder_before(module, print);
    Inst *used = BUILD(
        &builder, SpvOpAtomicLoad, type_u32(module), log_word(lowering, &builder, WORD_OF(used)),
        constant_u32(module, SpvScopeDevice), constant_u32(module, SpvMemorySemanticsMaskNone));
    Inst *has_room = build_with(&builder, SpvOpULessThan, used, PRINT_LOG_WORDS);
    Conditional asks = build_if(&builder, has_room);
    Inst *start =
        build_end_if(&builder, asks, add_to_word(lowering, &builder, WORD_OF(used), print->count));
    Inst *fits = build_binary(&builder, SpvOpLogicalAnd, has_room,
                              build_with(&builder, SpvOpULessThan, start, PRINT_LOG_WORDS));

    Conditional writes = build_if(&builder, fits);
    for (uint32_t i = 0; i < print->count; i++) {
        Inst *index = build_with(&builder, SpvOpIAdd, start, WORD_OF(words) + i);
        build_store(&builder, build_element(&builder, lowering->print_log, index),
                    operand(print, i));
    }
    build_end_if(&builder, writes, NULL);
    Conditional drops = build_if(&builder, build_not(&builder, fits));
    count_dropped(lowering, &builder);
    build_end_if(&builder, drops, NULL);
    inst_remove(print);
}

void write_print_records(Lowering *lowering) {
    Module *module = lowering->module;
    InstList prints = find_all(lowering, OP_PRINT);
    if (prints.count)
        lowering->print_log = array_buffer(
            module, type_array(module, type_u32(module), NULL, sizeof(uint32_t)), "print_log");
    // Backward, so that splitting a block moves its code once.
    while (prints.count)
        append_record(lowering, prints.items[--prints.count]);
    // Any assert that is left was to be checked by check_bounds, which has been switched off.
    EACH_IN_FUNCTION (inst, lowering->function)
        if (inst->op == OP_ASSERT)
            inst_remove(inst);
}
