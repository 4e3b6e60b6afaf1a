#include "spirv/print.h"

#include "base/half.h"
#include "base/real_text.h"
#include "spirv/cooperative.h"
#include "spirv/fold.h"
#include "spirv/names.h"
#include "spirv/opcodes.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_PARTS_SHOWN = 16, MAX_NAME = 60 };

typedef struct Printer {
    Text *text;
    const Inst *marked;
    const char **names; // by Inst.id
    Map taken;          // from a name to how many instructions have asked for it
    uint32_t line;      // the last source line that was shown
} Printer;

// A user's name may hold any bytes, which must not be taken for the text's own punctuation.
static const char *plain_name(Arena *arena, const char *name) {
    char *plain = arena_copy(arena, name, MIN(strcspn(name, "("), MAX_NAME));
    for (char *c = plain; *c; c++)
        if (!(*c >= '0' && *c <= '9') && !((*c | 0x20) >= 'a' && (*c | 0x20) <= 'z'))
            *c = '_';
    return plain;
}

// Names count up in the order of printing, so that they do not depend on what passes have made and
// thrown away. The second value called x is x.2.
static const char *printed_name(Printer *printer, const Inst *inst) {
    Arena *arena = printer->text->arena;
    const char **name = &printer->names[inst->id];
    if (*name)
        return *name;
    const char *sigil = inst->op == SpvOpLabel ? "b" : inst->op == SpvOpTypeStruct ? "" : "%";
    const char *own = inst->name && inst->op != SpvOpLabel ? plain_name(arena, inst->name) : "";
    const char *stem = arena_format(arena, "%s%s", sigil, *own || *sigil ? own : "S");
    void **slot = map_slot(arena, &printer->taken, stem, strlen(stem));
    uint32_t *count = *slot ? *slot : (*slot = NEW(arena, uint32_t));
    ++*count;
    if (!*own && *sigil)
        return *name = arena_format(arena, "%s%u", stem, *count);
    return *name = *count == 1 ? stem : arena_format(arena, "%s.%u", stem, *count);
}

static void print_name(Printer *printer, Enumeration enumeration, uint32_t value) {
    text_add(printer->text, spirv_name(printer->text->arena, enumeration, value));
}

static void print_value(Printer *printer, const Inst *value);

static void print_type(Printer *printer, const Inst *type) {
    Text *text = printer->text;
    if (is_cooperative(type)) {
        text_add(text, "cooperative<");
        print_type(printer, operand(type, 0));
        for (uint32_t i = 2; i < type->count; i++) {
            text_add(text, ", ");
            print_value(printer, operand(type, i));
        }
        text_add(text, ">");
        return;
    }
    switch (type->op) {
    case SpvOpTypeVoid:
    case SpvOpTypeBool:
        text_add(text, type->op == SpvOpTypeVoid ? "void" : "bool");
        return;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        text_format(text, "%c%u",
                    type->op == SpvOpTypeFloat ? 'f'
                    : literal(type, 1)         ? 'i'
                                               : 'u',
                    literal(type, 0));
        return;
    case SpvOpTypeStruct:
        text_add(text, printed_name(printer, type));
        return;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
        text_format(text, "%s%u<", type->op == SpvOpTypeVector ? "vec" : "mat", literal(type, 1));
        break;
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        text_add(text, "array<");
        break;
    case SpvOpTypePointer:
        text_add(text, "ptr<");
        break;
    case SpvOpTypeImage:
        text_add(text, "image<");
        break;
    case SpvOpTypeSampledImage:
        text_add(text, "sampled<");
        break;
    default:
        text_add(text, type->op == SpvOpTypeSampler ? "sampler" : "function");
        return;
    }
    print_type(printer, operand(type, type->op == SpvOpTypePointer));
    if (type->op == SpvOpTypeArray) {
        text_add(text, ", ");
        print_value(printer, operand(type, 1));
    }
    const Decoration *stride = find_decoration(type, NO_MEMBER, SpvDecorationArrayStride);
    if (stride)
        text_format(text, ", stride %u", stride->value);
    text_add(text, ">");
}

static void print_scalar(Text *text, Inst *type, uint64_t bits) {
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)bits};
    uint32_t width = type_bits(type);
    if (type->op == SpvOpTypeBool)
        text_add(text, bits ? "true" : "false");
    else if (type->op == SpvOpTypeInt && literal(type, 1))
        text_format(text, "%" PRId64, sign_extend(bits, width));
    else if (type->op == SpvOpTypeInt)
        text_format(text, "%" PRIu64, bits);
    else if (width == 16)
        text_add(text, exact_real_text(text->arena, half_to_double((uint16_t)bits), 16));
    else
        text_add(text,
                 exact_real_text(text->arena, width == 32 ? single.value : wide.value, width));
}

// A constant or a type is written out where it is used; anything else is named.
static void print_value(Printer *printer, const Inst *value) {
    Text *text = printer->text;
    uint64_t bits = 0;
    if (inst_effect(value) == EFFECT_TYPE) {
        print_type(printer, value);
    } else if (constant_value(value, &bits)) {
        print_scalar(text, value->type, bits);
    } else if (value->op == SpvOpConstantNull) {
        text_add(text, "zeros");
    } else if (value->op == SpvOpConstantComposite && value->count <= MAX_PARTS_SHOWN &&
               op_has(operand(value, 0)->type->op, TRAIT_SCALAR_TYPE)) {
        for (uint32_t i = 0; i < value->count; i++) {
            text_add(text, i ? ", " : "(");
            print_value(printer, operand(value, i));
        }
        text_add(text, ")");
    } else {
        text_add(text, printed_name(printer, value));
    }
}

static void print_decorations(Printer *printer, const Inst *inst, uint32_t member) {
    static const SpvDecoration with_number[] = {SpvDecorationSpecId,   SpvDecorationMatrixStride,
                                                SpvDecorationLocation, SpvDecorationComponent,
                                                SpvDecorationBinding,  SpvDecorationDescriptorSet,
                                                SpvDecorationOffset};
    Text *text = printer->text;
    for (const Decoration *each = inst->decorations; each; each = each->next) {
        if (each->member != member)
            continue;
        text_add(text, " @");
        print_name(printer, each->kind == SpvDecorationBuiltIn ? BUILT_INS : DECORATIONS,
                   each->kind == SpvDecorationBuiltIn ? each->value : (uint32_t)each->kind);
        if (each->text)
            text_format(text, "(%s)", plain_name(text->arena, each->text));
        for (size_t i = 0; i < COUNT_OF(with_number); i++)
            if (each->kind == with_number[i])
                text_format(text, "(%u)", each->value);
    }
}

// Writes the opcode, with any literals that are better given in words. Returns how many those are.
static uint32_t print_opcode(Printer *printer, const Inst *inst) {
    static const char *const id_kinds[] = {"none", "global", "local", "group"};
    const OpInfo *info = op_info(inst->op);
    if (inst->op == SpvOpExtInst && inst->count > 1) {
        print_name(printer, GLSL_FUNCTIONS, literal(inst, 1));
        return 2;
    }
    text_add(printer->text, info ? info->name : "Unknown");
    if (inst->op == SpvOpVariable && inst->count) {
        text_add(printer->text, " ");
        print_name(printer, STORAGE_CLASSES, literal(inst, 0));
        return 1;
    }
    if (inst->op == OP_THREAD_ID && inst->count == 3) {
        text_format(printer->text, " %s %c of %u", id_kinds[literal(inst, 0) % COUNT_OF(id_kinds)],
                    'x' + literal(inst, 1), literal(inst, 2));
        return 3;
    }
    return 0;
}

static void end_line(Printer *printer, const Inst *inst) {
    if (inst->line.line && inst->line.line != printer->line)
        text_format(printer->text, "  // line %u", printer->line = inst->line.line);
    text_add(printer->text, inst == printer->marked ? PRINTED_MARK "\n" : "\n");
}

static void print_instruction(Printer *printer, const Inst *inst) {
    Text *text = printer->text;
    if (inst->type) {
        text_format(text, "%s: ", printed_name(printer, inst));
        print_type(printer, inst->type);
        text_add(text, " = ");
    }
    for (uint32_t i = print_opcode(printer, inst); i < inst->count; i++) {
        text_add(text, " ");
        if (operand(inst, i))
            print_value(printer, operand(inst, i));
        else
            text_format(text, "#%u", literal(inst, i));
    }
    print_decorations(printer, inst, NO_MEMBER);
    end_line(printer, inst);
}

static void print_struct(Printer *printer, const Inst *type) {
    Text *text = printer->text;
    text_format(text, "struct %s", printed_name(printer, type));
    print_decorations(printer, type, NO_MEMBER);
    end_line(printer, type);
    for (uint32_t i = 0; i < type->count; i++) {
        const char *name = type->member_names ? type->member_names[i] : NULL;
        text_format(text, "    %s: ", name ? plain_name(text->arena, name) : "_");
        print_type(printer, operand(type, i));
        print_decorations(printer, type, i);
        text_add(text, "\n");
    }
}

static bool has_own_line(const Printer *printer, const Inst *global) {
    if (global->op == SpvOpConstantComposite)
        return global->uses && (global->count > MAX_PARTS_SHOWN ||
                                !op_has(operand(global, 0)->type->op, TRAIT_SCALAR_TYPE));
    return global->op == SpvOpVariable || op_has(global->op, TRAIT_SPEC_CONSTANT) ||
           global == printer->marked;
}

static void print_function(Printer *printer, const Inst *function) {
    Text *text = printer->text;
    // A branch or phi may mention what comes later, which should still be numbered in order.
    EACH_CHILD (child, function) {
        printed_name(printer, child);
        EACH_CHILD (inst, child)
            if (inst->type)
                printed_name(printer, inst);
    }
    text_format(text, "\nfunction %s: ", printed_name(printer, function));
    print_type(printer, function->type);
    end_line(printer, function);
    EACH_CHILD (child, function) {
        if (child->op != SpvOpLabel) {
            print_instruction(printer, child);
            continue;
        }
        text_format(text, "%s:", printed_name(printer, child));
        end_line(printer, child);
        EACH_CHILD (inst, child) {
            text_add(text, "    ");
            print_instruction(printer, inst);
        }
    }
}

void print_module(Text *text, Module *module, const Inst *marked) {
    Printer printer = {text, marked, NEW_ARRAY(text->arena, const char *, module->bound)};
    for (uint32_t i = 0; i < module->entries.count; i++) {
        const EntryPoint *entry = module->entries.items[i];
        text_format(text, "%s entry %s, workgroup",
                    entry->model == SpvExecutionModelVertex ? "vertex" : "compute",
                    printed_name(&printer, entry->function));
        for (int axis = 0; axis < 3; axis++) {
            text_add(text, " ");
            print_value(&printer, entry->local_size[axis]);
        }
        text_add(text, "\n");
    }
    EACH_CHILD (global, module->globals) {
        if (global->op == SpvOpTypeStruct)
            print_struct(&printer, global);
        else if (has_own_line(&printer, global))
            print_instruction(&printer, global);
    }
    EACH_CHILD (function, module->functions)
        print_function(&printer, function);
}
