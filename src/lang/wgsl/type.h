// WGSL's types. All but structs are interned, so equal types are the same pointer.
#pragma once

#include "spirv/cooperative.h"

typedef struct Compiler Compiler;
typedef struct Expr Expr;
typedef struct Type Type;

typedef struct Position {
    uint32_t offset, line, column;
} Position;

// In the order in which an abstract integer prefers them.
typedef enum ScalarKind {
    SCALAR_NONE,
    SCALAR_ABSTRACT_INT,
    SCALAR_I32,
    SCALAR_U32,
    SCALAR_I64,
    SCALAR_U64,
    SCALAR_ABSTRACT_FLOAT,
    SCALAR_F32,
    SCALAR_F16,
    SCALAR_F64,
    SCALAR_BOOL,
    SCALAR_COUNT
} ScalarKind;

typedef enum TypeKind {
    TYPE_SCALAR,
    TYPE_VECTOR,
    TYPE_MATRIX,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_SUBGROUP_MATRIX,
    TYPE_ATOMIC,
    TYPE_BUFFER,
    TYPE_POINTER,
    TYPE_TEXTURE,
    TYPE_SAMPLER,
    TYPE_COMPARISON_SAMPLER
} TypeKind;

typedef enum Space {
    SPACE_FUNCTION,
    SPACE_PRIVATE,
    SPACE_WORKGROUP,
    SPACE_UNIFORM,
    SPACE_STORAGE,
    SPACE_IMMEDIATE,
    SPACE_HANDLE
} Space;

typedef enum Access { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_READ_WRITE } Access;

// What a type holds, at any depth.
enum {
    HOLDS_BOOL = 1,
    HOLDS_ATOMIC = 2,
    HOLDS_RUNTIME_ARRAY = 4,
    HOLDS_OVERRIDE_ARRAY = 8,
    HOLDS_LOOSE_LAYOUT = 16, // one that std140 cannot express
    HOLDS_SUBGROUP_MATRIX = 32,
    HOLDS_PACKED = 64, // see check_packed.c
};

enum {
    TEXTURE_SAMPLED = 1,
    TEXTURE_DEPTH = 2,
    TEXTURE_STORAGE = 4,
    TEXTURE_EXTERNAL = 8,
    TEXTURE_MULTISAMPLED = 16,
    TEXTURE_ARRAYED = 32,
};

typedef struct TextureShape {
    const char *name;
    SpvDim dim;
    uint32_t flags;
} TextureShape;

typedef struct TexelFormat {
    const char *name;
    SpvImageFormat format;
    ScalarKind scalar;
    bool blue_first;
} TexelFormat;

typedef struct Member {
    const char *name;
    Type *type;
    const struct Attribute *attributes;
    uint32_t offset, end;
} Member;

// The structs that built-in functions return.
typedef enum ResultStruct { RESULT_FREXP, RESULT_MODF, RESULT_EXCHANGE } ResultStruct;

// A type has a SPIR-V form for values, one with offsets for buffers, and one for a whole buffer.
typedef enum Layout { LAYOUT_NONE, LAYOUT_EXPLICIT, LAYOUT_BLOCK, LAYOUT_COUNT } Layout;

typedef struct SubgroupMatrix {
    MatrixUse use;
    uint32_t columns, rows;
    bool of_bytes; // it holds i8 or u8, and its Type.element is i32 or u32
} SubgroupMatrix;

struct Type {
    TypeKind kind;
    ScalarKind scalar;     // what its leaves or texels are; none for a user's struct or a pointer
    uint8_t columns, rows; // 1 and 1 for a scalar, 1 and N for a vector
    uint8_t holds, depth;
    Space space;
    Access access;
    uint32_t count; // of members, components, columns, elements or bytes; 0 if not yet known
    uint32_t size, align;
    Type *element;  // also a matrix's column, and what a pointer or atomic holds
    Expr *length;   // of an array or buffer that an override sizes
    Type *unpacked; // of a packed element: what it is read and written as
    const char *name;
    Member *members;
    Map member_index;
    ResultStruct result; // of a struct that has a `scalar`
    const TextureShape *shape;
    const TexelFormat *format;
    SubgroupMatrix matrix;
    Inst *emitted[LAYOUT_COUNT];
};

static inline bool is_integer(ScalarKind scalar) {
    return scalar >= SCALAR_ABSTRACT_INT && scalar <= SCALAR_U64;
}

static inline bool is_float(ScalarKind scalar) {
    return scalar >= SCALAR_ABSTRACT_FLOAT && scalar <= SCALAR_F64;
}

static inline bool is_unsigned(ScalarKind scalar) {
    return scalar == SCALAR_U32 || scalar == SCALAR_U64;
}

static inline bool is_abstract(ScalarKind scalar) {
    return scalar == SCALAR_ABSTRACT_INT || scalar == SCALAR_ABSTRACT_FLOAT;
}

static inline uint32_t scalar_bits(ScalarKind scalar) {
    bool narrow = scalar == SCALAR_I32 || scalar == SCALAR_U32 || scalar == SCALAR_F32 ||
                  scalar == SCALAR_BOOL;
    return scalar == SCALAR_F16 ? 16 : narrow ? 32 : 64;
}

// A scalar, vector or matrix.
static inline bool has_lanes(const Type *type) {
    return type->kind <= TYPE_MATRIX;
}

static inline uint32_t lane_count(const Type *type) {
    return type->columns * type->rows;
}

static inline bool is_integer_scalar(const Type *type) {
    return type->kind == TYPE_SCALAR && is_integer(type->scalar);
}

static inline bool is_plain(const Type *type) {
    return type->kind <= TYPE_ATOMIC;
}

static inline bool is_handle(const Type *type) {
    return type->kind >= TYPE_TEXTURE;
}

static inline bool is_constructible(const Type *type) {
    return is_plain(type) &&
           !(type->holds & (HOLDS_ATOMIC | HOLDS_RUNTIME_ARRAY | HOLDS_OVERRIDE_ARRAY));
}

static inline uint32_t element_stride(const Type *type) {
    return round_up(type->element->size, type->element->align);
}

static inline Type *part_type(const Type *type, uint32_t index) {
    return type->kind == TYPE_STRUCT ? type->members[index].type : type->element;
}

// With one element in its runtime-sized array, if it has one.
static inline uint32_t least_size(const Type *type) {
    bool open = type->kind == TYPE_STRUCT && type->holds & HOLDS_RUNTIME_ARRAY;
    return open ? type->members[type->count - 1].end : type->size;
}

static inline uint32_t texture_coordinates(const Type *texture) {
    return texture->shape->dim == SpvDim1D ? 1 : texture->shape->dim == SpvDim2D ? 2 : 3;
}

static inline bool has_levels(const Type *texture) {
    return !(texture->shape->flags & (TEXTURE_STORAGE | TEXTURE_EXTERNAL | TEXTURE_MULTISAMPLED));
}

extern const char *const wgsl_scalar_names[SCALAR_COUNT];
extern const char *const wgsl_space_names[SPACE_HANDLE + 1];
extern const char *const wgsl_access_names[ACCESS_READ_WRITE + 1];
extern const char *const wgsl_matrix_names[MATRIX_RESULT + 1];

// The type that these four words stand for. A new one is all zeros but for its kind.
Type *wgsl_intern(Compiler *c, TypeKind kind, const void *first, const void *second,
                  uint64_t number);
Type *wgsl_matrix(Compiler *c, ScalarKind scalar, uint32_t columns, uint32_t rows);
// One row gives the scalar.
Type *wgsl_vector(Compiler *c, ScalarKind scalar, uint32_t rows);
Type *wgsl_scalar(Compiler *c, ScalarKind scalar);
// With neither a count nor a length it is runtime-sized.
Type *wgsl_array(Compiler *c, Position at, Type *element, uint64_t count, Expr *length);
// Its alignment is that of the smallest scalar that the program may use.
Type *wgsl_buffer(Compiler *c, uint32_t size, Expr *length);
Type *wgsl_atomic(Compiler *c, ScalarKind scalar);
Type *wgsl_subgroup_matrix(Compiler *c, ScalarKind scalar, SubgroupMatrix matrix);
Type *wgsl_pointer(Compiler *c, Space space, Type *element, Access access);
Type *wgsl_sampler(Compiler *c, TypeKind kind);
Type *wgsl_texture(Compiler *c, const TextureShape *shape, ScalarKind scalar,
                   const TexelFormat *format, Access access);
Type *wgsl_struct(Compiler *c, const char *name, uint32_t capacity);
// A size or alignment of 0 is the type's own.
void wgsl_add_member(Compiler *c, Position at, Type *type, Member member, uint64_t size,
                     uint64_t align);
Type *wgsl_result_struct(Compiler *c, ResultStruct which, Type *first);

// The kind that both convert to automatically, or none.
ScalarKind wgsl_common_scalar(ScalarKind a, ScalarKind b);
// The same shape with other leaves.
Type *wgsl_with_scalar(Compiler *c, Type *type, ScalarKind scalar);
// The type that both convert to automatically, or NULL.
Type *wgsl_common_type(Compiler *c, Type *a, Type *b);
Type *wgsl_concrete(Compiler *c, Type *type);
const char *wgsl_type_name(Compiler *c, const Type *type);
