// The parts of a WGSL program, and its lines and names.
#include "emit/wgsl/writer.h"

#include "spirv/analysis/features.h"

#include <stdarg.h>
#include <string.h>

static void add_line(Writer *out, const char *ending, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);

static void add_line(Writer *out, const char *ending, const char *format, va_list arguments) {
    text_format(&out->body, "%*s", 4 * (int)out->depth, "");
    text_format_list(&out->body, format, arguments);
    text_add(&out->body, ending);
}

void writer_line(Writer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(out, "\n", format, arguments);
    va_end(arguments);
}

void writer_open(Writer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(out, " {\n", format, arguments);
    va_end(arguments);
    out->depth++;
}

void writer_close(Writer *out) {
    out->depth--;
    writer_line(out, "}");
}

static bool is_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

// Each name ends with an underscore and perhaps a number, as none of WGSL's own does.
const char *writer_name_in(Writer *out, Map *names, const char *wanted) {
    enum { LONGEST = 48 };
    wanted = wanted && *wanted ? wanted : "v";
    char *stem = arena_format(out->arena, "%s%.*s", is_letter(*wanted) ? "" : "v", LONGEST, wanted);
    for (char *letter = stem; *letter; letter++)
        if (!is_letter(*letter) && (*letter < '0' || *letter > '9'))
            *letter = '_';
    void **slot = map_slot(out->arena, names, stem, strlen(stem));
    if (!*slot) {
        *slot = NEW(out->arena, uint32_t);
        return arena_format(out->arena, "%s_", stem);
    }
    uint32_t *repeats = *slot;
    return arena_format(out->arena, "%s_%u", stem, ++*repeats);
}

const char *writer_name(Writer *out, const char *wanted) {
    return writer_name_in(out, &out->names, wanted);
}

static bool outlives_scope(const Writer *out, const Inst *inst) {
    EACH_USE (use, inst)
        if (out->structure.blocks[use->user->parent->id].order > out->scope_end)
            return true;
    return false;
}

void writer_define(Writer *out, const Inst *inst, const char *expression) {
    const char *name = out->texts[inst->id] = writer_name(out, inst->name);
    bool lasts = outlives_scope(out, inst);
    if (lasts)
        text_format(&out->prologue, "    var %s: %s;\n", name, writer_type(out, inst->type));
    writer_line(out, "%s%s = %s;", lasts ? "" : "let ", name, expression);
}

const char *writer_builtin(Writer *out, const char *name, const char *type) {
    void **slot = map_slot(out->arena, &out->builtins, name, strlen(name));
    if (!*slot)
        text_format(&out->parameters, "\n    @builtin(%s) %s: %s,", name, name, type);
    *slot = out;
    return name;
}

void writer_refuse(const Module *module, const Inst *inst, const char *what) {
    const char *place = inst && inst->line.line
                            ? arena_format(module->arena, "line %u", inst->line.line)
                            : "the kernel";
    arena_fail(module->arena, SHOAL_ERROR_UNSUPPORTED,
               "%s needs %s, which WebGPU does not have; choose another back end", place, what);
}

SlotKind written_slot_kind(const Lowered *lowered, const WgslOptions *options, uint32_t slot) {
    if (slot == lowered->block_slot)
        return options->block_is_uniform ? SLOT_UNIFORM : SLOT_READ_ONLY;
    SlotKind kind = lowered->slots[slot];
    return options->aliased && kind == SLOT_READ_ONLY ? SLOT_WRITABLE : kind;
}

// wgpu tells a thread its place in a subgroup only if the workgroup has one dimension.
static bool needs_flat_workgroup(const Writer *out) {
    bool uses_subgroups = out->structure.has_subgroups;
    EACH_CHILD (global, out->module->globals)
        uses_subgroups |= is_subgroup_variable(global);
    const uint32_t *size = out->lowered->physical_size;
    return out->options->for_wgpu && uses_subgroups && size[1] * size[2] > 1;
}

static Bytes join_parts(const Writer *out) {
    Text text = text_new(out->arena);
    if (out->has_f16)
        text_add(&text, "enable f16;\n\n");
    if (out->has_subgroups && !out->options->for_wgpu)
        text_add(&text, "enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n\n");
    const uint32_t *size = out->lowered->physical_size;
    text_format(&text, "%s\n@compute @workgroup_size(%u, %u, %u)\n", out->declarations.data,
                out->is_flat ? size[0] * size[1] * size[2] : size[0], out->is_flat ? 1 : size[1],
                out->is_flat ? 1 : size[2]);
    text_format(&text, "fn " WRITTEN_KERNEL "(%s\n) {\n%s%s}\n", out->parameters.data,
                out->prologue.data, out->body.data);
    return (Bytes){text.data, text.size};
}

Bytes write_wgsl(Module *module, const Lowered *lowered, const WgslOptions *options) {
    Arena *arena = module->arena;
    Writer out = {.arena = arena,
                  .module = module,
                  .lowered = lowered,
                  .options = options,
                  .declarations = text_new(arena),
                  .parameters = text_new(arena),
                  .prologue = text_new(arena),
                  .body = text_new(arena),
                  .depth = 1};
    Inst *function = module->entries.items[0]->function;
    writer_prepare(&out, function);
    out.structure = find_structure(module, function, NULL);
    out.is_flat = needs_flat_workgroup(&out);
    out.texts = NEW_ARRAY(arena, const char *, module->bound);
    EACH_CHILD (global, module->globals)
        if (global->op == SpvOpVariable && global->uses)
            writer_declare_variable(&out, global);
    writer_add_flow(&out);
    return join_parts(&out);
}
