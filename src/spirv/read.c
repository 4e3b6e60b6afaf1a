// SPIR-V words as a module.
#include "spirv/bfloat.h"
#include "spirv/builder.h"
#include "spirv/capabilities.h"
#include "spirv/cooperative.h"
#include "spirv/normalize.h"
#include "spirv/opcodes.h"
#include "spirv/prints.h"
#include "spirv/refusals.h"

#include <string.h>

// SPIR-V's universal limits, and one of our own on lists that are searched in turn.
enum { HEADER_WORDS = 5, MAX_BOUND = 0x3fffff, MAX_MEMBERS = 16383, MAX_NESTING = 255 };
enum { MAX_LISTED = 256 };

typedef struct MemberName {
    uint32_t member;
    const char *name;
} MemberName;

typedef struct Id {
    Inst *inst; // an OpNop until it is defined
    LIST(MemberName) member_names;
    uint32_t nesting;         // of a type
    const char *non_semantic; // the name of such an instruction set
} Id;

typedef struct Reader {
    Module *module;
    const uint32_t *words;
    size_t start, at, end; // of the instruction in hand
    Id **ids;
    uint32_t bound;
    Inst *function, *block, *workgroup_size;
    SourceLine line;
    bool has_bfloats;
} Reader;

static void require(const Reader *reader, bool sound) {
    if (!sound)
        arena_fail(reader->module->arena, SHOAL_ERROR_COMPILE,
                   "the SPIR-V is damaged at word %zu; compile it again", reader->start);
}

static bool more(const Reader *reader) {
    return reader->at < reader->end;
}

static uint32_t take(Reader *reader) {
    require(reader, more(reader));
    return reader->words[reader->at++];
}

static const char *take_string(Reader *reader) {
    size_t first = reader->at;
    while (take(reader) >> 24)
        continue;
    char *string = arena_alloc(reader->module->arena, reader->at - first, 4);
    for (size_t i = 0; i < (reader->at - first) * 4; i++)
        string[i] = (char)(reader->words[first + i / 4] >> i % 4 * 8);
    return string;
}

static Id *take_id(Reader *reader) {
    uint32_t number = take(reader);
    require(reader, number && number < reader->bound);
    if (!reader->ids[number]) {
        reader->ids[number] = NEW(reader->module->arena, Id);
        reader->ids[number]->inst = inst_new(reader->module, SpvOpNop, NULL);
    }
    return reader->ids[number];
}

static Id *take_result(Reader *reader, SpvOp op) {
    Id *id = take_id(reader);
    require(reader, id->inst->op == SpvOpNop);
    id->inst->op = op;
    return id;
}

// Gives an id to an instruction that the module shares among all its uses.
static void share(Reader *reader, Id *id, Inst *shared) {
    require(reader, !id->inst->uses);
    inst_remove(id->inst);
    id->inst = shared;
}

// Adds it as an operand. Only labels, functions and the values in a phi may come later.
static void take_reference(Reader *reader, Inst *inst, Id *result) {
    Id *id = take_id(reader);
    Inst *def = id->inst;
    const OpInfo *info = op_info(inst->op);
    bool is_label = inst->op == SpvOpLoopMerge || inst->op == SpvOpSelectionMerge ||
                    inst->op == SpvOpBranch || (inst->count && info->effect == EFFECT_TERMINATOR);
    bool may_follow =
        is_label || inst->op == SpvOpPhi || (inst->op == SpvOpFunctionCall && !inst->count);
    if (result && info->effect == EFFECT_TYPE) {
        bool is_length = (inst->op == SpvOpTypeArray || is_cooperative(inst)) && inst->count;
        require(reader, inst_effect(def) == (is_length ? EFFECT_CONSTANT : EFFECT_TYPE));
        result->nesting = MAX(result->nesting, id->nesting + 1);
        require(reader, result->nesting <= MAX_NESTING);
    } else if (info->effect == EFFECT_CONSTANT) {
        require(reader, inst_effect(def) == EFFECT_CONSTANT);
    } else if (inst->op == SpvOpExtInst && !inst->count) {
        require(reader, def == reader->module->glsl_std);
    } else if (inst->op == SpvOpFunction) {
        require(reader, def->op == SpvOpTypeFunction);
    } else if (inst->op == OP_COOPERATIVE_LENGTH) {
        require(reader, is_cooperative(def));
    } else if (!may_follow) {
        require(reader, def->type);
    }
    require(reader, def != inst || inst->op == SpvOpPhi);
    inst_add_operand(reader->module, inst, def);
}

static void take_literal(Reader *reader, Inst *inst) {
    inst_add_literal(reader->module, inst, take(reader));
}

static void take_memory_operands(Reader *reader, Inst *inst) {
    take_literal(reader, inst);
    uint32_t mask = literal(inst, inst->count - 1);
    if (mask & SpvMemoryAccessAlignedMask)
        take_literal(reader, inst);
    if (mask & SpvMemoryAccessMakePointerAvailableMask)
        take_reference(reader, inst, NULL);
    if (mask & SpvMemoryAccessMakePointerVisibleMask)
        take_reference(reader, inst, NULL);
    reader->at = reader->end; // SPIR-V 1.3 has no second set
}

static void take_operands(Reader *reader, Inst *inst, Id *result, const char *format) {
    bool optional = false;
    while (*format) {
        optional |= *format == '/';
        format += *format == '/';
        if (optional && !more(reader))
            break;
        if (*format == 'm') {
            take_memory_operands(reader, inst);
        } else if (*format == 's') {
            for (uint32_t bits = 0; bits < type_bits(operand(inst, 0)->type); bits += 32)
                take_literal(reader, inst);
            take_reference(reader, inst, result);
        } else if (*format == 'i') {
            take_reference(reader, inst, result);
        } else {
            take_literal(reader, inst);
        }
        format += !optional || format[1];
    }
}

static bool is_scalar_type(const Inst *type) {
    return op_has(type->op, TRAIT_SCALAR_TYPE);
}

static Inst **operand_list(Module *module, const Inst *inst) {
    Inst **list = NEW_ARRAY(module->arena, Inst *, inst->count);
    for (uint32_t i = 0; i < inst->count; i++)
        list[i] = operand(inst, i);
    return list;
}

static Inst *shared_type(Reader *reader, Inst *type) {
    Module *module = reader->module;
    Inst *first = type->count ? operand(type, 0) : NULL;
    uint32_t word = type->count ? literal(type, type->count - 1) : 0;
    const Decoration *stride = find_decoration(type, NO_MEMBER, SpvDecorationArrayStride);
    if (is_cooperative(type))
        return type_cooperative_of(module, operand_list(module, type));
    switch (type->op) {
    case SpvOpTypeVoid:
        return type_void(module);
    case SpvOpTypeBool:
        return type_bool(module);
    case SpvOpTypeInt:
        word = literal(type, 0);
        require(reader, word == 8 || word == 16 || word == 32 || word == 64);
        return type_int(module, word, literal(type, 1));
    case SpvOpTypeFloat:
        if (type->count > 1) { // its encoding, where 0 is bfloat16
            require(reader, reader->has_bfloats && literal(type, 0) == 16 && word == 0);
            return type_int(module, 16, false);
        }
        require(reader, word == 16 || word == 32 || word == 64);
        return type_float(module, word);
    case SpvOpTypeVector:
        require(reader, word >= 2 && word <= 4 && is_scalar_type(first));
        return type_vector(module, first, word);
    case SpvOpTypeMatrix:
        require(reader, word >= 2 && word <= 4 && first->op == SpvOpTypeVector);
        return type_matrix(module, first, word);
    case SpvOpTypeImage:
        return type_image(module, first, (SpvDim)literal(type, 1), literal(type, 2) == 1,
                          literal(type, 3), literal(type, 4), literal(type, 5) == 2,
                          (SpvImageFormat)literal(type, 6));
    case SpvOpTypeSampler:
        return type_sampler(module);
    case SpvOpTypeSampledImage:
        return type_sampled_image(module, first);
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        return type_array(module, first, type->count > 1 ? operand(type, 1) : NULL,
                          stride ? stride->value : 0);
    case SpvOpTypePointer:
        return type_pointer(module, (SpvStorageClass)literal(type, 0), operand(type, 1));
    default:
        return type_function(module, first, operand_list(module, type) + 1, type->count - 1);
    }
}

static void finish_struct(Reader *reader, Id *id) {
    Inst *type = id->inst;
    require(reader, type->count <= MAX_MEMBERS);
    if (id->member_names.count)
        type->member_names = NEW_ARRAY(reader->module->arena, const char *, type->count);
    for (uint32_t i = 0; i < id->member_names.count; i++) {
        MemberName name = id->member_names.items[i];
        require(reader, name.member < type->count);
        type->member_names[name.member] = name.name;
    }
    inst_move(type, reader->module->globals, NULL);
}

// NULL for a specialization constant with an identity of its own.
static Inst *shared_constant(Reader *reader, Inst *inst) {
    Module *module = reader->module;
    Inst *type = inst->type;
    uint64_t bits = 0;
    switch (inst->op) {
    case SpvOpConstant:
    case SpvOpSpecConstant:
        require(reader, (type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat) &&
                            inst->count == (literal(type, 0) > 32 ? 2U : 1U));
        return constant_value(inst, &bits) ? constant_bits(module, type, bits) : NULL;
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
        require(reader, type->op == SpvOpTypeBool);
        return constant_value(inst, &bits) ? constant_bits(module, type, bits) : NULL;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
        require(reader, type->op == SpvOpTypeArray ||
                            inst->count == (is_cooperative(type) ? 1 : type_child_count(type)));
        return constant_composite(module, type, operand_list(module, inst), inst->count);
    case SpvOpSpecConstantOp:
        return NULL;
    default:
        return constant_null(module, type);
    }
}

static void finish_constant(Reader *reader, Id *id) {
    const Decoration *builtin = find_decoration(id->inst, NO_MEMBER, SpvDecorationBuiltIn);
    Inst *shared = shared_constant(reader, id->inst);
    if (shared) {
        // A phi may name an OpUndef that comes later.
        inst_replace_uses(id->inst, shared);
        share(reader, id, shared);
    } else {
        inst_move(id->inst, reader->module->globals, NULL);
    }
    if (builtin && builtin->value == SpvBuiltInWorkgroupSize) {
        require(reader, id->inst->type->op == SpvOpTypeVector && id->inst->count == 3 &&
                            operand(id->inst, 0));
        reader->workgroup_size = id->inst;
    }
}

static void place(Reader *reader, Inst *inst) {
    Module *module = reader->module;
    Inst *parent = reader->block;
    if (inst->op == SpvOpFunction) {
        require(reader, !reader->function);
        parent = module->functions;
        reader->function = inst;
    } else if (inst->op == SpvOpLabel || inst->op == SpvOpFunctionParameter) {
        require(reader, !reader->block);
        parent = reader->function;
        reader->block = inst->op == SpvOpLabel ? inst : NULL;
    } else if (inst->op == SpvOpVariable) {
        require(reader, inst->type && inst->type->op == SpvOpTypePointer);
        parent = reader->function ? parent : module->globals;
    } else if (inst->op == SpvOpSelect) {
        require(reader,
                operand(inst, 1)->type == inst->type && operand(inst, 2)->type == inst->type);
    } else if (inst_effect(inst) == EFFECT_TERMINATOR) {
        reader->block = NULL;
        reader->line = (SourceLine){0};
    }
    require(reader, parent);
    inst_move(inst, parent, NULL);
}

static const OpInfo *known_op(Reader *reader, SpvOp op) {
    const OpInfo *info = op_info(op);
    if (!info)
        refuse_instruction(reader->module, op);
    return info;
}

static void read_instruction(Reader *reader, SpvOp op) {
    const OpInfo *info = known_op(reader, op);
    Inst *type = info->has_type ? take_id(reader)->inst : NULL;
    require(reader, !type || inst_effect(type) == EFFECT_TYPE);
    Id *result = info->has_result ? take_result(reader, op) : NULL;
    Inst *inst = result ? result->inst : inst_new(reader->module, op, NULL);
    inst->type = type;
    inst->line = reader->line;
    take_operands(reader, inst, result, info->operands);
    if (op == SpvOpSpecConstantOp) {
        const OpInfo *inner = known_op(reader, (SpvOp)(literal(inst, 0) & SpvOpCodeMask));
        require(reader, inner->effect == EFFECT_NONE && literal(inst, 0) <= SpvOpCodeMask);
        take_operands(reader, inst, result, inner->operands);
    }
    require(reader, !more(reader));
    if (!result || info->effect > EFFECT_CONSTANT)
        place(reader, inst);
    else if (info->effect == EFFECT_CONSTANT)
        finish_constant(reader, result);
    else if (op == SpvOpTypeStruct)
        finish_struct(reader, result);
    else
        share(reader, result, shared_type(reader, inst));
}

// Annotations come before what they describe, so none lands on a shared instruction.
static Id *take_annotated(Reader *reader) {
    Id *id = take_id(reader);
    require(reader, id->inst->op == SpvOpNop || id->inst->op == SpvOpString ||
                        id->inst->op == SpvOpDecorationGroup);
    return id;
}

static bool is_mere_hint(uint32_t kind) {
    return kind == SpvDecorationNoSignedWrap || kind == SpvDecorationNoUnsignedWrap ||
           kind == SpvDecorationRelaxedPrecision || kind == SpvDecorationUniform ||
           kind == SpvDecorationUserTypeGOOGLE || kind == SpvDecorationNonUniform;
}

static void attach(Reader *reader, Inst *inst, Decoration decoration) {
    decoration.next = inst->decorations;
    inst->decorations = arena_copy(reader->module->arena, &decoration, sizeof decoration);
}

static void read_decoration(Reader *reader, bool of_member, bool has_text) {
    Inst *inst = take_annotated(reader)->inst;
    Decoration decoration = {.member = of_member ? take(reader) : NO_MEMBER};
    uint32_t kind = take(reader);
    require(reader, kind <= UINT16_MAX);
    decoration.kind = (SpvDecoration)kind;
    if (has_text)
        decoration.text = take_string(reader);
    else if (more(reader))
        decoration.value = take(reader);
    if (!is_mere_hint(kind))
        attach(reader, inst, decoration);
}

static void read_group_decoration(Reader *reader, bool of_members) {
    const Inst *group = take_id(reader)->inst;
    while (more(reader)) {
        Inst *inst = take_annotated(reader)->inst;
        uint32_t member = of_members ? take(reader) : NO_MEMBER;
        uint32_t count = 0;
        for (const Decoration *each = group->decorations; each; each = each->next) {
            require(reader, ++count <= MAX_LISTED);
            attach(reader, inst, (Decoration){NULL, each->kind, member, each->value, each->text});
        }
    }
}

static void read_capability(Reader *reader) {
    uint32_t capability = take(reader);
    require(reader, capability <= UINT16_MAX && reader->module->capabilities.count < MAX_LISTED);
    if (is_bfloat_capability(capability))
        reader->has_bfloats = true;
    else if (!capability_is_implied((SpvCapability)capability))
        module_add_capability(reader->module, (SpvCapability)capability);
}

static void read_extension(Reader *reader) {
    static const char *const needless[] = {BFLOAT_EXTENSION,
                                           "SPV_KHR_storage_buffer_storage_class",
                                           "SPV_KHR_16bit_storage",
                                           "SPV_KHR_non_semantic_info",
                                           "SPV_KHR_no_integer_wrap_decoration",
                                           "SPV_GOOGLE_hlsl_functionality1",
                                           "SPV_GOOGLE_decorate_string",
                                           "SPV_GOOGLE_user_type"};
    const char *name = take_string(reader);
    require(reader, reader->module->extensions.count < MAX_LISTED);
    for (size_t i = 0; i < COUNT_OF(needless); i++)
        if (!strcmp(name, needless[i]))
            return;
    if (!extension_is_implied(name))
        module_add_extension(reader->module, name);
}

static void read_import(Reader *reader) {
    Id *id = take_result(reader, SpvOpExtInstImport);
    const char *name = take_string(reader);
    if (!strcmp(name, "GLSL.std.450"))
        share(reader, id, reader->module->glsl_std);
    else if (!strncmp(name, "NonSemantic.", strlen("NonSemantic.")) || strstr(name, "DebugInfo"))
        id->non_semantic = name;
    else
        refuse_feature(reader->module->arena,
                       arena_format(reader->module->arena, "%s instruction set %s",
                                    is_for_one_vendor(name) ? "one vendor's" : "the", name));
}

static void read_debugging(Reader *reader, SpvOp op, bool has_format) {
    Inst *inst = inst_new(reader->module, op, NULL);
    inst->line = reader->line;
    if (has_format) {
        const Inst *format = take_id(reader)->inst;
        require(reader, format->op == SpvOpString);
        inst->name = format->name;
    }
    take_operands(reader, inst, NULL, op_info(op)->operands);
    if (op == OP_ASSERT)
        require(reader, operand(inst, 0)->type->op == SpvOpTypeBool);
    else if (op == OP_PRINT)
        describe_print(reader->module->arena, inst); // for its errors
    place(reader, inst);
}

// Of the sets that mean nothing to a driver, only prints and Shoal's own instructions are kept.
static void read_extended(Reader *reader) {
    size_t at = reader->at;
    reader->at = MIN(at + 2, reader->end);
    const char *set = take_id(reader)->non_semantic;
    uint32_t number = take(reader);
    if (!set) {
        reader->at = at;
        read_instruction(reader, SpvOpExtInst);
    } else if (!strcmp(set, PRINTF_SET) && number == PRINTF_INSTRUCTION) {
        read_debugging(reader, OP_PRINT, true);
    } else if (!strcmp(set, OWN_SET)) {
        SpvOp op = (SpvOp)(OP_PRINT + number - 1);
        require(reader, is_in_own_set(op));
        read_debugging(reader, op, false);
    }
}

static void read_memory_model(Reader *reader) {
    if (take(reader) != SpvAddressingModelLogical)
        refuse_feature(reader->module->arena, "physical addressing");
    if (take(reader) == SpvMemoryModelVulkan) {
        reader->module->memory_model = SpvMemoryModelVulkan;
        module_add_extension(reader->module, "SPV_KHR_vulkan_memory_model");
    }
}

static void read_entry(Reader *reader) {
    uint32_t model = take(reader);
    require(reader, model <= UINT16_MAX && reader->module->entries.count < UINT16_MAX);
    Inst *function = take_id(reader)->inst;
    module_add_entry(reader->module, (SpvExecutionModel)model, take_string(reader), function);
}

// Its ids stay numbers until they are defined.
static void read_mode(Reader *reader, SpvOp op) {
    Inst *mode = inst_new(reader->module, op, NULL);
    inst_add_operand(reader->module, mode, take_id(reader)->inst);
    do
        take_literal(reader, mode);
    while (more(reader));
}

static void read_line(Reader *reader) {
    const Inst *file = take_id(reader)->inst;
    require(reader, file->op == SpvOpString);
    reader->line.file = file->name;
    reader->line.line = take(reader);
    reader->line.column = take(reader);
}

static void read_name(Reader *reader, bool of_member) {
    Id *id = take_id(reader);
    MemberName name = {.member = of_member ? take(reader) : 0};
    name.name = take_string(reader);
    if (of_member)
        PUSH(reader->module->arena, id->member_names, name);
    else if (id->inst->op == SpvOpNop)
        id->inst->name = name.name;
}

static void read_any(Reader *reader, SpvOp op) {
    switch (op == OP_EXT_INST_WITH_FORWARD_REFS ? SpvOpExtInst : op) {
    case SpvOpNop:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpModuleProcessed:
    case SpvOpDecorateId:
    case SpvOpAssumeTrueKHR:
        break;
    case SpvOpExpectKHR: // a copy of its first operand, with a hint in its last
        reader->end--;
        read_instruction(reader, SpvOpCopyObject);
        reader->end++;
        break;
    case SpvOpCapability:
        read_capability(reader);
        break;
    case SpvOpExtension:
        read_extension(reader);
        break;
    case SpvOpExtInstImport:
        read_import(reader);
        break;
    case SpvOpMemoryModel:
        read_memory_model(reader);
        break;
    case SpvOpEntryPoint:
        read_entry(reader);
        break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        read_mode(reader, op);
        break;
    case SpvOpString: {
        Inst *string = take_result(reader, op)->inst;
        string->name = take_string(reader);
        break;
    }
    case SpvOpName:
    case SpvOpMemberName:
        read_name(reader, op == SpvOpMemberName);
        break;
    case SpvOpDecorate:
    case SpvOpMemberDecorate:
        read_decoration(reader, op == SpvOpMemberDecorate, false);
        break;
    case SpvOpDecorateString:
    case SpvOpMemberDecorateString:
        read_decoration(reader, op == SpvOpMemberDecorateString, true);
        break;
    case SpvOpDecorationGroup:
        take_result(reader, op);
        break;
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate:
        read_group_decoration(reader, op == SpvOpGroupMemberDecorate);
        break;
    case SpvOpLine:
        read_line(reader);
        break;
    case SpvOpNoLine:
        reader->line = (SourceLine){0};
        break;
    case SpvOpFunctionEnd:
        require(reader, reader->function && reader->function->last && !reader->block &&
                            reader->function->last->op == SpvOpLabel);
        reader->function = NULL;
        break;
    case SpvOpExtInst:
        read_extended(reader);
        break;
    default:
        read_instruction(reader, op);
    }
}

static void apply_mode(Reader *reader, EntryPoint *entry, Inst *mode) {
    uint32_t kind = literal(mode, 1);
    if (kind != SpvExecutionModeLocalSize && kind != SpvExecutionModeLocalSizeId) {
        if (mode->op == SpvOpExecutionMode)
            PUSH(reader->module->arena, entry->modes, mode);
        return;
    }
    require(reader, mode->count == 5);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t word = literal(mode, 2 + axis);
        if (kind == SpvExecutionModeLocalSize) {
            entry->local_size[axis] = constant_u32(reader->module, word);
        } else {
            require(reader, word < reader->bound && reader->ids[word]);
            entry->local_size[axis] = reader->ids[word]->inst;
        }
    }
}

static void finish_entry(Reader *reader, EntryPoint *entry) {
    require(reader, entry->function->op == SpvOpFunction);
    EACH_USE (use, entry->function)
        if (use->user->op == SpvOpExecutionMode || use->user->op == SpvOpExecutionModeId)
            apply_mode(reader, entry, use->user);
    for (int axis = 0; axis < 3; axis++) {
        if (reader->workgroup_size && entry->model == SpvExecutionModelGLCompute)
            entry->local_size[axis] = operand(reader->workgroup_size, axis);
        const Inst *size = entry->local_size[axis];
        require(reader, inst_effect(size) == EFFECT_CONSTANT && size->type->op == SpvOpTypeInt);
    }
}

static uint32_t swap_bytes(uint32_t word) {
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

uint32_t *spirv_host_words(Arena *arena, Bytes bytes) {
    size_t count = bytes.size / 4;
    uint32_t *words = arena_copy(arena, bytes.data, bytes.size);
    if (count && words[0] == swap_bytes(SpvMagicNumber))
        for (size_t i = 0; i < count; i++)
            words[i] = swap_bytes(words[i]);
    return words;
}

Module *module_read(Arena *arena, Bytes bytes) {
    size_t count = bytes.size / 4;
    uint32_t *words = spirv_host_words(arena, bytes);
    if (count < HEADER_WORDS || bytes.size % 4 || words[0] != SpvMagicNumber)
        arena_fail(arena, SHOAL_ERROR_COMPILE,
                   "this is not SPIR-V, or it is cut short; give the whole of a .spv file");

    refuse_declared(arena, read_declared(arena, words, count));
    Reader reader = {module_new(arena), words, .bound = words[3]};
    require(&reader, reader.bound <= MAX_BOUND);
    reader.ids = NEW_ARRAY(arena, Id *, reader.bound);
    for (reader.start = HEADER_WORDS; reader.start < count; reader.start = reader.end) {
        reader.at = reader.start + 1;
        reader.end = reader.start + (words[reader.start] >> 16);
        require(&reader, reader.end >= reader.at && reader.end <= count);
        read_any(&reader, (SpvOp)(words[reader.start] & SpvOpCodeMask));
    }
    require(&reader, !reader.function);
    for (uint32_t i = 0; i < reader.bound; i++)
        require(&reader, !reader.ids[i] || !reader.ids[i]->inst->uses ||
                             reader.ids[i]->inst->parent ||
                             reader.ids[i]->inst == reader.module->glsl_std);
    for (uint32_t i = 0; i < reader.module->entries.count; i++)
        finish_entry(&reader, reader.module->entries.items[i]);
    normalize_module(reader.module);
    if (reader.has_bfloats)
        normalize_bfloats(reader.module);
    return reader.module;
}
