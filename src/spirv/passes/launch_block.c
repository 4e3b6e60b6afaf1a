// Decides how arguments reach the kernel: in slots, or in the launch block. The block travels with
// the launch itself, so small values need no buffer and no copy.
//
// Passes ask for a number that only the launch knows by launch_field. replace_array_lengths does so
// because a binding may be longer than the array in it, and shift_indices because an array may
// start where a device cannot bind one:
//
//   %n = ArrayLength %c           =>    %c_length = LaunchField
//   %p = AccessChain %c 0 %i      =>    %p = AccessChain %c 0 (%i + %c_shift)
//
// Near the end, lay_out_arguments gathers the fields that are still used, the loose uniforms, and
// the user's small blocks while they fit. It packs them into one struct, the most aligned first,
// and numbers the buffers that are left.
//
//   %c_length = LaunchField       =>    %c_length = Load (AccessChain %launch 1)
//   %s = Load %scale                    %s = Load (AccessChain %launch 0)
#include "spirv/passes/lowering.h"

Inst *launch_field(Lowering *lowering, uint32_t *position, const char *name, uint32_t components) {
    Module *module = lowering->module;
    for (uint32_t i = 0; i < lowering->fields.count; i++)
        if (lowering->fields.items[i].position == position)
            return move_to_top(lowering, lowering->fields.items[i].value);
    Inst *value =
        inst_new(module, OP_LAUNCH_FIELD, type_vector(module, type_u32(module), components));
    inst_add_literal(module, value, lowering->fields.count);
    value->name = name;
    PUSH(module->arena, lowering->fields, (Field){value, position});
    return move_to_top(lowering, value);
}

static const char *field_name(const Lowering *lowering, uint32_t param, const char *suffix) {
    return arena_format(lowering->module->arena, "%s_%s",
                        lowering->signature->params[param].info.name, suffix);
}

Inst *axis_field(Lowering *lowering, uint32_t positions[3], const char *name, uint32_t axis) {
    return launch_field(lowering, &positions[axis],
                        arena_format(lowering->module->arena, "%s_%c", name, 'x' + axis), 1);
}

Inst *array_length(Lowering *lowering, uint32_t param) {
    return launch_field(lowering, &lowering->lowered->params[param].length,
                        field_name(lowering, param, "length"), 1);
}

void replace_array_lengths(Lowering *lowering) {
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++) {
        const Inst *variable = lowering->signature->params[i].inst;
        if (!variable)
            continue;
        EACH_USE (use, variable)
            if (use->user->op == SpvOpArrayLength)
                inst_replace(use->user, array_length(lowering, i));
    }
}

void shift_indices(Lowering *lowering) {
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++) {
        const Inst *variable = lowering->signature->params[i].inst;
        if (!variable || !lowering->params[i].shifted)
            continue;
        EACH_USE (use, variable) {
            Inst *chain = use->user;
            const Inst *access = access_of(use);
            uint32_t position = runtime_index_position(access);
            if (position == access_depth(access))
                continue;
            Inst *shift = launch_field(lowering, &lowering->lowered->params[i].shift,
                                       field_name(lowering, i, "shift"), 1);
            Builder builder = builder_before(lowering->module, chain);
            inst_set_operand(
                chain, position + 1,
                build_binary(&builder, SpvOpIAdd, access_index(access, position), shift));
        }
    }
}

// A field, a loose uniform or a whole block of the user's, on its way into the launch block.
typedef struct Piece {
    Inst *source;    // an OP_LAUNCH_FIELD, or a variable
    uint32_t member; // of a loose uniform
    uint32_t size, alignment;
    uint32_t *position;
} Piece;

typedef struct Packer {
    Lowering *lowering;
    LIST(Piece) pieces;
    uint64_t size;
    Dependence dependence;
    Inst *type, *variable;
} Packer;

static uint32_t member_offset(const Inst *block, uint32_t member) {
    const Decoration *offset = find_decoration(block, member, SpvDecorationOffset);
    return offset ? offset->value : 0;
}

// Leaves the variable used only by chains that name a member.
static void load_by_member(Module *module, Inst *variable) {
    Inst *block = type_child(variable->type, 0);
    EACH_USE (use, variable) {
        Inst *load = use->user;
        if (load->op != SpvOpLoad)
            continue;
        Builder builder = builder_before(module, load);
        Inst **members = NEW_ARRAY(module->arena, Inst *, block->count);
        for (uint32_t i = 0; i < block->count; i++)
            members[i] = build_load(
                &builder, build_access(&builder, variable, INSTS(constant_u32(module, i))));
        inst_replace(load, build(&builder, SpvOpCompositeConstruct, block, members, block->count));
    }
}

static bool uses_member(const Inst *variable, uint32_t member) {
    EACH_USE (use, variable)
        if (member == NO_MEMBER || literal(operand(use->user, 1), 0) == member)
            return true;
    return false;
}

// Vulkan wants a push constant's indices the same in all threads, and CUDA is slow otherwise.
static bool is_indexed_alike(const Packer *packer, const Inst *variable) {
    EACH_USE (use, variable)
        if (is_access_chain(use->user) && packer->dependence.values[use->user->id])
            return false;
    return true;
}

static bool has_narrow_scalars(const shoal_layout *layout) {
    if (layout->type != SHOAL_TYPE_ANY)
        return layout->type != SHOAL_TYPE_BOOL && shoal_type_size(layout->type) < 4;
    for (uint64_t i = 0; layout->members && i < layout->count; i++)
        if (has_narrow_scalars(layout->members[i].layout))
            return true;
    return layout->element && has_narrow_scalars(layout->element);
}

static Piece new_piece(Inst *source, uint64_t size, uint32_t *position, bool has_64_bits) {
    uint32_t alignment = size <= 4 ? 4 : size <= 8 ? 8 : size <= 16 || !has_64_bits ? 16 : 32;
    return (Piece){source, NO_MEMBER, MIN(round_up(size, alignment), MIB(1024)), alignment,
                   position};
}

static Piece param_piece(Lowering *lowering, uint32_t index) {
    const Param *param = &lowering->signature->params[index];
    Piece piece =
        new_piece(param->inst, param->info.layout->size, &lowering->lowered->params[index].value,
                  lowering->signature->info.features & (SHOAL_FEATURE_F64 | SHOAL_FEATURE_I64));
    piece.member = param->member;
    return piece;
}

static void add_piece(Packer *packer, Piece piece) {
    PUSH(packer->lowering->module->arena, packer->pieces, piece);
    packer->size += piece.size;
}

// Returns whether they can travel with the launch.
static bool add_required_pieces(Packer *packer) {
    Lowering *lowering = packer->lowering;
    bool alike = true;
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++) {
        const Param *param = &lowering->signature->params[i];
        if (param->info.kind != SHOAL_PARAM_VALUE || !uses_member(param->inst, param->member))
            continue;
        alike &= is_indexed_alike(packer, param->inst);
        add_piece(packer, param_piece(lowering, i));
    }
    for (uint32_t i = 0; i < lowering->fields.count; i++) {
        Field field = lowering->fields.items[i];
        uint32_t size = 4 * type_components(field.value->type);
        if (field.value->parent || field.kept)
            add_piece(packer, new_piece(field.value, size, field.position, false));
    }
    if (lowering->variant->indirect)
        return !packer->pieces.count;
    return alike && packer->size <= lowering->target->max_inline_block;
}

static bool is_block_by_value(const Lowering *lowering, uint32_t index) {
    const Param *param = &lowering->signature->params[index];
    return lowering->params[index].by_value && !param->info.written &&
           (param->info.kind == SHOAL_PARAM_UNIFORM || param->info.kind == SHOAL_PARAM_STORAGE);
}

static bool has_runtime_array(const Inst *variable) {
    const Inst *block = type_child(variable->type, 0);
    return operand(block, block->count - 1)->op == SpvOpTypeRuntimeArray;
}

static void add_blocks_that_fit(Packer *packer) {
    Lowering *lowering = packer->lowering;
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++) {
        const Param *param = &lowering->signature->params[i];
        if (!is_block_by_value(lowering, i) || !param->inst->uses)
            continue;
        Piece piece = param_piece(lowering, i);
        if (packer->size + piece.size <= lowering->target->max_inline_block &&
            !has_runtime_array(param->inst) && !has_narrow_scalars(param->info.layout) &&
            !is_written(param->inst) && is_indexed_alike(packer, param->inst))
            add_piece(packer, piece);
    }
}

static Inst *add_member(Packer *packer, Inst *type, const char *name, uint32_t offset) {
    Module *module = packer->lowering->module;
    uint32_t member = packer->type->count;
    inst_add_operand(module, packer->type, type);
    packer->type->member_names[member] = name;
    decorate_member(module, packer->type, member, SpvDecorationOffset, offset);
    return constant_u32(module, member);
}

static void resolve_guards(Lowering *lowering, const Inst *variable, uint32_t member,
                           uint32_t offset) {
    for (uint32_t i = 0; i < lowering->guards.count; i++) {
        const Reference *guard = &lowering->guards.items[i];
        if (guard->variable == variable && guard->member == member) {
            guard->placement->overwritten = true;
            guard->placement->overwritten_below = offset + guard->offset;
        }
    }
}

static void place_field(Packer *packer, const Piece *piece) {
    Inst *field = piece->source;
    Inst *index = add_member(packer, field->type, field->name, *piece->position);
    resolve_guards(packer->lowering, field, NO_MEMBER, *piece->position);
    if (!field->parent)
        return;
    Builder builder = builder_before(packer->lowering->module, field);
    Inst *load = build_load(&builder, build_access(&builder, packer->variable, &index, 1));
    load->name = field->name;
    inst_replace(field, load);
}

static void place_member(Packer *packer, const Piece *piece, uint32_t member, uint32_t offset) {
    Module *module = packer->lowering->module;
    const Inst *block = type_child(piece->source->type, 0);
    resolve_guards(packer->lowering, piece->source, member, offset);
    if (!uses_member(piece->source, member))
        return;
    Inst *index = add_member(packer, operand(block, member),
                             block->member_names ? block->member_names[member] : NULL, offset);
    for (const Decoration *each = block->decorations; each; each = each->next)
        if (each->member == member &&
            (each->kind == SpvDecorationRowMajor || each->kind == SpvDecorationColMajor ||
             each->kind == SpvDecorationMatrixStride))
            decorate_member(module, packer->type, literal(index, 0), each->kind, each->value);
    EACH_USE (use, piece->source) {
        Inst *chain = use->user;
        if (literal(operand(chain, 1), 0) != member)
            continue;
        inst_set_operand(chain, 0, packer->variable);
        inst_set_operand(chain, 1, index);
        pointer_set_storage(module, chain, pointer_storage(packer->variable));
    }
}

static void place_piece(Packer *packer, const Piece *piece) {
    if (piece->source->op == OP_LAUNCH_FIELD) {
        place_field(packer, piece);
        return;
    }
    const Inst *block = type_child(piece->source->type, 0);
    if (piece->member != NO_MEMBER)
        place_member(packer, piece, piece->member, *piece->position);
    else
        for (uint32_t i = 0; i < block->count; i++)
            place_member(packer, piece, i, *piece->position + member_offset(block, i));
}

static uint32_t add_slot(Lowering *lowering, Inst *variable, SlotKind kind) {
    Lowered *lowered = lowering->lowered;
    decorate(lowering->module, variable, SpvDecorationDescriptorSet, 0);
    decorate(lowering->module, variable, SpvDecorationBinding, lowered->slot_count);
    lowered->slots[lowered->slot_count] = kind;
    return lowered->slot_count++;
}

// The most aligned come first, which leaves no gaps.
static void build_launch_block(Packer *packer, bool travels) {
    Lowering *lowering = packer->lowering;
    Module *module = lowering->module;
    uint32_t most_members = 0;
    for (uint32_t i = 0; i < packer->pieces.count; i++) {
        const Inst *source = packer->pieces.items[i].source;
        most_members += source->op == OP_LAUNCH_FIELD ? 1 : type_child(source->type, 0)->count;
    }
    packer->type = type_struct(module, NULL, 0);
    packer->type->name = "Launch";
    packer->type->member_names = NEW_ARRAY(module->arena, const char *, most_members);
    decorate(module, packer->type, SpvDecorationBlock, 0);
    packer->variable = global_variable(
        module, travels ? SpvStorageClassPushConstant : SpvStorageClassStorageBuffer, packer->type,
        NULL);
    packer->variable->name = "launch";
    uint32_t offset = 0;
    for (uint32_t alignment = 32; alignment >= 4; alignment /= 2) {
        for (uint32_t i = 0; i < packer->pieces.count; i++) {
            const Piece *piece = &packer->pieces.items[i];
            if (piece->alignment != alignment)
                continue;
            *piece->position = offset;
            offset += piece->size;
            place_piece(packer, piece);
        }
    }
    lowering->lowered->block_size = (uint32_t)round_up(offset, 8);
}

static void assign_slots(Lowering *lowering) {
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++) {
        const Param *param = &lowering->signature->params[i];
        if (!param->inst || param->inst->op != SpvOpVariable || !param->inst->uses)
            continue;
        bool uniform = pointer_storage(param->inst) == SpvStorageClassUniform;
        lowering->lowered->params[i].slot = add_slot(lowering, param->inst,
                                                     uniform                   ? SLOT_UNIFORM
                                                     : is_written(param->inst) ? SLOT_WRITABLE
                                                                               : SLOT_READ_ONLY);
    }
}

void lay_out_arguments(Lowering *lowering) {
    Module *module = lowering->module;
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++)
        if (lowering->signature->params[i].info.kind == SHOAL_PARAM_VALUE ||
            is_block_by_value(lowering, i))
            load_by_member(module, lowering->signature->params[i].inst);
    Cfg cfg = find_cfg(module, lowering->function);
    Packer packer = {lowering, .dependence = find_dependence(module, &cfg)};
    bool travels = add_required_pieces(&packer);
    if (travels && !lowering->variant->indirect && !is_skipped(module, "inline_blocks"))
        add_blocks_that_fit(&packer);
    if (packer.size > MIB(1))
        arena_fail(module->arena, SHOAL_ERROR_LIMIT,
                   "the kernel's uniforms and push constants pass 1 MiB; put them in a buffer");
    if (packer.pieces.count)
        build_launch_block(&packer, travels);
    assign_slots(lowering);
    if (!travels) {
        decorate(module, packer.variable, SpvDecorationNonWritable, 0);
        lowering->lowered->block_slot = add_slot(lowering, packer.variable, SLOT_READ_ONLY);
    }
    if (lowering->gate)
        lowering->lowered->gate_slot = add_slot(lowering, lowering->gate, SLOT_READ_ONLY);
    if (lowering->print_log && lowering->print_log->uses)
        lowering->lowered->print_slot = add_slot(lowering, lowering->print_log, SLOT_WRITABLE);
    if (lowering->faults && lowering->faults->uses)
        lowering->lowered->fault_slot = add_slot(lowering, lowering->faults, SLOT_WRITABLE);
}
