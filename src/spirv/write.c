// A module as SPIR-V words.
#include "base/text.h"
#include "spirv/capabilities.h"
#include "spirv/opcodes.h"
#include "spirv/prints.h"

#include <string.h>

enum { SPIRV_1_3 = 0x10300, MAX_WORDS = 0xffff };

// In the order that SPIR-V lays down.
typedef enum Section {
    SECTION_HEAD,
    SECTION_IMPORTS,
    SECTION_MODEL,
    SECTION_ENTRIES,
    SECTION_MODES,
    SECTION_STRINGS,
    SECTION_NAMES,
    SECTION_DECORATIONS,
    SECTION_CODE,
    SECTION_COUNT
} Section;

typedef struct Writer {
    Module *module;
    LIST(uint32_t) sections[SECTION_COUNT];
    Section section; // of the instruction being written
    uint32_t start;
    uint32_t *ids, bound; // numbered afresh, so that equal modules give equal words
    Map strings, sets;
    SourceLine line;
} Writer;

static void put(Writer *writer, uint32_t word) {
    PUSH(writer->module->arena, writer->sections[writer->section], word);
}

static void put_id(Writer *writer, const Inst *inst) {
    if (!writer->ids[inst->id])
        writer->ids[inst->id] = writer->bound++;
    put(writer, writer->ids[inst->id]);
}

static void put_string(Writer *writer, const char *string) {
    size_t size = strlen(string);
    for (size_t at = 0; at <= size; at += 4) {
        uint32_t word = 0;
        for (size_t i = 0; i < 4 && at + i < size; i++)
            word |= (uint32_t)(uint8_t)string[at + i] << 8 * i;
        put(writer, word);
    }
}

static void put_operands(Writer *writer, const Inst *inst) {
    for (uint32_t i = 0; i < inst->count; i++) {
        if (operand(inst, i))
            put_id(writer, operand(inst, i));
        else
            put(writer, literal(inst, i));
    }
}

static void begin(Writer *writer, Section section, SpvOp op) {
    writer->section = section;
    writer->start = writer->sections[section].count;
    put(writer, op);
}

static void end(Writer *writer) {
    uint32_t count = writer->sections[writer->section].count - writer->start;
    if (count > MAX_WORDS)
        arena_fail(writer->module->arena, SHOAL_ERROR_LIMIT,
                   "a constant, name or list in the kernel is past SPIR-V's limit of 65,535 words; "
                   "shorten it, or pass the data in a buffer");
    writer->sections[writer->section].items[writer->start] |= count << 16;
}

static bool takes_value(SpvDecoration kind) {
    switch (kind) {
    case SpvDecorationSpecId:
    case SpvDecorationArrayStride:
    case SpvDecorationMatrixStride:
    case SpvDecorationBuiltIn:
    case SpvDecorationInputAttachmentIndex:
    case SpvDecorationAlignment:
    case SpvDecorationStream:
    case SpvDecorationLocation:
    case SpvDecorationComponent:
    case SpvDecorationIndex:
    case SpvDecorationBinding:
    case SpvDecorationDescriptorSet:
    case SpvDecorationOffset:
    case SpvDecorationXfbBuffer:
    case SpvDecorationXfbStride:
    case SpvDecorationFuncParamAttr:
    case SpvDecorationFPRoundingMode:
    case SpvDecorationFPFastMathMode:
        return true;
    default:
        return false;
    }
}

static void write_decoration(Writer *writer, const Inst *inst, const Decoration *decoration) {
    bool member = decoration->member != NO_MEMBER;
    if (decoration->text) {
        module_add_extension(writer->module, "SPV_GOOGLE_hlsl_functionality1");
        begin(writer, SECTION_DECORATIONS,
              member ? SpvOpMemberDecorateString : SpvOpDecorateString);
    } else {
        begin(writer, SECTION_DECORATIONS, member ? SpvOpMemberDecorate : SpvOpDecorate);
    }
    put_id(writer, inst);
    if (member)
        put(writer, decoration->member);
    put(writer, decoration->kind);
    if (decoration->text)
        put_string(writer, decoration->text);
    else if (takes_value(decoration->kind))
        put(writer, decoration->value);
    end(writer);
}

static void write_name(Writer *writer, const Inst *inst, uint32_t member, const char *name) {
    if (!name)
        return;
    begin(writer, SECTION_NAMES, member == NO_MEMBER ? SpvOpName : SpvOpMemberName);
    put_id(writer, inst);
    if (member != NO_MEMBER)
        put(writer, member);
    put_string(writer, name);
    end(writer);
}

static void write_annotations(Writer *writer, const Inst *inst) {
    // To the validator, naming a narrow value is computing on it.
    bool narrow = inst->type && inst->op != SpvOpFunction && inst->op != SpvOpSpecConstant &&
                  (type_bits(inst->type) == 8 || type_bits(inst->type) == 16);
    write_name(writer, inst, NO_MEMBER, narrow ? NULL : inst->name);
    for (uint32_t i = 0; inst->member_names && i < inst->count; i++)
        write_name(writer, inst, i, inst->member_names[i]);
    // Oldest first, so that reading gives the same order again.
    LIST(const Decoration *) all = {0};
    for (const Decoration *each = inst->decorations; each; each = each->next)
        PUSH(writer->module->arena, all, each);
    while (all.count)
        write_decoration(writer, inst, all.items[--all.count]);
}

// The id of an OpString or OpExtInstImport, which is written when it is first needed.
static uint32_t string_id(Writer *writer, SpvOp op, const char *string) {
    void **slot =
        map_slot(writer->module->arena, op == SpvOpString ? &writer->strings : &writer->sets,
                 string, strlen(string));
    if (!*slot) {
        *slot = arena_copy(writer->module->arena, &writer->bound, sizeof writer->bound);
        begin(writer, op == SpvOpString ? SECTION_STRINGS : SECTION_IMPORTS, op);
        put(writer, writer->bound++);
        put_string(writer, string);
        end(writer);
    }
    return *(uint32_t *)*slot;
}

static void write_line(Writer *writer, SourceLine line) {
    SourceLine last = writer->line;
    if (line.file == last.file &&
        (!line.file || (line.line == last.line && line.column == last.column)))
        return;
    writer->line = line;
    uint32_t file = line.file ? string_id(writer, SpvOpString, line.file) : 0;
    begin(writer, SECTION_CODE, file ? SpvOpLine : SpvOpNoLine);
    if (file) {
        put(writer, file);
        put(writer, line.line);
        put(writer, line.column);
    }
    end(writer);
}

// Nothing may come between a merge and its branch, and some drivers trip on a line among phis.
static bool takes_line(const Inst *inst) {
    SpvOp previous = inst->previous ? inst->previous->op : SpvOpNop;
    Effect effect = inst_effect(inst);
    return previous != SpvOpLoopMerge && previous != SpvOpSelectionMerge && inst->op != SpvOpPhi &&
           inst->op != SpvOpLabel && inst->op != SpvOpFunctionParameter && effect != EFFECT_TYPE &&
           (effect != EFFECT_CONSTANT || inst->decorations);
}

static void write_debugging(Writer *writer, const Inst *inst) {
    uint32_t format = inst->name ? string_id(writer, SpvOpString, inst->name) : 0;
    uint32_t set = string_id(writer, SpvOpExtInstImport, format ? PRINTF_SET : OWN_SET);
    module_add_extension(writer->module, "SPV_KHR_non_semantic_info");
    begin(writer, SECTION_CODE, SpvOpExtInst);
    put_id(writer, type_void(writer->module)); // an entry point returns it, so it is written
    put(writer, writer->bound++);
    put(writer, set);
    put(writer, format ? PRINTF_INSTRUCTION : inst->op - OP_PRINT + 1);
    if (format)
        put(writer, format);
    put_operands(writer, inst);
    end(writer);
}

static void write_inst(Writer *writer, const Inst *inst) {
    const OpInfo *info = op_info(inst->op);
    if (!info)
        arena_fail(writer->module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "Shoal cannot write the SPIR-V instruction with opcode %u", inst->op);
    if (takes_line(inst))
        write_line(writer, inst->line);
    if (is_in_own_set(inst->op)) {
        write_debugging(writer, inst);
        return;
    }
    begin(writer, SECTION_CODE, inst->op);
    if (info->has_type)
        put_id(writer, inst->type);
    if (info->has_result)
        put_id(writer, inst);
    put_operands(writer, inst);
    end(writer);
    if (info->has_result)
        write_annotations(writer, inst);
    if (info->effect == EFFECT_TERMINATOR)
        writer->line = (SourceLine){0};
    EACH_CHILD (child, inst)
        write_inst(writer, child);
    if (inst->op == SpvOpFunction) {
        begin(writer, SECTION_CODE, SpvOpFunctionEnd);
        end(writer);
    }
}

// SPIR-V 1.3 can specialize a workgroup's size only through a built-in constant that holds for the
// whole module. So an entry point among several names its constants by LocalSizeId.
static void write_local_size(Writer *writer, const EntryPoint *entry, Inst *builtin) {
    uint64_t sizes[3] = {1, 1, 1};
    bool fixed = true;
    for (int axis = 0; axis < 3; axis++)
        fixed &= constant_value(entry->local_size[axis], &sizes[axis]);
    bool by_id = !fixed && !builtin;
    begin(writer, SECTION_MODES, by_id ? SpvOpExecutionModeId : SpvOpExecutionMode);
    put_id(writer, entry->function);
    put(writer, by_id ? SpvExecutionModeLocalSizeId : SpvExecutionModeLocalSize);
    for (int axis = 0; axis < 3; axis++) {
        if (by_id)
            put_id(writer, entry->local_size[axis]);
        else
            put(writer, (uint32_t)sizes[axis]);
    }
    end(writer);
}

// That constant, outside the tree; or NULL.
static Inst *workgroup_size_builtin(Module *module, InstList *globals) {
    if (module->entries.count != 1)
        return NULL;
    Inst *const *sizes = module->entries.items[0]->local_size;
    bool fixed = true;
    for (int axis = 0; axis < 3; axis++) {
        fixed &= sizes[axis]->op == SpvOpConstant;
        if (sizes[axis]->type != sizes[0]->type)
            return NULL;
    }
    if (fixed)
        return NULL;
    Inst *type = type_vector(module, sizes[0]->type, 3);
    bool listed = false;
    for (uint32_t i = 0; i < globals->count; i++)
        listed |= globals->items[i] == type;
    if (!listed)
        PUSH(module->arena, *globals, type);
    Inst *builtin = inst_new(module, SpvOpSpecConstantComposite, type);
    for (int axis = 0; axis < 3; axis++)
        inst_add_operand(module, builtin, sizes[axis]);
    inst_remove(builtin);
    decorate(module, builtin, SpvDecorationBuiltIn, SpvBuiltInWorkgroupSize);
    PUSH(module->arena, *globals, builtin);
    return builtin;
}

static void write_entry(Writer *writer, const EntryPoint *entry, Inst *builtin) {
    InstList used = reachable_from(writer->module, entry->function);
    begin(writer, SECTION_ENTRIES, SpvOpEntryPoint);
    put(writer, entry->model);
    put_id(writer, entry->function);
    put_string(writer, entry->name);
    for (uint32_t i = 0; i < used.count; i++) {
        const Inst *inst = used.items[i];
        if (inst->op == SpvOpVariable &&
            (literal(inst, 0) == SpvStorageClassInput || literal(inst, 0) == SpvStorageClassOutput))
            put_id(writer, inst);
    }
    end(writer);
    if (entry->model == SpvExecutionModelGLCompute)
        write_local_size(writer, entry, builtin);
    for (uint32_t i = 0; i < entry->modes.count; i++) {
        begin(writer, SECTION_MODES, entry->modes.items[i]->op);
        put_operands(writer, entry->modes.items[i]);
        end(writer);
    }
}

static void write_head(Writer *writer) {
    Module *module = writer->module;
    for (uint32_t i = 0; i < module->capabilities.count; i++) {
        begin(writer, SECTION_HEAD, SpvOpCapability);
        put(writer, module->capabilities.items[i]);
        end(writer);
    }
    for (uint32_t i = 0; i < module->extensions.count; i++) {
        begin(writer, SECTION_HEAD, SpvOpExtension);
        put_string(writer, module->extensions.items[i]);
        end(writer);
    }
    begin(writer, SECTION_IMPORTS, SpvOpExtInstImport);
    put_id(writer, module->glsl_std);
    put_string(writer, "GLSL.std.450");
    end(writer);
    begin(writer, SECTION_MODEL, SpvOpMemoryModel);
    put(writer, SpvAddressingModelLogical);
    put(writer, module->memory_model);
    end(writer);
}

Bytes module_write(Module *module) {
    uint32_t capability_count = module->capabilities.count;
    uint32_t extension_count = module->extensions.count;
    InstList globals = live_globals(module);
    Inst *builtin = workgroup_size_builtin(module, &globals);
    InstList functions = {0};
    EACH_CHILD (function, module->functions)
        PUSH(module->arena, functions, function);
    add_implied_capabilities(module, globals, functions);

    Writer writer = {module, .ids = NEW_ARRAY(module->arena, uint32_t, module->bound), .bound = 1};
    // About what an instruction and its line take. Growing by doubling touches thrice the memory.
    writer.sections[SECTION_CODE].capacity = module->bound * 9;
    writer.sections[SECTION_CODE].items = NEW_ARRAY(module->arena, uint32_t, module->bound * 9);
    for (uint32_t i = 0; i < globals.count; i++)
        write_inst(&writer, globals.items[i]);
    EACH_CHILD (function, module->functions)
        write_inst(&writer, function);
    for (uint32_t i = 0; i < module->entries.count; i++)
        write_entry(&writer, module->entries.items[i], builtin);
    write_head(&writer);
    // What is implied now may not be after a pass.
    module->capabilities.count = capability_count;
    module->extensions.count = extension_count;

    Text words = text_new(module->arena);
    uint32_t header[] = {SpvMagicNumber, SPIRV_1_3, 0, writer.bound, 0};
    text_add_bytes(&words, header, sizeof header);
    for (int i = 0; i < SECTION_COUNT; i++)
        if (writer.sections[i].count)
            text_add_bytes(&words, writer.sections[i].items,
                           writer.sections[i].count * sizeof(uint32_t));
    return (Bytes){words.data, words.size};
}
