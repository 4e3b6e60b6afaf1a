// Built-in functions and operators: what they take, and how they are evaluated and emitted.
#pragma once

#include "lang/wgsl/compiler.h"

typedef enum BuiltinOp {
    // Each component by itself.
    OP_REAL, // Builtin.real
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_NEGATE,
    OP_NOT,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_COMPARE,
    OP_SELECT,
    OP_ABS,
    OP_SIGN,
    OP_MIN,
    OP_MAX,
    OP_CLAMP,
    OP_SATURATE,
    OP_ATAN2,
    OP_POW,
    OP_STEP,
    OP_FMA,
    OP_MIX,
    OP_SMOOTHSTEP,
    OP_LDEXP,
    OP_QUANTIZE,
    OP_COUNT_LEADING,
    OP_COUNT_ONES,
    OP_COUNT_TRAILING,
    OP_FIRST_LEADING,
    OP_FIRST_TRAILING,
    OP_REVERSE_BITS,
    OP_EXTRACT_BITS,
    OP_INSERT_BITS,
    // Whole vectors and matrices.
    OP_ALL,
    OP_ANY,
    OP_DOT,
    OP_DOT_PACKED,
    OP_CROSS,
    OP_LENGTH,
    OP_DISTANCE,
    OP_NORMALIZE,
    OP_FACE_FORWARD,
    OP_REFLECT,
    OP_REFRACT,
    OP_DETERMINANT,
    OP_TRANSPOSE,
    OP_FREXP,
    OP_MODF,
    OP_PACK,
    OP_UNPACK,
    // Only at run time.
    OP_ARRAY_LENGTH,
    OP_BUFFER_LENGTH,
    OP_RANDOM,
    OP_VIEW,
    OP_DERIVATIVE,
    OP_ATOMIC,
    OP_BARRIER,
    OP_UNIFORM_LOAD,
    OP_WORKGROUP, // its detail is an SpvGroupOperation
    OP_SUBGROUP,
    OP_SUBGROUP_MATRIX,
    OP_TEXTURE,
    OP_DEBUG_PRINT,
    OP_DEBUG_ASSERT,
    OP_FIRST_WHOLE = OP_ALL,
    OP_FIRST_RUNTIME = OP_ARRAY_LENGTH,
} BuiltinOp;

// Builtin.detail, for the operations that they are named after. A barrier's is its memory
// semantics, and a texture function's is a bit for each SpvDim that it takes.
enum { COMPARE_LESS = 1, COMPARE_EQUAL = 2, COMPARE_GREATER = 4 };
enum { PACK_SIGNED = 1, PACK_NORMALIZED = 2, PACK_CLAMPED = 4 };
enum {
    SUBGROUP_LITERAL = 3, // an SpvGroupOperation, or the direction of a quad's swap
    SUBGROUP_ARITHMETIC = 4,
    SUBGROUP_SAME_RESULT = 8,    // in every thread
    SUBGROUP_SAME_ARGUMENT = 16, // the second must be uniform
    SUBGROUP_CONSTANT_ARGUMENT = 32,
};

// In a code: it is of GLSL.std.450.
enum { EXTENDED = 0x8000 };

// `forms` lists overloads, as in "SV S>SV|S SV>SV". Each parameter, and the result after the '>',
// is a letter for its scalar and maybe one for its shape.
//
//   S  the same throughout, from `scalars`    N  a scalar or vector, the same size throughout
//   b  bool   i  i32   u  u32   f  f32        V  likewise, but a vector     2 3 4  that vector
//   x  i32 or u32                             M  matCxR   Q  matCxC   T  matRxC
//   e  i32, abstract if S is                  C  vecC     R  vecR     K  matKxC   P  matKxR
//
// These are pointers: A to atomic<S>, B to a buffer, R to a runtime-sized array, and W to workgroup
// memory. As a result, W is what that holds, and 0, 1 and 2 are those ResultStructs.
//
// A texture function has instead a TextureRole for each parameter, and `scalars` holds the
// TEXTURE_ flags that its texture may have. A function on subgroup matrices has its parameters as a
// message shows them, and their number as its `detail`.
typedef struct Builtin {
    const char *name;
    const char *forms;
    uint16_t scalars; // a bit for each ScalarKind
    BuiltinOp op;
    // The instruction for floats, signed and unsigned integers, and bools. 0 repeats the one
    // before.
    uint16_t codes[4];
    uint16_t detail;
    double (*real)(double);
} Builtin;

typedef enum TextureRole {
    ROLE_TEXTURE = 't',
    ROLE_SAMPLER = 's',
    ROLE_COMPARER = 'c',
    ROLE_COMPONENT = 'k', // absent for a depth texture
    ROLE_POINT = 'p',
    ROLE_TEXEL = 'x',
    ROLE_LAYER = 'a', // absent unless the texture is arrayed
    ROLE_LEVEL = 'l', // or sample; absent if the texture has neither
    ROLE_OPTIONAL_LEVEL = 'm',
    ROLE_LOD = 'd',
    ROLE_BIAS = 'b',
    ROLE_REFERENCE = 'r',
    ROLE_GRADIENT = 'g',
    ROLE_OFFSET = 'o', // optional
    ROLE_VALUE = 'v',
} TextureRole;

// Ends with a NULL name.
extern const Builtin wgsl_builtins[];
const Builtin *wgsl_operator(TokenKind token, uint32_t operands);
// Sets the call's type, and converts its arguments, for the form that fits them.
void wgsl_choose_overload(Compiler *c, Expr *call);

static inline uint32_t builtin_code(const Builtin *builtin, ScalarKind scalar) {
    uint32_t index = scalar == SCALAR_BOOL ? 3 : is_unsigned(scalar) ? 2 : is_integer(scalar);
    while (index && !builtin->codes[index])
        index--;
    return builtin->codes[index];
}

// What an atomic or a texture function does to its first argument.
static inline Access builtin_access(const Builtin *builtin) {
    SpvOp op = builtin->codes[0];
    if (op == SpvOpAtomicStore || op == SpvOpImageWrite)
        return ACCESS_WRITE;
    return builtin->op == OP_ATOMIC && op != SpvOpAtomicLoad ? ACCESS_READ_WRITE : ACCESS_READ;
}
