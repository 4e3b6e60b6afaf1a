// The instructions for NVIDIA's matrix units (see spirv/cooperative.h), and for the copies that
// feed them, as inline PTX. CUDA's own functions for them are in a header that NVRTC does not
// bring.
#include "emit/emitter.h"

#include "spirv/cooperative.h"

enum { MMA_LITERALS = 3, COPY_BYTES = 16 };

// An asm statement, while its operands are gathered.
typedef struct Statement {
    Code *code;
    Text outputs, inputs;
    uint32_t count;
} Statement;

static Statement statement_new(Emitter *out) {
    return (Statement){out->code, text_new(out->code->arena), text_new(out->code->arena)};
}

// Gives the operand's name in the instruction. All outputs come before any input.
static const char *add_operand(Statement *statement, Text *list, const char *constraint,
                               const char *value) {
    text_format(list, "%s\"%s\"(%s)", list->size ? ", " : "", constraint, value);
    return arena_format(statement->code->arena, "%%%u", statement->count++);
}

// Gives the names of the registers, in braces.
static const char *add_registers(Statement *statement, Text *list, Value value) {
    Text names = text_new(statement->code->arena);
    for (uint32_t i = 0; i < value.count; i++) {
        const char *constraint = value.parts[i]->kind == KIND_F32 ? "=f" : "=r";
        text_format(&names, "%s%s", i ? ", " : "{",
                    add_operand(statement, list, constraint + (list == &statement->inputs),
                                code_use(value.parts[i])));
    }
    text_add(&names, "}");
    return names.data;
}

// It is volatile, so that the compiler neither moves it into a branch nor takes it for a pure
// function of one thread's registers.
static void write_statement(const Statement *statement, const char *instruction, bool uses_memory) {
    code_line(statement->code, "asm volatile(\"%s;\" : %s : %s%s);", instruction,
              statement->outputs.size ? statement->outputs.data : "", statement->inputs.data,
              uses_memory ? " : \"memory\"" : "");
}

static Value new_result(Emitter *out, Inst *type) {
    Value result = c_value_new(out, type_components(type));
    for (uint32_t i = 0; i < result.count; i++)
        result.parts[i] = code_variable(out->code, kind_of(type_scalar(type)), false, NULL);
    return result;
}

static const char *ptx_type(shoal_type type) {
    return type == SHOAL_TYPE_I8                              ? "s8"
           : type == SHOAL_TYPE_I32 || type == SHOAL_TYPE_U32 ? "s32"
                                                              : shoal_type_name(type);
}

static Value product(Emitter *out, const Inst *inst) {
    Statement statement = statement_new(out);
    Value result = new_result(out, inst->type), all = c_value_new(out, inst->count - MMA_LITERALS);
    for (uint32_t i = 0; i < all.count; i++)
        all.parts[i] = c_scalar(out, operand(inst, MMA_LITERALS + i));
    // The left operand has twice the registers of the right.
    uint32_t right = (all.count - result.count) / 3;
    const char *d = add_registers(&statement, &statement.outputs, result);
    const char *a = add_registers(&statement, &statement.inputs, (Value){all.parts, 2 * right});
    const char *b =
        add_registers(&statement, &statement.inputs, (Value){all.parts + 2 * right, right});
    const char *c =
        add_registers(&statement, &statement.inputs, (Value){all.parts + 3 * right, result.count});
    const char *operands = ptx_type(literal(inst, 1)), *sums = ptx_type(literal(inst, 2));
    write_statement(&statement,
                    arena_format(out->code->arena,
                                 "mma.sync.aligned.m16n8k%u.row.col.%s.%s.%s.%s %s, %s, %s, %s",
                                 literal(inst, 0), sums, operands, operands, sums, d, a, b, c),
                    false);
    return result;
}

static const char *add_address(Emitter *out, Statement *statement, MemoryPlace place) {
    const char *pointer = c_pointer(out, place, "void", false);
    if (place.root->space != SPACE_LOCAL)
        return add_operand(statement, &statement->inputs, "l", pointer);
    return add_operand(
        statement, &statement->inputs, "r",
        arena_format(out->code->arena, "(u32)__cvta_generic_to_shared(%s)", pointer));
}

static Value move(Emitter *out, const Inst *inst) {
    Arena *arena = out->code->arena;
    Statement statement = statement_new(out);
    MemoryPlace place = c_place(out, operand(inst, 0));
    bool stores = inst->op == OP_STORE_WORDS;
    Value value = stores ? c_operand(out, inst, 1) : new_result(out, inst->type);
    const char *registers =
        add_registers(&statement, stores ? &statement.inputs : &statement.outputs, value);
    const char *address = add_address(out, &statement, place);
    const char *form = arena_format(arena, "%s%s%s.b32", place.is_volatile ? ".volatile" : "",
                                    place.root->space == SPACE_LOCAL    ? ".shared"
                                    : place.root->space == SPACE_GLOBAL ? ".global"
                                                                        : "",
                                    value.count > 1 ? ".v2" : "");
    const char *instruction =
        inst->op == OP_LOAD_TILES
            ? arena_format(arena, "ldmatrix.sync.aligned.m8n8.x%u%s.shared.b16 %s, [%s]",
                           value.count, literal(inst, 1) ? ".trans" : "", registers, address)
        : stores ? arena_format(arena, "st%s [%s], %s", form, address, registers)
                 : arena_format(arena, "ld%s %s, [%s]", form, registers, address);
    write_statement(&statement, instruction, true);
    return stores ? (Value){0} : value;
}

Value c_matrix(Emitter *out, const Inst *inst) {
    return inst->op == OP_MMA ? product(out, inst) : move(out, inst);
}

static bool is_whole_copy(const MemoryPlace *place, Space space) {
    return place->root && place->root->space == space && !place->is_volatile &&
           type_components(place->type) * type_bits(place->type) == 8 * COPY_BYTES &&
           c_is_aligned(place, COPY_BYTES);
}

// The bytes then pass through no register, and only once through the first-level cache, whose speed
// is what limits a product. The load is left with no use, so the compiler drops it.
bool c_copy_in_background(Emitter *out, const Inst *store) {
    const Inst *load = operand(store, 1);
    if (!out->options->copy_barriers || load->op != SpvOpLoad || load->parent != store->parent ||
        load->type->op != SpvOpTypeVector)
        return false;
    MemoryPlace to = c_place(out, operand(store, 0)), from = c_place(out, operand(load, 0));
    if (!is_whole_copy(&to, SPACE_LOCAL) || !is_whole_copy(&from, SPACE_GLOBAL) ||
        !from.root->read_only)
        return false;
    Statement statement = statement_new(out);
    const char *target = add_address(out, &statement, to);
    const char *source = add_address(out, &statement, from);
    write_statement(&statement,
                    arena_format(out->code->arena, "cp.async.cg.shared.global [%s], [%s], %d",
                                 target, source, COPY_BYTES),
                    true);
    return true;
}

void c_await_copies(Emitter *out) {
    if (out->options->copy_barriers)
        code_line(
            out->code,
            "asm volatile(\"cp.async.commit_group; cp.async.wait_group %u;\" ::: \"memory\");",
            out->options->copy_barriers - 1);
}
