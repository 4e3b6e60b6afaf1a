// Predeclared names, and types as they are written.
#include "lang/wgsl/check.h"

#include <string.h>

static const TextureShape shapes[] = {
    {"texture_1d", SpvDim1D, TEXTURE_SAMPLED},
    {"texture_2d", SpvDim2D, TEXTURE_SAMPLED},
    {"texture_2d_array", SpvDim2D, TEXTURE_SAMPLED | TEXTURE_ARRAYED},
    {"texture_3d", SpvDim3D, TEXTURE_SAMPLED},
    {"texture_cube", SpvDimCube, TEXTURE_SAMPLED},
    {"texture_cube_array", SpvDimCube, TEXTURE_SAMPLED | TEXTURE_ARRAYED},
    {"texture_multisampled_2d", SpvDim2D, TEXTURE_SAMPLED | TEXTURE_MULTISAMPLED},
    {"texture_depth_2d", SpvDim2D, TEXTURE_DEPTH},
    {"texture_depth_2d_array", SpvDim2D, TEXTURE_DEPTH | TEXTURE_ARRAYED},
    {"texture_depth_cube", SpvDimCube, TEXTURE_DEPTH},
    {"texture_depth_cube_array", SpvDimCube, TEXTURE_DEPTH | TEXTURE_ARRAYED},
    {"texture_depth_multisampled_2d", SpvDim2D, TEXTURE_DEPTH | TEXTURE_MULTISAMPLED},
    {"texture_external", SpvDim2D, TEXTURE_EXTERNAL},
    {"texture_storage_1d", SpvDim1D, TEXTURE_STORAGE},
    {"texture_storage_2d", SpvDim2D, TEXTURE_STORAGE},
    {"texture_storage_2d_array", SpvDim2D, TEXTURE_STORAGE | TEXTURE_ARRAYED},
    {"texture_storage_3d", SpvDim3D, TEXTURE_STORAGE},
};

// clang-format off
#define FORMAT(name, format, scalar) {name, SpvImageFormat##format, SCALAR_##scalar}
#define INTEGER_FORMATS(name, format) \
    FORMAT(name "uint", format##ui, U32), FORMAT(name "sint", format##i, I32)
#define FORMATS_8(name, format) INTEGER_FORMATS(name, format), \
    FORMAT(name "unorm", format, F32), FORMAT(name "snorm", format##Snorm, F32)
#define FORMATS_16(name, format) FORMATS_8(name, format), FORMAT(name "float", format##f, F32)
#define FORMATS_32(name, format) INTEGER_FORMATS(name, format), FORMAT(name "float", format##f, F32)

static const TexelFormat formats[] = {
    FORMATS_8("r8", R8), FORMATS_8("rg8", Rg8), FORMATS_8("rgba8", Rgba8),
    FORMATS_16("r16", R16), FORMATS_16("rg16", Rg16), FORMATS_16("rgba16", Rgba16),
    FORMATS_32("r32", R32), FORMATS_32("rg32", Rg32), FORMATS_32("rgba32", Rgba32),
    FORMAT("rgb10a2unorm", Rgb10A2, F32), FORMAT("rgb10a2uint", Rgb10a2ui, U32),
    FORMAT("rg11b10ufloat", R11fG11fB10f, F32),
    {"bgra8unorm", SpvImageFormatRgba8, SCALAR_F32, true},
};
// clang-format on

static bool is_size(char digit) {
    return digit >= '2' && digit <= '4';
}

// vec3, vec3f, mat2x4, mat2x4h and so on.
static bool read_shape(const char *text, Predeclared *meaning) {
    static const char *const suffixes[] = {[SCALAR_NONE] = "",
                                           [SCALAR_I32] = "i",
                                           [SCALAR_U32] = "u",
                                           [SCALAR_F32] = "f",
                                           [SCALAR_F16] = "h"};
    bool matrix = strncmp(text, "mat", 3) == 0 && is_size(text[3]) && text[4] == 'x';
    if (!matrix && strncmp(text, "vec", 3) != 0)
        return false;
    const char *rows = text + (matrix ? 5 : 3);
    int scalar = is_size(*rows) ? FIND_WORD(suffixes, rows + 1) : -1;
    if (scalar < 0 || (matrix && is_integer(scalar)))
        return false;
    *meaning = (Predeclared){NULL, matrix ? TYPE_MATRIX : TYPE_VECTOR, scalar,
                             matrix ? text[3] - '0' : 1, *rows - '0'};
    return true;
}

static bool look_up(const char *text, Predeclared *meaning) {
    static const char *const kinds[] = {
        [TYPE_ARRAY] = "array",     [TYPE_ATOMIC] = "atomic",
        [TYPE_BUFFER] = "buffer",   [TYPE_POINTER] = "ptr",
        [TYPE_SAMPLER] = "sampler", [TYPE_COMPARISON_SAMPLER] = "sampler_comparison"};
    int scalar = FIND_WORD(wgsl_scalar_names, text), kind = FIND_WORD(kinds, text);
    if (scalar >= 0 || kind >= 0) {
        *meaning = scalar >= 0 ? (Predeclared){NULL, TYPE_SCALAR, scalar, 1, 1}
                               : (Predeclared){NULL, kind};
        return !is_abstract(meaning->scalar);
    }
    if (read_shape(text, meaning))
        return true;
    if (FIND_WORD(wgsl_matrix_names, text) >= 0) {
        meaning->kind = TYPE_SUBGROUP_MATRIX;
        return true;
    }
    for (const Builtin *builtin = wgsl_builtins; builtin->name; builtin++)
        if (builtin->name[0] == text[0] && strcmp(builtin->name, text) == 0)
            return (meaning->builtin = builtin);
    meaning->kind = TYPE_TEXTURE;
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (strcmp(shapes[i].name, text) == 0)
            return (meaning->shape = &shapes[i]);
    return false;
}

const Predeclared *wgsl_predeclared(Compiler *c, const Expr *name) {
    if (name->decl)
        return NULL;
    Predeclared meaning = {0};
    if (!name->name->predeclared && look_up(name->name->text, &meaning))
        name->name->predeclared = arena_copy(c->arena, &meaning, sizeof meaning);
    return name->name->predeclared;
}

void wgsl_check_enabled(Compiler *c, Position at, ScalarKind scalar) {
    if (scalar == SCALAR_F16 && !c->f16_enabled)
        wgsl_fail(c, at, "to use f16, start the file with 'enable f16;'");
}

// The word, where it is one that the program has not given another meaning.
static const char *enumerant(const Expr *name) {
    return name->kind == EXPR_NAME && !name->decl && !name->count ? name->name->text : "";
}

Space wgsl_check_space(Compiler *c, const Expr *name) {
    if (strcmp(enumerant(name), "push_constant") == 0)
        return SPACE_IMMEDIATE;
    int space = wgsl_find_word(wgsl_space_names, SPACE_HANDLE, enumerant(name));
    if (space < 0)
        wgsl_fail(c, name->at,
                  "expected an address space: function, private, workgroup, uniform, storage or "
                  "immediate");
    return space;
}

static Access check_access_name(Compiler *c, const Expr *name) {
    int access = FIND_WORD(wgsl_access_names, enumerant(name));
    if (access < 0)
        wgsl_fail(c, name->at, "expected an access mode: read, write or read_write");
    return access;
}

Access wgsl_check_access(Compiler *c, const Expr *name, Space space) {
    if (!name)
        return space <= SPACE_WORKGROUP ? ACCESS_READ_WRITE : ACCESS_READ;
    Access access = check_access_name(c, name);
    if (space != SPACE_STORAGE)
        wgsl_fail(c, name->at, "only the storage address space takes an access mode");
    if (access == ACCESS_WRITE)
        wgsl_fail(c, name->at, "storage is 'read' or 'read_write'; use 'read_write' for an output");
    return access;
}

static const char *storage_problem(const Type *type, Space space, Access access) {
    if (type->kind == TYPE_BUFFER && (space < SPACE_WORKGROUP || space == SPACE_IMMEDIATE))
        return "a buffer must be in storage, uniform or workgroup memory";
    if (type->kind >= TYPE_POINTER)
        return is_handle(type) ? "a texture or sampler is declared at module scope by a plain 'var'"
                               : "a pointer can be kept only in a 'let'";
    if (type->holds & HOLDS_SUBGROUP_MATRIX && space > SPACE_PRIVATE)
        return "a subgroup matrix is kept in a function's variable; use subgroupMatrixStore";
    if (type->holds & HOLDS_BOOL && space >= SPACE_UNIFORM)
        return "a bool has no layout that the host could share; use u32";
    if (type->holds & HOLDS_RUNTIME_ARRAY && space != SPACE_STORAGE)
        return "an array with no size must be in a 'var<storage>'";
    if (type->holds & HOLDS_OVERRIDE_ARRAY && space != SPACE_WORKGROUP)
        return "an array that an override sizes must be in a 'var<workgroup>'";
    if (type->holds & HOLDS_ATOMIC && (space < SPACE_WORKGROUP || access != ACCESS_READ_WRITE))
        return "an atomic must be in a 'var<workgroup>' or a 'var<storage, read_write>'";
    return NULL;
}

void wgsl_check_storable(Compiler *c, Position at, const Type *type, Space space, Access access) {
    const char *problem = storage_problem(type, space, access);
    if (problem)
        wgsl_fail(c, at, "%s memory cannot hold %s: %s", wgsl_space_names[space],
                  wgsl_type_name(c, type), problem);
}

static void require_arguments(Compiler *c, const Expr *name, uint32_t least, uint32_t most,
                              const char *example) {
    if (name->count < least || name->count > most)
        wgsl_fail(c, name->at, "this type is written like %s%s", name->name->text, example);
}

static ScalarKind check_scalar_argument(Compiler *c, const Expr *name, uint32_t allowed,
                                        const char *expected) {
    require_arguments(c, name, 1, 1, allowed >> SCALAR_F64 & 1 ? "<f32>" : "<u32>");
    const Type *type = wgsl_check_type(c, name->operands[0]);
    if (type->kind != TYPE_SCALAR || !(allowed >> type->scalar & 1))
        wgsl_fail(c, name->operands[0]->at, "%s holds %s, not %s", name->name->text, expected,
                  wgsl_type_name(c, type));
    return type->scalar;
}

// 0 if overrides decide it.
static uint32_t check_size(Compiler *c, Expr **size) {
    bool unevaluated = c->unevaluated;
    c->unevaluated = false;
    uint32_t count = wgsl_check_count(c, size, PHASE_OVERRIDE, 1, "a size");
    c->unevaluated = unevaluated;
    return count;
}

static Type *check_buffer(Compiler *c, Expr *name) {
    require_arguments(c, name, 0, 1, " or buffer<1024>");
    uint32_t size = name->count ? check_size(c, &name->operands[0]) : 0;
    Type *type = wgsl_buffer(c, size, name->count && !size ? name->operands[0] : NULL);
    if (size % type->align)
        wgsl_fail(c, name->operands[0]->at, "a buffer's size must be a multiple of %u",
                  type->align);
    return type;
}

static Type *check_array(Compiler *c, Expr *name) {
    require_arguments(c, name, 1, 2, "<f32> or array<f32, 8>");
    Type *element = name->count == 1 ? wgsl_check_packed_type(c, name->operands[0]) : NULL;
    if (!element)
        element = wgsl_check_type(c, name->operands[0]);
    if (!is_plain(element) || element->holds & (HOLDS_RUNTIME_ARRAY | HOLDS_OVERRIDE_ARRAY))
        wgsl_fail(c, name->operands[0]->at,
                  "an array's elements need a constant size, which %s lacks",
                  wgsl_type_name(c, element));
    if (name->count == 1)
        return wgsl_array(c, name->at, element, 0, NULL);
    uint32_t count = check_size(c, &name->operands[1]);
    return wgsl_array(c, name->at, element, count, count ? NULL : name->operands[1]);
}

static Type *check_pointer(Compiler *c, const Expr *name) {
    require_arguments(c, name, 2, 3, "<function, f32>");
    Space space = wgsl_check_space(c, name->operands[0]);
    Type *element = wgsl_check_type(c, name->operands[1]);
    Access access = wgsl_check_access(c, name->count == 3 ? name->operands[2] : NULL, space);
    // Views of buffers give runtime-sized types to these spaces too.
    bool view = element->holds & HOLDS_RUNTIME_ARRAY &&
                (space == SPACE_WORKGROUP || space == SPACE_UNIFORM);
    wgsl_check_storable(c, name->operands[1]->at, element, view ? SPACE_STORAGE : space, access);
    return wgsl_pointer(c, space, element, access);
}

static Type *check_texture(Compiler *c, const Expr *name, const TextureShape *shape) {
    if (shape->flags & TEXTURE_SAMPLED) {
        ScalarKind scalar = check_scalar_argument(
            c, name, 1 << SCALAR_F32 | 1 << SCALAR_I32 | 1 << SCALAR_U32, "f32, i32 or u32");
        return wgsl_texture(c, shape, scalar, NULL, ACCESS_READ);
    }
    if (!(shape->flags & TEXTURE_STORAGE)) {
        require_arguments(c, name, 0, 0, " alone");
        return wgsl_texture(c, shape, SCALAR_F32, NULL, ACCESS_READ);
    }
    require_arguments(c, name, 2, 2, "<rgba8unorm, write>");
    for (const TexelFormat *format = formats; format < formats + COUNT_OF(formats); format++)
        if (strcmp(format->name, enumerant(name->operands[0])) == 0)
            return wgsl_texture(c, shape, format->scalar, format,
                                check_access_name(c, name->operands[1]));
    wgsl_fail(c, name->operands[0]->at, "expected a texel format, such as rgba8unorm or r32float");
}

static Type *check_predeclared(Compiler *c, Expr *name, const Predeclared *meaning) {
    enum { FLOATS = 1 << SCALAR_F32 | 1 << SCALAR_F16 | 1 << SCALAR_F64 };
    enum { ATOMICS = ((1 << SCALAR_ABSTRACT_FLOAT) - 1) | 1 << SCALAR_F32 | 1 << SCALAR_F64 };
    ScalarKind scalar = meaning->scalar;
    if (scalar || meaning->kind >= TYPE_SAMPLER)
        require_arguments(c, name, 0, 0, " alone");
    switch (meaning->kind) {
    case TYPE_SCALAR:
    case TYPE_VECTOR:
    case TYPE_MATRIX:
        if (!scalar)
            scalar = meaning->kind == TYPE_MATRIX
                         ? check_scalar_argument(c, name, FLOATS, "floats")
                         : check_scalar_argument(c, name, UINT32_MAX, "numbers or bools");
        wgsl_check_enabled(c, name->at, scalar);
        return wgsl_matrix(c, scalar, meaning->columns, meaning->rows);
    case TYPE_ARRAY:
        return check_array(c, name);
    case TYPE_ATOMIC:
        return wgsl_atomic(c, check_scalar_argument(c, name, ATOMICS, "an integer, f32 or f64"));
    case TYPE_SUBGROUP_MATRIX:
        return wgsl_check_subgroup_matrix(c, name, FIND_WORD(wgsl_matrix_names, name->name->text));
    case TYPE_BUFFER:
        return check_buffer(c, name);
    case TYPE_POINTER:
        return check_pointer(c, name);
    case TYPE_TEXTURE:
        return check_texture(c, name, meaning->shape);
    default:
        return wgsl_sampler(c, meaning->kind);
    }
}

Type *wgsl_check_type(Compiler *c, Expr *specifier) {
    if (specifier->kind != EXPR_NAME)
        wgsl_fail(c, specifier->at, "expected a type");
    const Decl *decl = specifier->decl;
    if (decl && decl->kind != DECL_STRUCT && decl->kind != DECL_ALIAS)
        wgsl_fail(c, specifier->at, "'%s', as declared on line %u, is not a type", decl->name->text,
                  decl->at.line);
    if (decl) {
        require_arguments(c, specifier, 0, 0, " alone");
        return decl->type;
    }
    const Predeclared *meaning = wgsl_predeclared(c, specifier);
    if (!meaning || meaning->builtin)
        wgsl_fail_unknown(c, specifier, "type");
    return check_predeclared(c, specifier, meaning);
}
