#include "spirv/module.h"

#include <string.h>

Module *module_new(Arena *arena) {
    Module *module = NEW(arena, Module);
    module->arena = arena;
    module->bound = 1;
    module->memory_model = SpvMemoryModelGLSL450;
    module->globals = inst_new(module, SpvOpNop, NULL);
    module->functions = inst_new(module, SpvOpNop, NULL);
    module->glsl_std = inst_new(module, SpvOpExtInstImport, NULL);
    return module;
}

void module_add_capability(Module *module, SpvCapability capability) {
    for (uint32_t i = 0; i < module->capabilities.count; i++)
        if (module->capabilities.items[i] == capability)
            return;
    PUSH(module->arena, module->capabilities, capability);
}

void module_add_extension(Module *module, const char *name) {
    for (uint32_t i = 0; i < module->extensions.count; i++)
        if (!strcmp(module->extensions.items[i], name))
            return;
    PUSH(module->arena, module->extensions, arena_string(module->arena, name));
}

EntryPoint *module_add_entry(Module *module, SpvExecutionModel model, const char *name,
                             Inst *function) {
    EntryPoint *entry = NEW(module->arena, EntryPoint);
    entry->model = model;
    entry->name = arena_string(module->arena, name);
    entry->function = function;
    for (int axis = 0; axis < 3; axis++)
        entry->local_size[axis] = constant_u32(module, 1);
    PUSH(module->arena, module->entries, entry);
    return entry;
}

Inst *inst_new(Module *module, SpvOp op, Inst *type) {
    Inst *inst = NEW(module->arena, Inst);
    inst->op = op;
    inst->id = module->bound++;
    inst->type = type;
    return inst;
}

static void link_use(Operand *use) {
    if (!use->def)
        return;
    use->next_use = use->def->uses;
    if (use->next_use)
        use->next_use->previous_use = &use->next_use;
    use->previous_use = &use->def->uses;
    use->def->uses = use;
}

static void unlink_use(Operand *use) {
    if (!use->previous_use)
        return;
    *use->previous_use = use->next_use;
    if (use->next_use)
        use->next_use->previous_use = use->previous_use;
    use->previous_use = NULL;
}

static void move_operand(Operand *to, Operand *from) {
    unlink_use(from);
    *to = *from;
    link_use(to);
}

static void add_operand(Module *module, Inst *inst, Inst *def, uint32_t word) {
    if (inst->count == inst->capacity) {
        inst->capacity = MAX(2, inst->capacity * 2);
        Operand *larger = NEW_ARRAY(module->arena, Operand, inst->capacity);
        for (uint32_t i = 0; i < inst->count; i++)
            move_operand(&larger[i], &inst->operands[i]);
        inst->operands = larger;
    }
    Operand *added = &inst->operands[inst->count++];
    *added = (Operand){.def = def, .literal = word, .user = inst};
    link_use(added);
}

void inst_add_operand(Module *module, Inst *inst, Inst *def) {
    add_operand(module, inst, def, 0);
}

void inst_add_literal(Module *module, Inst *inst, uint32_t word) {
    add_operand(module, inst, NULL, word);
}

void inst_set_operand(Inst *inst, uint32_t index, Inst *def) {
    Operand *use = &inst->operands[index];
    unlink_use(use);
    use->def = def;
    link_use(use);
}

void inst_erase_operands(Inst *inst, uint32_t index, uint32_t count) {
    if (!count)
        return;
    for (uint32_t i = index; i < index + count; i++)
        unlink_use(&inst->operands[i]);
    for (uint32_t i = index + count; i < inst->count; i++)
        move_operand(&inst->operands[i - count], &inst->operands[i]);
    inst->count -= count;
}

Inst *inst_clone(Module *module, const Inst *inst) {
    Inst *clone = inst_new(module, inst->op, inst->type);
    clone->capacity = inst->count;
    clone->operands = NEW_ARRAY(module->arena, Operand, inst->count);
    for (uint32_t i = 0; i < inst->count; i++)
        add_operand(module, clone, operand(inst, i), literal(inst, i));
    clone->name = inst->name;
    clone->member_names = inst->member_names;
    clone->line = inst->line;
    copy_decorations(module, clone, inst);
    return clone;
}

static void detach(Inst *inst) {
    if (!inst->parent)
        return;
    *(inst->previous ? &inst->previous->next : &inst->parent->first) = inst->next;
    *(inst->next ? &inst->next->previous : &inst->parent->last) = inst->previous;
    inst->parent = NULL;
}

void inst_move(Inst *inst, Inst *parent, Inst *before) {
    if (inst == before)
        return;
    detach(inst);
    inst->parent = parent;
    inst->next = before;
    inst->previous = before ? before->previous : parent->last;
    *(inst->previous ? &inst->previous->next : &parent->first) = inst;
    *(before ? &before->previous : &parent->last) = inst;
}

void inst_remove(Inst *inst) {
    EACH_CHILD (child, inst)
        inst_remove(child);
    for (uint32_t i = 0; i < inst->count; i++)
        unlink_use(&inst->operands[i]);
    detach(inst);
}

void inst_replace_uses(Inst *inst, Inst *replacement) {
    if (inst == replacement)
        return;
    EACH_USE (use, inst) {
        unlink_use(use);
        use->def = replacement;
        link_use(use);
    }
}

void inst_replace(Inst *inst, Inst *replacement) {
    inst_replace_uses(inst, replacement);
    inst_remove(inst);
}

void pointer_set_storage(Module *module, Inst *pointer, SpvStorageClass storage) {
    LIST(Inst *) pending = {0};
    PUSH(module->arena, pending, pointer);
    while (pending.count) {
        Inst *inst = pending.items[--pending.count];
        if (inst->type->op != SpvOpTypePointer || pointer_storage(inst) == storage)
            continue;
        inst->type = type_pointer(module, storage, type_child(inst->type, 0));
        if (inst->op == SpvOpVariable)
            inst->operands[0].literal = storage;
        EACH_USE (use, inst)
            if (is_access_chain(use->user) || use->user->op == SpvOpCopyObject)
                PUSH(module->arena, pending, use->user);
    }
}

static Decoration *add_decoration(Module *module, Inst *inst, Decoration decoration) {
    decoration.next = inst->decorations;
    return inst->decorations = arena_copy(module->arena, &decoration, sizeof decoration);
}

void decorate(Module *module, Inst *inst, SpvDecoration kind, uint32_t value) {
    decorate_member(module, inst, NO_MEMBER, kind, value);
}

void decorate_member(Module *module, Inst *type, uint32_t member, SpvDecoration kind,
                     uint32_t value) {
    Decoration *present = find_decoration(type, member, kind);
    if (present)
        present->value = value;
    else
        add_decoration(module, type, (Decoration){.kind = kind, .member = member, .value = value});
}

void decorate_text(Module *module, Inst *inst, SpvDecoration kind, const char *text) {
    add_decoration(module, inst, (Decoration){.kind = kind, .member = NO_MEMBER})->text =
        arena_string(module->arena, text);
}

void copy_decorations(Module *module, Inst *to, const Inst *from) {
    Decoration **place = &to->decorations;
    for (const Decoration *source = from->decorations; source; source = source->next) {
        Decoration *copy = arena_copy(module->arena, source, sizeof *source);
        copy->next = *place;
        *place = copy;
        place = &copy->next;
    }
}

Decoration *find_decoration(const Inst *inst, uint32_t member, SpvDecoration kind) {
    Decoration *decoration = inst->decorations;
    while (decoration && (decoration->kind != kind || decoration->member != member))
        decoration = decoration->next;
    return decoration;
}

void remove_decoration(Inst *inst, uint32_t member, SpvDecoration kind) {
    for (Decoration **place = &inst->decorations; *place;) {
        if ((*place)->kind == kind && (*place)->member == member)
            *place = (*place)->next;
        else
            place = &(*place)->next;
    }
}

Inst *global_variable(Module *module, SpvStorageClass storage, Inst *pointee, Inst *initial) {
    Inst *variable = inst_new(module, SpvOpVariable, type_pointer(module, storage, pointee));
    inst_add_literal(module, variable, storage);
    if (initial)
        inst_add_operand(module, variable, initial);
    inst_move(variable, module->globals, NULL);
    return variable;
}

Inst *builtin_variable(Module *module, SpvBuiltIn builtin, Inst *pointee) {
    Inst *type = type_pointer(module, SpvStorageClassInput, pointee);
    EACH_CHILD (global, module->globals) {
        const Decoration *which =
            global->type == type ? find_decoration(global, NO_MEMBER, SpvDecorationBuiltIn) : NULL;
        if (which && which->value == builtin)
            return global;
    }
    Inst *variable = global_variable(module, SpvStorageClassInput, pointee, NULL);
    decorate(module, variable, SpvDecorationBuiltIn, builtin);
    return variable;
}
