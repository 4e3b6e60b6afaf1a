// The kernels of CUDA C++ source. Its PTX lists them with the sizes of their parameters, and its
// debugging information has the names and types.
#include "backend/cuda/dwarf.h"
#include "backend/cuda/internal.h"
#include "backend/cuda/ptx.h"
#include "base/prefix.h"
#include "lang/scan.h"
#include "spirv/layout.h"

#include <stdlib.h>
#include <string.h>

typedef struct Walk {
    Arena *arena;
    uint32_t parts; // of the parameter in hand
} Walk;

// A type without its qualifiers and typedefs.
typedef struct Plain {
    const DebugEntry *entry;
    const char *name; // its own, else that of a typedef
    bool constant;
} Plain;

static Plain make_plain(const DebugEntry *type) {
    static const DebugEntry nothing;
    Plain plain = {&nothing, "void"};
    for (uint32_t steps = 0; type && steps < NATIVE_MAX_PARTS; type = type->type, steps++) {
        plain.name = type->name ? type->name : plain.name;
        plain.constant |= type->tag == TAG_CONST;
        if (type->tag != TAG_TYPEDEF && type->tag != TAG_CONST && type->tag != TAG_VOLATILE &&
            type->tag != TAG_RESTRICT) {
            plain.entry = type;
            break;
        }
    }
    return plain;
}

// A layout, and what sizeof gives.
typedef struct Sized {
    const shoal_layout *layout;
    uint64_t size;
} Sized;

static shoal_type scalar_type(uint64_t encoding, uint64_t size) {
    if (!size || size > 8 || size & (size - 1))
        return SHOAL_TYPE_ANY;
    int rank = (size > 1) + (size > 2) + (size > 4);
    switch (encoding) {
    case ENCODING_FLOAT:
        return rank ? SHOAL_TYPE_F16 + rank - 1 : SHOAL_TYPE_ANY;
    case ENCODING_SIGNED:
    case ENCODING_SIGNED_CHAR:
        return SHOAL_TYPE_I8 + 2 * rank;
    case ENCODING_UNSIGNED:
    case ENCODING_UNSIGNED_CHAR:
    case ENCODING_BOOL: // Shoal's own bool has four bytes
        return SHOAL_TYPE_U8 + 2 * rank;
    default:
        return SHOAL_TYPE_ANY;
    }
}

static Sized describe_type(Walk *walk, const DebugEntry *type, uint32_t depth);

static Sized describe_array(Walk *walk, const DebugEntry *array, uint32_t depth) {
    Sized sized = describe_type(walk, array->type, depth + array->children.count + 1);
    for (uint32_t i = array->children.count; i--;) {
        uint64_t count = array->children.items[i]->count;
        uint64_t size = multiply_saturating(count, sized.size);
        bool known = size && depth + i < NATIVE_MAX_DEPTH;
        sized = (Sized){known ? layout_array(walk->arena, sized.layout, count, sized.size)
                              : layout_opaque(walk->arena, "array", size),
                        size};
    }
    return sized;
}

// float4 and its kin are structs of x, y, z and w.
static bool is_vector(const shoal_layout *layout) {
    size_t size = strcspn(layout->name, "1234");
    bool vector =
        layout->count <= 4 && layout->type && (uint64_t)(layout->name[size] - '0') == layout->count;
    for (uint32_t i = 0; vector && i < layout->count; i++) {
        const shoal_member *member = &layout->members[i];
        vector = member->name[0] == "xyzw"[i] && !member->name[1] &&
                 member->layout->kind == SHOAL_LAYOUT_SCALAR &&
                 member->offset == i * member->layout->size;
    }
    return vector;
}

// NULL for one that has more than plain members.
static const shoal_layout *describe_struct(Walk *walk, Plain type, uint32_t depth) {
    LIST(shoal_member) members = {0};
    for (uint32_t i = 0; i < type.entry->children.count; i++) {
        const DebugEntry *child = type.entry->children.items[i];
        if (child->tag != TAG_INHERITANCE && (child->tag != TAG_MEMBER || child->declaration))
            continue;
        if (child->bit_field || !child->name || ++walk->parts > NATIVE_MAX_PARTS)
            return NULL;
        Sized member = describe_type(walk, child->type, depth + 1);
        if (!member.size)
            return NULL;
        PUSH(walk->arena, members, (shoal_member){child->name, child->offset, member.layout});
    }
    if (!members.count)
        return NULL;
    const shoal_layout *layout =
        layout_struct(walk->arena, type.name, members.items, members.count);
    return is_vector(layout) ? layout_vector(walk->arena, layout->type, members.count) : layout;
}

static Sized describe_type(Walk *walk, const DebugEntry *type, uint32_t depth) {
    Plain plain = make_plain(type);
    const DebugEntry *entry = plain.entry;
    bool shallow = depth < NATIVE_MAX_DEPTH;
    if (entry->tag == TAG_POINTER)
        return (Sized){layout_scalar(walk->arena, SHOAL_TYPE_U64), sizeof(CudaAddress)};
    if (entry->tag == TAG_ARRAY && shallow)
        return describe_array(walk, entry, depth);
    uint64_t encoding = entry->encoding;
    if (entry->tag == TAG_ENUMERATION)
        encoding = entry->type ? make_plain(entry->type).entry->encoding : ENCODING_SIGNED;
    const shoal_layout *layout = NULL;
    if (scalar_type(encoding, entry->size))
        layout = layout_scalar(walk->arena, scalar_type(encoding, entry->size));
    else if (!strcmp(plain.name, "__half") || !strcmp(plain.name, "__half2"))
        layout = layout_vector(walk->arena, SHOAL_TYPE_F16, entry->size > 2 ? 2 : 1);
    else if ((entry->tag == TAG_STRUCT || entry->tag == TAG_CLASS) && shallow)
        layout = describe_struct(walk, plain, depth);
    return (Sized){layout ? layout : layout_opaque(walk->arena, plain.name, MAX(entry->size, 1)),
                   entry->size};
}

static Param describe_param(Arena *arena, const DebugEntry *param, uint32_t index, uint64_t size) {
    if (param && param->origin)
        param = param->origin;
    const char *name = param && param->name ? param->name : arena_format(arena, "arg%u", index);
    Walk walk = {arena};
    const DebugEntry *type = make_plain(param ? param->type : NULL).entry;
    if (type->tag == TAG_POINTER) {
        Sized element = describe_type(&walk, type->type, 0);
        return native_pointer(arena, name, element.layout, element.size,
                              make_plain(type->type).constant);
    }
    Sized value = describe_type(&walk, param ? param->type : NULL, 0);
    return native_value(
        arena, name, value.size == size ? value.layout : layout_opaque(arena, "bytes", size), size);
}

// Of a line such as ".param .u64 name," or ".param .align 4 .b8 name[40]".
static uint64_t param_size(const char *line) {
    size_t length = strcspn(line, "\n");
    const char *bracket = memchr(line, '[', length);
    return bracket ? strtoull(bracket + 1, NULL, 10)
                   : strtoull(line + strcspn(line, "0123456789"), NULL, 10) / 8;
}

static NativeKernel describe_kernel(Arena *arena, const Map *symbols, const PtxSymbol *entry) {
    const char *symbol = entry->name, *header = entry->text;
    const DebugEntry *function = map_get(symbols, symbol, strlen(symbol));
    LIST(const DebugEntry *) params = {0};
    for (uint32_t i = 0; function && i < function->children.count; i++)
        if (function->children.items[i]->tag == TAG_PARAMETER)
            PUSH(arena, params, function->children.items[i]);

    NativeKernel kernel = {function && function->name ? function->name : symbol, symbol};
    const char *list = arena_copy(arena, header, strcspn(header, ")"));
    for (const char *line = list; (line = strstr(line, ".param ")); line++) {
        uint32_t index = kernel.params.count;
        PUSH(arena, kernel.params,
             describe_param(arena, index < params.count ? params.items[index] : NULL, index,
                            param_size(line)));
    }
    if (params.count != kernel.params.count)
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
                   "NVRTC does not describe every parameter of '%s'; call its code from a kernel "
                   "with a plain list of them",
                   kernel.name);
    return kernel;
}

// PTX leaves out an initial value that is all zeros, so only the source shows that there is one.
static bool has_initial_value(const PtxSymbol *variable, const char *name, const char *source) {
    if (variable->text[strcspn(variable->text, "=;")] == '=')
        return true;
    for (Token token = first_token(source); token.size; token = next_token(token)) {
        if (!token_is(token, "__constant__"))
            continue;
        for (; token.size && *token.start != ';'; token = next_token(token)) {
            Token next = next_token(token);
            while (token_is(token, name) && token_is(next, "["))
                next = next_token(token_closing(next));
            if (token_is(token, name) && next.size && strchr("={", *next.start))
                return true;
        }
    }
    return false;
}

static bool is_const(const DebugEntry *type) {
    Plain plain = make_plain(type);
    for (int depth = 0;
         plain.entry->tag == TAG_ARRAY && !plain.constant && depth < NATIVE_MAX_DEPTH; depth++)
        plain = make_plain(plain.entry->type);
    return plain.constant;
}

// A variable in a namespace has a mangled name, in which each part follows its length.
static const char *unqualified(Arena *arena, const char *name) {
    const char *last = name;
    for (const char *at = starts_with(name, "_Z") ? name : ""; *at;) {
        char *part;
        size_t size = strtoul(at, &part, 10);
        if (size && size <= strlen(part))
            last = arena_copy(arena, part, size);
        at = size && size <= strlen(part) ? part + size : at + 1;
    }
    return last;
}

static bool has_param(const NativeKernel *kernel, const char *name) {
    for (uint32_t i = 0; i < kernel->params.count; i++)
        if (!strcmp(kernel->params.items[i].info.name, name))
            return true;
    return false;
}

// The __constant__ variables that a kernel uses follow its own parameters, as uniform blocks.
static void add_constants(Arena *arena, NativeKernel *kernel, PtxSymbols constants,
                          const Map *symbols, const char *source) {
    for (uint32_t i = 0; i < constants.count; i++) {
        const char *symbol = constants.items[i]->name;
        const DebugEntry *variable = map_get(symbols, symbol, strlen(symbol));
        if (variable && variable->origin)
            variable = variable->origin;
        if (!variable || !variable->name || is_const(variable->type))
            continue;
        Sized value = describe_type(&(Walk){arena}, variable->type, 0);
        const char *name = unqualified(arena, variable->name);
        Param param = native_value(arena, name, value.layout, value.size);
        if (has_param(kernel, name))
            param.info.name = arena_format(arena, "::%s", symbol);
        param.info.kind = SHOAL_PARAM_UNIFORM;
        param.info.optional = has_initial_value(constants.items[i], name, source);
        param.symbol = symbol;
        if (value.size)
            PUSH(arena, kernel->params, param);
    }
}

// Overloads share a name, so they go by their symbols.
static void name_overloads(Arena *arena, NativeKernels *kernels) {
    Map first = {0};
    for (uint32_t i = 0; i < kernels->count; i++) {
        NativeKernel *kernel = &kernels->items[i];
        void **slot = map_slot(arena, &first, kernel->name, strlen(kernel->name));
        NativeKernel *namesake = *slot;
        if (namesake) {
            namesake->name = namesake->symbol;
            kernel->name = kernel->symbol;
        }
        *slot = kernel;
    }
}

Bytes cuda_inspect(Arena *arena, void *state, const Program *program) {
    const CudaDevice *device = state;
    const char *text = cuda_compile(arena, device->nvrtc, device->adapter->architecture, program,
                                    program->source.data, true)
                           .data;
    Ptx ptx = ptx_read(arena, text);
    NativeKernels kernels = {0};
    Map symbols = {0};
    for (uint32_t i = 0; i < ptx.symbols.count; i++) {
        PtxSymbol *entry = ptx.symbols.items[i];
        if (!entry->is_kernel)
            continue;
        if (!kernels.count)
            symbols = dwarf_read_symbols(arena, text);
        NativeKernel kernel = describe_kernel(arena, &symbols, entry);
        add_constants(arena, &kernel, ptx_constants_of(arena, &ptx, entry), &symbols,
                      program->source.data);
        PUSH(arena, kernels, kernel);
    }
    name_overloads(arena, &kernels);
    return native_describe(arena, &kernels);
}
