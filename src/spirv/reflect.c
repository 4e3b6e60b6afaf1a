#include "spirv/reflect.h"

#include "base/text.h"
#include "spirv/analysis/features.h"
#include "spirv/opcodes.h"
#include "spirv/reflect_texture.h"
#include "spirv/type_layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Reflector {
    Arena *arena;
    Module *module;
    const EntryPoint *entry;
    Accesses accesses;
    Layouts decorated, std430, tight;
    Inst *loose_block; // the variable, where each of its members has a stand-in
    uint32_t loose_count;
    Param params[MAX_PARAMS];
    uint32_t count;
    uint64_t workgroup_memory;
} Reflector;

static bool is_kernel(const EntryPoint *entry) {
    return entry->model == SpvExecutionModelGLCompute || entry->model == SpvExecutionModelVertex;
}

uint32_t choose_entry(Arena *arena, const char *const *names, uint32_t count, const char *name,
                      bool first) {
    Text candidates = text_new(arena);
    for (uint32_t i = 0; i < count; i++) {
        if (name ? !strcmp(name, names[i]) : first || count == 1)
            return i;
        text_format(&candidates, "%s%s", i ? ", " : "", names[i]);
    }
    if (!count)
        arena_fail(arena, SHOAL_ERROR_COMPILE, "the source has no compute entry point; add one");
    if (name)
        arena_fail(arena, SHOAL_ERROR_USAGE, "there is no entry point named '%s'; choose from: %s",
                   name, candidates.data);
    arena_fail(arena, SHOAL_ERROR_USAGE, "the source has %u entry points; name one of: %s", count,
               candidates.data);
}

static void list_entries(Arena *arena, const Module *module, shoal_kernel_info *info) {
    const char **names = NEW_ARRAY(arena, const char *, module->entries.count);
    for (uint32_t i = 0; i < module->entries.count; i++)
        if (is_kernel(module->entries.items[i]))
            names[info->entry_count++] = arena_string(arena, module->entries.items[i]->name);
    info->entries = names;
}

EntryPoint *find_entry(Module *module, const char *name, bool first) {
    shoal_kernel_info info = {0};
    list_entries(module->arena, module, &info);
    uint32_t earlier = choose_entry(module->arena, info.entries, info.entry_count, name, first);
    EntryPoint **entry = module->entries.items;
    while (!is_kernel(*entry) || earlier--)
        entry++;
    return *entry;
}

// What follows `start` in one of its semantics, or NULL.
static const char *find_semantic(const Inst *inst, const char *start) {
    size_t size = strlen(start);
    for (const Decoration *each = inst->decorations; each; each = each->next)
        if (each->kind == SpvDecorationUserSemantic && each->text &&
            !strncmp(each->text, start, size))
            return each->text + size;
    return NULL;
}

static int32_t decorated_number(const Inst *inst, SpvDecoration kind, int32_t otherwise) {
    const Decoration *decoration = find_decoration(inst, NO_MEMBER, kind);
    return decoration ? (int32_t)decoration->value : otherwise;
}

// The first name given is the parameter's own, and later ones are aliases.
static void add_name(Reflector *reflector, Param *param, const char *name) {
    shoal_param *info = &param->info;
    if (name && *name)
        *(!info->name ? &info->name : &info->aliases[info->aliases[0] != NULL]) =
            arena_string(reflector->arena, name);
}

static void set_access(Param *param, uint8_t access) {
    param->info.used = access != 0;
    param->info.read = access & ACCESS_READ;
    param->info.written = access & ACCESS_WRITTEN;
}

static Param *add_param(Reflector *reflector, shoal_param_kind kind, Inst *inst, const char *name) {
    if (reflector->count == MAX_PARAMS)
        arena_fail(reflector->module->arena, SHOAL_ERROR_LIMIT,
                   "the kernel has more than %d parameters; gather some into a struct or an array",
                   MAX_PARAMS);
    Param *param = &reflector->params[reflector->count++];
    *param = (Param){.info.kind = kind, .inst = inst, .member = NO_MEMBER};
    param->info.binding = decorated_number(inst, SpvDecorationBinding, -1);
    param->info.group =
        decorated_number(inst, SpvDecorationDescriptorSet, param->info.binding < 0 ? -1 : 0);
    set_access(param, access_to(&reflector->accesses, inst));
    add_name(reflector, param, name);
    return param;
}

// For a module that was stripped of its names.
static void name_by_place(Reflector *reflector, Param *param) {
    shoal_param *info = &param->info;
    Arena *arena = reflector->arena;
    if (info->name)
        return;
    if (info->group >= 0)
        info->name = arena_format(arena, "%d.%d", info->group, info->binding);
    else if (info->kind == SHOAL_PARAM_CONSTANT)
        info->name = arena_format(arena, "constant%d", info->binding);
    else if (info->kind == SHOAL_PARAM_ATTRIBUTE)
        info->name = arena_format(arena, "%s%d", info->optional ? "out" : "in",
                                  decorated_number(param->inst, SpvDecorationLocation, 0));
    else
        info->name = "constants";
}

static uint8_t access_to_member(const Reflector *reflector, const Inst *variable, uint32_t member) {
    uint8_t access = 0;
    EACH_USE (use, variable) {
        const Inst *user = use->user;
        uint64_t index;
        if (!is_access_chain(user) || user->count < 2 || !constant_value(operand(user, 1), &index))
            access |= access_to(&reflector->accesses, user) ? UINT8_MAX : 0;
        else if (index == member)
            access |= access_to(&reflector->accesses, user);
    }
    return access & access_to(&reflector->accesses, variable);
}

Inst *constant_sized_end(const Inst *block) {
    Inst *end = block->count ? operand(block, block->count - 1) : NULL;
    return end && end->op == SpvOpTypeArray && op_has(operand(end, 1)->op, TRAIT_SPEC_CONSTANT)
               ? end
               : NULL;
}

static void add_block(Reflector *reflector, shoal_param_kind kind, Inst *variable, Inst *block) {
    Param *param = add_param(reflector, kind, variable, variable->name);
    if (block->op != SpvOpTypeStruct) {
        name_by_place(reflector, param);
        arena_fail(reflector->module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "'%s' is an array of blocks; declare each as a block of its own",
                   param->info.name);
    }
    const shoal_layout *layout = layout_of(&reflector->decorated, block);
    if (layout->count == 1 && layout->members[0].offset == 0) {
        param->member_name = layout->members[0].name;
        layout = layout->members[0].layout;
    }
    param->info.layout = layout;
    param->sized_by_constant = kind != SHOAL_PARAM_VALUE && constant_sized_end(block);
    const char *size = find_semantic(variable, SEMANTIC_SIZE);
    param->declared_size = size ? strtoull(size, NULL, 10) : 0;
    if (block->count == 1 && block->member_names)
        add_name(reflector, param, block->member_names[0]);
    add_name(reflector, param, block->name);
}

static void add_opaque(Reflector *reflector, Inst *variable, Inst *type) {
    if (type->op == SpvOpTypeSampler) {
        add_param(reflector, SHOAL_PARAM_SAMPLER, variable, variable->name)->info.optional = true;
        return;
    }
    Param *param = add_param(reflector, SHOAL_PARAM_TEXTURE, variable, variable->name);
    name_by_place(reflector, param);
    if (type->op == SpvOpTypeSampledImage)
        type = operand(type, 0);
    if (type->op != SpvOpTypeImage)
        arena_fail(reflector->module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "'%s' is an array or struct of textures or samplers; declare each on its own, "
                   "or use one texture with layers",
                   param->info.name);
    reflect_texture(reflector->arena, type, param);
}

static void write_constant(Module *module, Inst *constant, const shoal_layout *layout,
                           uint8_t *to) {
    uint64_t bits;
    constant = constant_default(module, constant);
    if (constant_value(constant, &bits)) {
        memcpy(to, &bits, MIN(layout->size, sizeof bits));
    } else if (constant->op == SpvOpConstantComposite) {
        for (uint32_t i = 0; i < MIN(constant->count, layout->count); i++) {
            const shoal_member *member = layout->members ? &layout->members[i] : NULL;
            write_constant(module, operand(constant, i), member ? member->layout : layout->element,
                           to + (member ? member->offset : i * layout->stride));
        }
    }
}

static void add_loose_uniform(Reflector *reflector, Inst *stand_in, Inst *type) {
    Param *param = add_param(reflector, SHOAL_PARAM_VALUE, reflector->loose_block, stand_in->name);
    param->member = reflector->loose_count++;
    param->info.layout = layout_of(&reflector->std430, type);
    Inst *member = type_child(type_child(param->inst->type, 0), param->member);
    if (layout_of(&reflector->decorated, member)->size != param->info.layout->size)
        arena_fail(reflector->module->arena, SHOAL_ERROR_COMPILE,
                   "the SPIR-V's loose uniforms do not match their block; compile it again");
    set_access(param, access_to_member(reflector, param->inst, param->member));
    if (stand_in->count > 1) {
        uint8_t *bytes = arena_alloc(reflector->arena, param->info.layout->size, 1);
        write_constant(reflector->module, operand(stand_in, 1), param->info.layout, bytes);
        param->default_value = bytes;
        param->info.optional = true;
    }
}

static Param *add_attribute(Reflector *reflector, Inst *variable, Inst *type, const char *name) {
    Param *param = add_param(reflector, SHOAL_PARAM_ATTRIBUTE, variable, name);
    param->info.layout = layout_array(reflector->arena, layout_of(&reflector->tight, type), 0,
                                      layout_stride_of(&reflector->tight, type));
    param->info.optional = pointer_storage(variable) == SpvStorageClassOutput;
    param->info.read &= !param->info.optional; // an output starts afresh in each thread
    return param;
}

bool is_builtin(const Inst *variable) {
    return find_decoration(variable, NO_MEMBER, SpvDecorationBuiltIn) ||
           find_decoration(type_child(variable->type, 0), 0, SpvDecorationBuiltIn);
}

static bool is_position(const Inst *inst, uint32_t member) {
    const Decoration *builtin = find_decoration(inst, member, SpvDecorationBuiltIn);
    return builtin && builtin->value == SpvBuiltInPosition;
}

// gl_Position is the last parameter of a kernel that writes it.
static void add_position(Reflector *reflector, Inst *variable, Inst *type) {
    uint32_t member = NO_MEMBER;
    for (uint32_t i = 0; type->op == SpvOpTypeStruct && i < type->count; i++)
        member = is_position(type, i) ? i : member;
    uint8_t access = member != NO_MEMBER ? access_to_member(reflector, variable, member)
                     : is_position(variable, NO_MEMBER) ? access_to(&reflector->accesses, variable)
                                                        : 0;
    if (access & ACCESS_WRITTEN) {
        Inst *position = member == NO_MEMBER ? type : operand(type, member);
        add_attribute(reflector, variable, position, "gl_Position")->member = member;
    }
}

static void add_variable(Reflector *reflector, Inst *variable) {
    Inst *type = type_child(variable->type, 0);
    bool used = access_to(&reflector->accesses, variable);
    bool only_entry = reflector->module->entries.count == 1;
    switch (pointer_storage(variable)) {
    case SpvStorageClassStorageBuffer:
        add_block(reflector, SHOAL_PARAM_STORAGE, variable, type);
        break;
    case SpvStorageClassUniform:
        add_block(reflector, SHOAL_PARAM_UNIFORM, variable, type);
        break;
    case SpvStorageClassPushConstant:
        if (variable != reflector->loose_block)
            add_block(reflector, SHOAL_PARAM_VALUE, variable, type);
        break;
    case SpvStorageClassUniformConstant:
        add_opaque(reflector, variable, type);
        break;
    case SpvStorageClassPrivate:
        if (reflector->loose_block && find_semantic(variable, SEMANTIC_UNIFORM))
            add_loose_uniform(reflector, variable, type);
        break;
    case SpvStorageClassInput:
    case SpvStorageClassOutput:
        if (reflector->entry->model == SpvExecutionModelVertex && (used || only_entry) &&
            !is_builtin(variable)) {
            Param *param = add_attribute(reflector, variable, type, variable->name);
            if (find_decoration(type, NO_MEMBER, SpvDecorationBlock))
                add_name(reflector, param, type->name);
        }
        break;
    case SpvStorageClassWorkgroup:
        if (used)
            reflector->workgroup_memory +=
                MIN(layout_stride_of(&reflector->std430, type), 1ull << 48);
        break;
    default:
        break;
    }
}

// Several constants may share an id, and then they are one parameter.
static void add_constant(Reflector *reflector, Inst *constant, int32_t id) {
    Param *param = NULL;
    for (uint32_t i = 0; i < reflector->count; i++)
        if (reflector->params[i].info.kind == SHOAL_PARAM_CONSTANT &&
            reflector->params[i].info.binding == id)
            param = &reflector->params[i];
    if (!param) {
        param = add_param(reflector, SHOAL_PARAM_CONSTANT, constant, NULL);
        param->info.binding = id;
        param->info.layout = layout_of(&reflector->std430, constant->type);
        param->info.optional = !find_semantic(constant, SEMANTIC_NO_DEFAULT);
    }
    add_name(reflector, param, constant->name);
    param->info.read = param->info.used |= access_to(&reflector->accesses, constant) != 0;
}

// A constant that sets the workgroup size answers to local_size_x, _y or _z.
static void name_local_size(Reflector *reflector, Param *param) {
    static const char *const names[] = {"local_size_x", "local_size_y", "local_size_z"};
    for (uint32_t axis = 0; axis < 3 && param->info.kind == SHOAL_PARAM_CONSTANT; axis++) {
        const Inst *size = reflector->entry->local_size[axis];
        if (size && decorated_number(size, SpvDecorationSpecId, -1) == param->info.binding)
            add_name(reflector, param, names[axis]);
    }
}

static Inst *find_loose_block(const Module *module) {
    Inst *found = NULL;
    uint32_t stand_ins = 0;
    EACH_CHILD (global, module->globals) {
        if (global->op != SpvOpVariable)
            continue;
        const Inst *type = type_child(global->type, 0);
        SpvStorageClass storage = pointer_storage(global);
        stand_ins += storage == SpvStorageClassPrivate && find_semantic(global, SEMANTIC_UNIFORM);
        if (storage == SpvStorageClassPushConstant && type->name &&
            !strcmp(type->name, LOOSE_UNIFORMS))
            found = global;
    }
    return found && type_child(found->type, 0)->count == stand_ins ? found : NULL;
}

static void find_params(Reflector *reflector) {
    Module *module = reflector->module;
    reflector->loose_block = find_loose_block(module);
    EACH_CHILD (global, module->globals) {
        int32_t id = decorated_number(global, SpvDecorationSpecId, -1);
        if (global->op == SpvOpVariable)
            add_variable(reflector, global);
        else if (id >= 0)
            add_constant(reflector, global, id);
    }
    EACH_CHILD (global, module->globals)
        if (global->op == SpvOpVariable && pointer_storage(global) == SpvStorageClassOutput)
            add_position(reflector, global, type_child(global->type, 0));
    for (uint32_t i = 0; i < reflector->count; i++) {
        name_local_size(reflector, &reflector->params[i]);
        name_by_place(reflector, &reflector->params[i]);
    }
}

// A name that would mean two things is kept only as a parameter's own.
static void drop_clashing_aliases(const Reflector *reflector, uint32_t index, shoal_param *info) {
    const char *const *aliases = reflector->params[index].info.aliases;
    uint32_t kept = 0;
    info->aliases[0] = info->aliases[1] = NULL;
    for (uint32_t a = 0; a < 2 && aliases[a]; a++) {
        uint32_t meanings = 0;
        for (uint32_t i = 0; i < reflector->count; i++) {
            const shoal_param *other = &reflector->params[i].info;
            meanings += !strcmp(other->name, aliases[a]);
            for (uint32_t b = 0; b < 2 && other->aliases[b]; b++)
                meanings += !strcmp(other->aliases[b], aliases[a]);
        }
        if (meanings == 1)
            info->aliases[kept++] = aliases[a];
    }
}

static uint64_t rank(const shoal_param *info) {
    return info->group < 0 ? UINT64_MAX : (uint64_t)info->group << 32 | (uint32_t)info->binding;
}

static void list_params(const Reflector *reflector, Signature *signature) {
    uint32_t count = reflector->count;
    const shoal_param **infos = NEW_ARRAY(reflector->arena, const shoal_param *, count);
    Param *params = NEW_ARRAY(reflector->arena, Param, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = i;
        for (; at && rank(&params[at - 1].info) > rank(&reflector->params[i].info); at--)
            params[at] = params[at - 1];
        params[at] = reflector->params[i];
        drop_clashing_aliases(reflector, i, &params[at].info);
        infos[i] = &params[i].info;
    }
    signature->params = params;
    signature->info.params = infos;
    signature->info.param_count = count;
}

// OpenGL numbers atomic counters apart from buffers, and the front end names their block.
static bool may_be_view(const Param *param) {
    const shoal_param *info = &param->info;
    if ((info->kind != SHOAL_PARAM_STORAGE && info->kind != SHOAL_PARAM_UNIFORM) || info->group < 0)
        return false;
    const char *name = type_child(param->inst->type, 0)->name;
    char counters[32];
    snprintf(counters, sizeof counters, "counters%d", info->binding);
    return !name || strcmp(name, counters) != 0;
}

static bool are_views(const Param *a, const Param *b) {
    return rank(&a->info) == rank(&b->info) && a->info.kind == b->info.kind && may_be_view(a) &&
           may_be_view(b);
}

void link_views(Signature *signature) {
    uint32_t count = signature->info.param_count;
    for (uint32_t i = 0; i < count; i++) {
        Param *param = &signature->params[i];
        for (uint32_t step = count - 1; step; step--) {
            const Param *other = &signature->params[(i + step) % count];
            if (!are_views(param, other))
                continue;
            param->info.next_view = &other->info;
            param->any_view_written |= param->info.written || other->info.written;
            signature->has_views = true;
        }
    }
}

Signature *reflect(Arena *arena, Module *module, const EntryPoint *entry) {
    Reflector *reflector = NEW(module->arena, Reflector);
    reflector->arena = arena;
    reflector->module = module;
    reflector->entry = entry;
    reflector->accesses = find_accesses(module, entry);
    reflector->decorated = (Layouts){arena, module, PACKING_DECORATED};
    reflector->std430 = (Layouts){arena, module, PACKING_STD430};
    reflector->tight = (Layouts){arena, module, PACKING_TIGHT};
    find_params(reflector);

    Signature *signature = NEW(arena, Signature);
    shoal_kernel_info *info = &signature->info;
    list_params(reflector, signature);
    list_entries(arena, module, info);
    info->entry = arena_string(arena, entry->name);
    for (uint32_t axis = 0; axis < 3; axis++) {
        Inst *size = entry->local_size[axis];
        info->local_size[axis] = size ? (uint32_t)default_integer(module, size) : 1;
    }
    if (entry->model == SpvExecutionModelVertex)
        info->local_size[0] = VERTEX_LOCAL_SIZE;
    info->workgroup_memory = reflector->workgroup_memory;
    info->features = find_features(module, entry, &reflector->accesses);
    info->whole_workgroups = threads_cooperate(module, &reflector->accesses);
    return signature;
}
