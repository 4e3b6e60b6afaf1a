// Declares the variables that are in memory: of the workgroup, of a thread, and constant tables.
#include "emit/emitter.h"

#include <string.h>

Root *c_root_new(Emitter *out, const char *name, Space space, Inst *type) {
    const Shape *shape = c_shape(out, type);
    Root *root = NEW(out->code->arena, Root);
    *root = (Root){code_name(out->code, name), space, KIND_U8, 1};
    // A mixture is declared as integers as wide as any of it.
    for (Kind kind = KIND_U8; kind <= KIND_F64; kind++)
        if (shape->kinds == 1U << kind)
            root->unit = kind;
        else if (shape->kinds >> kind & 1)
            root->unit = integer_kind(MAX(kind_bits(kind), kind_bits(root->unit)));
    return root;
}

static void declare_array(Emitter *out, Text *text, const char *qualifier, const Root *root,
                          uint64_t size) {
    NumberType type = c_stored_type(root->unit, root->per_lane ? out->code->lanes : 1);
    text_format(text, "%s%s %s[%llu]", qualifier, code_expand(out->code, "$T", type), root->name,
                (unsigned long long)MAX(divide_up(size, type.bits / 8), 1));
}

// Where Shoal runs the threads, their arrays lie in memory that it lays out.
static void place_array(Emitter *out, const Root *root, Area *area, uint64_t size) {
    Code *code = out->code;
    uint32_t lanes = root->per_lane ? code->lanes : 1;
    code_place(code, &out->variables, root->name,
               code_expand(code, "($T *)", c_stored_type(root->unit, lanes)), area,
               round_up(MAX(size, 1), 8) * lanes);
}

static Root *declare_private(Emitter *out, const char *name, Inst *type) {
    Root *root = c_root_new(out, name, SPACE_PRIVATE, type);
    root->per_lane = out->stepping == STEP_LANES;
    root->name =
        arena_format(out->code->arena, "%s%s", root->name, code_marks(out->code, true, true));
    if (c_is_host(out) || c_frame_count(out) > 1) {
        place_array(out, root, &out->code->frame, c_shape(out, type)->size);
    } else {
        declare_array(out, &out->variables, "    ", root, c_shape(out, type)->size);
        text_add(&out->variables, ";\n");
    }
    out->private_size += c_shape(out, type)->size;
    return root;
}

// On the stack, the compiler can see which stores are never read.
static void place_workgroup_array(Emitter *out, const Root *root, uint64_t size) {
    enum { MAX_ON_STACK = 6 << 10 };
    Area own = {code_label(out->code, "stack"), SHARED_MARGIN};
    uint64_t padded = round_up(size, 64) + 2 * own.size;
    bool fits = out->stack_size + padded <= MAX_ON_STACK;
    if (fits) {
        out->stack_size += padded;
        text_format(&out->variables, "    u8 %s[%llu] __attribute__((aligned(64)));\n", own.pointer,
                    (unsigned long long)padded);
    }
    place_array(out, root, fits ? &own : &out->code->shared, size);
}

// CUDA allows more than this only as one array whose size comes with the launch.
enum { MAX_STATIC_SHARED = 48 << 10 };

static void place_in_dynamic_memory(Emitter *out, const Root *root, uint64_t size) {
    if (!out->dynamic_shared)
        text_add(&out->variables, "    extern __shared__ __align__(32) unsigned char dynamic[];\n");
    const char *type = code_expand(out->code, "$T", c_stored_type(root->unit, 1));
    uint64_t offset = round_up(out->dynamic_shared, root->alignment);
    text_format(&out->variables, "    %s *const %s = (%s *)(dynamic + %llu);\n", type, root->name,
                type, (unsigned long long)offset);
    out->dynamic_shared = offset + MAX(size, 1);
}

static Root *declare_workgroup(Emitter *out, const char *name, Inst *type) {
    const Shape *shape = c_shape(out, type);
    Root *root = c_root_new(out, name, SPACE_LOCAL, type);
    // Whole vectors of elements can then be read at once, and no padding is needed.
    root->alignment = shape->size % 16 ? shape->alignment : 16;
    if (c_is_host(out)) {
        place_workgroup_array(out, root, shape->size);
        return root;
    }
    if (out->options->dialect == DIALECT_CUDA &&
        out->lowered->workgroup_memory > MAX_STATIC_SHARED) {
        place_in_dynamic_memory(out, root, shape->size);
        return root;
    }
    Root memory = *root;
    if (out->options->cpu_lanes) {
        memory.name = code_label(out->code, "memory");
        memory.alignment = 64;
    }
    const Syntax *syntax = out->code->syntax;
    text_add(&out->variables, "    ");
    declare_array(out, &out->variables, syntax->workgroup_array, &memory, shape->size);
    text_add(&out->variables, " ");
    text_format(&out->variables, syntax->aligned, memory.alignment);
    text_add(&out->variables, ";\n");
    // PoCL 3.1 crashes on some constant addresses in local memory. This adds a zero that hides
    // them.
    if (out->options->cpu_lanes)
        text_format(&out->variables, "    local %s *%s = %s + get_global_offset(0);\n",
                    code_expand(out->code, "$T", c_stored_type(root->unit, 1)), root->name,
                    memory.name);
    return root;
}

// Returns false if a number in it cannot be written as a literal.
static bool fill_table(Emitter *out, uint8_t *bytes, MemoryPlace place, const Inst *constant) {
    uint64_t bits = 0;
    bool finite = true;
    if (constant_value(constant, &bits)) {
        Kind kind = c_stored_kind(kind_of(place.type));
        memcpy(bytes + place.offset, &bits, kind_bits(kind) / 8);
        return !strchr(code_constant(out->code, kind, bits)->text, '_');
    }
    for (uint32_t i = 0; i < constant->count; i++)
        finite &= fill_table(out, bytes, c_child(out, place, i), operand(constant, i));
    return finite;
}

const MemoryPlace *c_table(Emitter *out, const char *name, Inst *constant) {
    Root *root = c_root_new(out, name, SPACE_CONSTANT, constant->type);
    root->read_only = true;
    MemoryPlace place = {root, constant->type};
    uint64_t size = c_shape(out, constant->type)->size;
    uint32_t step = kind_bits(root->unit) / 8;
    uint8_t *bytes = arena_alloc(out->code->arena, size + step, 1);
    if (!fill_table(out, bytes, place, constant))
        root->unit = integer_kind(kind_bits(root->unit));
    declare_array(out, &out->tables, out->code->syntax->table, root, size);
    text_add(&out->tables, " = {");
    for (uint64_t i = 0; !i || i * step < size; i++) {
        uint64_t bits = 0;
        memcpy(&bits, bytes + i * step, step);
        text_format(&out->tables, "%s%s,", i % 6 ? " " : "\n    ",
                    code_constant(out->code, root->unit, bits)->text);
    }
    text_add(&out->tables, "\n};\n\n");
    return arena_copy(out->code->arena, &place, sizeof place);
}

const MemoryPlace *c_temporary(Emitter *out, Inst *type) {
    MemoryPlace place = {declare_private(out, "copy", type), type};
    return arena_copy(out->code->arena, &place, sizeof place);
}

const Root *c_root(Emitter *out, Inst *variable) {
    const Root **root = &out->roots[variable->id];
    if (*root)
        return *root;
    const char *name = variable->name ? variable->name : "variable";
    Inst *type = type_child(variable->type, 0);
    SpvStorageClass storage = pointer_storage(variable);
    if (storage == SpvStorageClassWorkgroup)
        *root = declare_workgroup(out, name, type);
    else if (storage == SpvStorageClassPrivate && variable->count > 1)
        *root = c_table(out, name, operand(variable, 1))->root;
    else if (storage == SpvStorageClassPrivate || storage == SpvStorageClassFunction)
        *root = declare_private(out, name, type);
    else
        c_unsupported(out, "storage class", storage);
    return *root;
}
