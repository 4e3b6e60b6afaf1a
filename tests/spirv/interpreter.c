#include "spirv/interpreter.h"

#include "spirv/analysis/cfg.h"
#include "spirv/analysis/values.h"
#include "spirv/fold.h"
#include "spirv/opcodes.h"

#include <string.h>

enum { MAX_CALLS = 16, MAX_STEPS = 4000000, UNSET = 0x5eadbeef };

typedef struct Pointer {
    uint32_t *at; // NULL outside an array
    uint32_t *end;
} Pointer;

typedef struct Thread {
    uint32_t *words; // every value and variable of its own
    const Inst *next;
    const Inst *calls[MAX_CALLS];
    uint32_t depth;
    uint32_t local[3];
    bool done;
} Thread;

typedef struct Interpreter {
    Machine *machine;
    Arena *arena;
    uint32_t *place; // by Inst.id: of its value among a thread's words
    uint32_t word_count;
    uint32_t *shared;
    uint32_t *staging; // for the phis of a block
    uint32_t size[3], group[3];
    Thread *thread;
} Interpreter;

static void require(const Interpreter *interpreter, bool holds, const char *what) {
    if (!holds)
        arena_fail(interpreter->arena, SHOAL_ERROR_FAULT, "%s", what);
}

static uint32_t words_of(const Inst *type) {
    if (type->op == SpvOpTypePointer)
        return sizeof(Pointer) / 4;
    if (type->op <= SpvOpTypeFloat || type->op == SpvOpTypeRuntimeArray)
        return type->op != SpvOpTypeRuntimeArray;
    if (type->op != SpvOpTypeStruct)
        return type_child_count(type) * words_of(type_child(type, 0));
    uint32_t words = 0;
    for (uint32_t i = 0; i < type->count; i++)
        words += words_of(operand(type, i));
    return words;
}

static uint32_t offset_of(const Inst *type, uint32_t index) {
    if (type->op != SpvOpTypeStruct)
        return index * words_of(type_child(type, 0));
    if (find_decoration(type, NO_MEMBER, SpvDecorationBlock))
        return find_decoration(type, index, SpvDecorationOffset)->value / 4;
    uint32_t offset = 0;
    for (uint32_t i = 0; i < index; i++)
        offset += words_of(operand(type, i));
    return offset;
}

static uint32_t *value(const Interpreter *interpreter, const Inst *inst) {
    return interpreter->thread->words + interpreter->place[inst->id];
}

static uint32_t *argument(const Interpreter *interpreter, const Inst *inst, uint32_t index) {
    return value(interpreter, operand(inst, index));
}

static void copy_value(uint32_t *to, const uint32_t *from, const Inst *type) {
    memmove(to, from, words_of(type) * sizeof *to);
}

static Pointer pointer_in(const uint32_t *words) {
    Pointer pointer;
    memcpy(&pointer, words, sizeof pointer);
    return pointer;
}

// A variable's storage follows its pointer.
static void place_values(Interpreter *interpreter, const Inst *parent) {
    EACH_CHILD (inst, parent) {
        interpreter->place[inst->id] = interpreter->word_count;
        interpreter->word_count += inst->type ? words_of(inst->type) : 0;
        if (inst->op == SpvOpVariable)
            interpreter->word_count += words_of(type_child(inst->type, 0));
        place_values(interpreter, inst);
    }
}

static void give_builtin(const Interpreter *interpreter, uint32_t builtin, uint32_t *to) {
    const uint32_t *local = interpreter->thread->local;
    const uint32_t *size = interpreter->size;
    if (builtin == SpvBuiltInLocalInvocationIndex) {
        *to = local[0] + size[0] * (local[1] + size[1] * local[2]);
        return;
    }
    for (int axis = 0; axis < 3; axis++)
        to[axis] = builtin == SpvBuiltInNumWorkgroups ? interpreter->machine->group_count[axis]
                   : builtin == SpvBuiltInWorkgroupId ? interpreter->group[axis]
                   : builtin == SpvBuiltInLocalInvocationId
                       ? local[axis]
                       : interpreter->group[axis] * size[axis] + local[axis];
}

static void start_variable(Interpreter *interpreter, const Inst *variable) {
    const Inst *type = type_child(variable->type, 0);
    const Decoration *binding = find_decoration(variable, NO_MEMBER, SpvDecorationBinding);
    const Decoration *builtin = find_decoration(variable, NO_MEMBER, SpvDecorationBuiltIn);
    Memory memory = {value(interpreter, variable) + words_of(variable->type), words_of(type)};
    if (binding) {
        memory = interpreter->machine->bindings[binding->value];
    } else if (pointer_storage(variable) == SpvStorageClassPushConstant) {
        memory = interpreter->machine->push_constants;
    } else if (builtin) {
        give_builtin(interpreter, builtin->value, memory.words);
    } else {
        if (pointer_storage(variable) == SpvStorageClassWorkgroup)
            memory.words = interpreter->shared + interpreter->place[variable->id];
        for (uint32_t i = 0; i < memory.count; i++)
            memory.words[i] = variable->count > 1 ? argument(interpreter, variable, 1)[i] : UNSET;
    }
    Pointer pointer = {memory.words, memory.words + memory.count};
    memcpy(value(interpreter, variable), &pointer, sizeof pointer);
}

static void leave_array(Interpreter *interpreter) {
    require(interpreter, !interpreter->machine->bounded, "an access left its array");
    interpreter->machine->outside++;
}

static void follow_chain(Interpreter *interpreter, const Inst *chain) {
    Pointer pointer = pointer_in(argument(interpreter, chain, 0));
    const Inst *type = type_child(operand(chain, 0)->type, 0);
    for (uint32_t i = 1; pointer.at && i < chain->count; i++) {
        uint32_t index = *argument(interpreter, chain, i);
        uint32_t count = type->op == SpvOpTypeRuntimeArray
                             ? (pointer.end - pointer.at) / words_of(operand(type, 0))
                             : type_child_count(type);
        pointer.at = index < count ? pointer.at + offset_of(type, index) : NULL;
        type = type_child(type, index);
    }
    memcpy(value(interpreter, chain), &pointer, sizeof pointer);
}

static void watch(const Interpreter *interpreter, Pointer pointer) {
    const Machine *machine = interpreter->machine;
    for (uint32_t i = 0; machine->watch && i < COUNT_OF(machine->bindings); i++) {
        Memory memory = machine->bindings[i];
        if (memory.words && pointer.end == memory.words + memory.count)
            machine->watch(machine->state, i, pointer.at - memory.words,
                           interpreter->group[0] * interpreter->size[0] +
                               interpreter->thread->local[0]);
    }
}

static uint32_t after_atomic(const Interpreter *interpreter, const Inst *atomic, uint32_t old) {
    uint32_t given = *argument(interpreter, atomic, atomic->count - 1);
    switch (atomic->op) {
    case SpvOpAtomicIAdd:
        return old + given;
    case SpvOpAtomicUMin:
        return MIN(old, given);
    case SpvOpAtomicUMax:
        return MAX(old, given);
    case SpvOpAtomicAnd:
        return old & given;
    case SpvOpAtomicOr:
        return old | given;
    case SpvOpAtomicXor:
        return old ^ given;
    default:
        require(interpreter, atomic->op == SpvOpAtomicCompareExchange, "an unknown atomic");
        return old == given ? *argument(interpreter, atomic, 4) : old;
    }
}

static void access_memory(Interpreter *interpreter, const Inst *inst) {
    Pointer pointer = pointer_in(argument(interpreter, inst, 0));
    const Inst *type = type_child(operand(inst, 0)->type, 0);
    if (!pointer.at) {
        leave_array(interpreter);
        if (inst->type)
            memset(value(interpreter, inst), interpreter->machine->outside_byte,
                   words_of(type) * sizeof(uint32_t));
        return;
    }
    require(interpreter, pointer.at + words_of(type) <= pointer.end, "an access left its binding");
    watch(interpreter, pointer);
    if (inst->type)
        copy_value(value(interpreter, inst), pointer.at, type);
    if (inst->op == SpvOpStore)
        copy_value(pointer.at, argument(interpreter, inst, 1), type);
    else if (access_writes(inst))
        *pointer.at = after_atomic(interpreter, inst, *pointer.at);
}

static uint32_t path_offset(const Inst *inst, const Inst *type, uint32_t first) {
    uint32_t offset = 0;
    for (uint32_t i = first; i < inst->count; i++) {
        offset += offset_of(type, literal(inst, i));
        type = type_child(type, literal(inst, i));
    }
    return offset;
}

// What SPIR-V leaves undefined comes out as zero.
static void compute(Interpreter *interpreter, const Inst *inst) {
    Operation operation = operation_of(inst);
    for (uint32_t component = 0; component < type_components(inst->type); component++) {
        uint64_t values[3] = {0};
        uint64_t result = 0;
        for (uint32_t i = 0; i < operation.count; i++) {
            const Inst *part = operation.operands[i].def;
            values[i] = value(interpreter, part)[type_components(part->type) > 1 ? component : 0];
        }
        bool known = fold_scalar(&operation, values, &result);
        require(interpreter,
                known || (inst->op >= SpvOpUDiv && inst->op <= SpvOpSMod) ||
                    (inst->op >= SpvOpShiftRightLogical && inst->op <= SpvOpShiftLeftLogical),
                "an unknown instruction");
        value(interpreter, inst)[component] = known ? (uint32_t)result : 0;
    }
}

static void rearrange(Interpreter *interpreter, const Inst *inst) {
    uint32_t *result = value(interpreter, inst);
    const uint32_t *first = argument(interpreter, inst, 0);
    const Inst *first_type = operand(inst, 0)->type;
    uint32_t count = type_components(first_type);
    switch (inst->op) {
    case SpvOpCompositeExtract:
        copy_value(result, first + path_offset(inst, first_type, 1), inst->type);
        break;
    case SpvOpCompositeInsert:
        copy_value(result, argument(interpreter, inst, 1), inst->type);
        copy_value(result + path_offset(inst, inst->type, 2), first, first_type);
        break;
    case SpvOpVectorShuffle:
        for (uint32_t i = 2; i < inst->count; i++)
            result[i - 2] = literal(inst, i) < count
                                ? first[literal(inst, i)]
                                : argument(interpreter, inst, 1)[literal(inst, i) - count];
        break;
    case SpvOpVectorExtractDynamic:
        *result =
            *argument(interpreter, inst, 1) < count ? first[*argument(interpreter, inst, 1)] : 0;
        if (*argument(interpreter, inst, 1) >= count)
            leave_array(interpreter);
        break;
    case SpvOpAny:
    case SpvOpAll:
        *result = inst->op == SpvOpAll;
        for (uint32_t i = 0; i < count; i++)
            *result = inst->op == SpvOpAll ? *result & first[i] : *result | first[i];
        break;
    default:
        for (uint32_t i = 0; i < inst->count; result += words_of(operand(inst, i++)->type))
            copy_value(result, argument(interpreter, inst, i), operand(inst, i)->type);
    }
}

static void jump(Interpreter *interpreter, const Inst *from, const Inst *to) {
    const Inst *inst = to->first;
    for (; inst->op == SpvOpPhi; inst = inst->next)
        copy_value(interpreter->staging + interpreter->place[inst->id],
                   value(interpreter, phi_value(inst, from)), inst->type);
    for (const Inst *phi = to->first; phi != inst; phi = phi->next)
        copy_value(value(interpreter, phi), interpreter->staging + interpreter->place[phi->id],
                   phi->type);
    interpreter->thread->next = inst;
}

static void transfer(Interpreter *interpreter, const Inst *inst) {
    Thread *thread = interpreter->thread;
    if (is_branch(inst)) {
        uint32_t taken = inst->op != SpvOpBranch;
        if (inst->op == SpvOpBranchConditional && !*argument(interpreter, inst, 0))
            taken = 2;
        for (uint32_t i = 2; inst->op == SpvOpSwitch && i < inst->count; i += 2)
            taken = literal(inst, i) == *argument(interpreter, inst, 0) ? i + 1 : taken;
        jump(interpreter, inst->parent, operand(inst, taken));
    } else if (inst->op == SpvOpFunctionCall) {
        const Inst *child = operand(inst, 0)->first;
        for (uint32_t i = 1; i < inst->count; i++, child = child->next)
            copy_value(value(interpreter, child), argument(interpreter, inst, i), child->type);
        thread->calls[thread->depth++] = inst;
        thread->next = child->first;
    } else if (thread->depth) {
        const Inst *call = thread->calls[--thread->depth];
        if (inst->count)
            copy_value(value(interpreter, call), argument(interpreter, inst, 0), call->type);
        thread->next = call->next;
    } else {
        require(interpreter, inst->op == SpvOpReturn, "it reached OpUnreachable");
        thread->done = true;
    }
}

static void execute(Interpreter *interpreter, const Inst *inst) {
    SpvOp op = inst->op;
    Effect effect = inst_effect(inst);
    if (effect == EFFECT_TERMINATOR || op == SpvOpFunctionCall) {
        transfer(interpreter, inst);
    } else if (op == SpvOpVariable) {
        start_variable(interpreter, inst);
    } else if (is_access_chain(inst)) {
        follow_chain(interpreter, inst);
    } else if (op == SpvOpLoad || op == SpvOpStore || op_is_atomic(op)) {
        access_memory(interpreter, inst);
    } else if (op == SpvOpArrayLength) {
        Pointer block = pointer_in(argument(interpreter, inst, 0));
        const Inst *type = type_child(operand(inst, 0)->type, 0);
        *value(interpreter, inst) = (block.end - block.at - offset_of(type, literal(inst, 1))) /
                                    words_of(operand(operand(type, literal(inst, 1)), 0));
    } else if ((op >= SpvOpVectorExtractDynamic && op <= SpvOpCopyObject) || op == SpvOpAny ||
               op == SpvOpAll || (op == SpvOpConstantComposite && inst->count)) {
        rearrange(interpreter, inst);
    } else if (effect == EFFECT_NONE) {
        compute(interpreter, inst);
    } else if (effect == EFFECT_CONSTANT) {
        uint64_t bits = 0;
        constant_value(inst, &bits);
        for (uint32_t i = 0; i < words_of(inst->type); i++)
            value(interpreter, inst)[i] = (uint32_t)bits;
    }
}

// Returns the barrier that it stopped at, or NULL.
static const Inst *run_thread(Interpreter *interpreter, Thread *thread) {
    interpreter->thread = thread;
    for (uint32_t steps = 0; !thread->done; steps++) {
        const Inst *inst = thread->next;
        thread->next = inst->next;
        require(interpreter, steps < MAX_STEPS, "a thread does not end");
        if (inst->op == SpvOpControlBarrier)
            return inst;
        execute(interpreter, inst);
    }
    return NULL;
}

static void start_thread(Interpreter *interpreter, Thread *thread, uint32_t index) {
    const Machine *machine = interpreter->machine;
    const uint32_t *size = interpreter->size;
    *thread =
        (Thread){thread->words, first_block(machine->module->entries.items[0]->function)->first,
                 .local = {index % size[0], index / size[0] % size[1], index / size[0] / size[1]}};
    for (int axis = 0; axis < 3; axis++)
        thread->done |=
            machine->threads[axis] &&
            interpreter->group[axis] * size[axis] + thread->local[axis] >= machine->threads[axis];
    interpreter->thread = thread;
    EACH_CHILD (global, machine->module->globals)
        if (global->type)
            execute(interpreter, global);
}

static void run_group(Interpreter *interpreter, Thread *threads, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        start_thread(interpreter, &threads[i], i);
    for (const Inst *barrier = threads->next; barrier;) {
        barrier = run_thread(interpreter, &threads[count - 1]);
        for (uint32_t i = 0; i + 1 < count; i++)
            require(interpreter, run_thread(interpreter, &threads[i]) == barrier,
                    "the threads of a workgroup stopped at different barriers");
    }
}

void interpret(Machine *machine) {
    Module *module = machine->module;
    Arena *arena = module->arena;
    Interpreter interpreter = {machine, arena, NEW_ARRAY(arena, uint32_t, module->bound)};
    place_values(&interpreter, module->globals);
    place_values(&interpreter, module->functions);
    interpreter.shared = NEW_ARRAY(arena, uint32_t, interpreter.word_count);
    interpreter.staging = NEW_ARRAY(arena, uint32_t, interpreter.word_count);
    uint32_t count = 1;
    for (int axis = 0; axis < 3; axis++)
        count *= interpreter.size[axis] = literal(module->entries.items[0]->local_size[axis], 0);
    Thread *threads = NEW_ARRAY(arena, Thread, count);
    for (uint32_t i = 0; i < count; i++)
        threads[i].words = NEW_ARRAY(arena, uint32_t, interpreter.word_count);
    uint32_t *group = interpreter.group;
    for (group[2] = 0; group[2] < machine->group_count[2]; group[2]++)
        for (group[1] = 0; group[1] < machine->group_count[1]; group[1]++)
            for (group[0] = 0; group[0] < machine->group_count[0]; group[0]++)
                run_group(&interpreter, threads, count);
}
