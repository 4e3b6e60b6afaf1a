// Replaces each function of floats that the driver does not compute accurately by code from the
// math library. The library is for scalars of 32 and 64 bits, so an f16 is computed in f32.
//
//     v = exp(u)        becomes        v = vec2(real_exp(u.x), real_exp(u.y)), inlined
#include "spirv/math_library.h"
#include "spirv/passes/import.h"
#include "spirv/passes/reals.h"

#include <string.h>

typedef struct Linker {
    const Lowering *lowering;
    Cfg cfg;           // of the function in hand
    Map functions;     // by name and width
    InstList imported; // the same functions, which are in no module's list
} Linker;

static const char *const library_names[GLSLstd450Count] = {
    [GLSLstd450Sin] = "circular",    [GLSLstd450Cos] = "circular",
    [GLSLstd450Tan] = "circular",    [GLSLstd450Asin] = "asin",
    [GLSLstd450Acos] = "acos",       [GLSLstd450Atan] = "atan",
    [GLSLstd450Sinh] = "sinh",       [GLSLstd450Cosh] = "cosh",
    [GLSLstd450Tanh] = "tanh",       [GLSLstd450Asinh] = "asinh",
    [GLSLstd450Acosh] = "acosh",     [GLSLstd450Atanh] = "atanh",
    [GLSLstd450Atan2] = "atan2",     [GLSLstd450Pow] = "pow",
    [GLSLstd450Exp] = "exp",         [GLSLstd450Log] = "log",
    [GLSLstd450Exp2] = "exp2",       [GLSLstd450Log2] = "log2",
    [GLSLstd450Sqrt] = "sqrt",       [GLSLstd450Ldexp] = "ldexp",
    [GLSLstd450ModfStruct] = "modf", [GLSLstd450FrexpStruct] = "frexp",
    [GLSLstd450Length] = "length",   [GLSLstd450Normalize] = "normalize",
};

static const char *library_name(const Inst *inst) {
    return inst->op == SpvOpFDiv                     ? "divide"
           : inst->op == SpvOpFRem                   ? "remainder"
           : called_function(inst) < GLSLstd450Count ? library_names[called_function(inst)]
                                                     : NULL;
}

static bool takes_whole_vector(const Inst *inst) {
    return called_function(inst) == GLSLstd450Length ||
           called_function(inst) == GLSLstd450Normalize;
}

static bool gives_pair(const Inst *inst) {
    return called_function(inst) == GLSLstd450ModfStruct ||
           called_function(inst) == GLSLstd450FrexpStruct;
}

static bool driver_suffices(const Lowering *lowering, const Inst *inst) {
    const Arithmetic *arithmetic = &lowering->target->arithmetic;
    bool rough = may_approximate(lowering, inst);
    if (inst->op == SpvOpFDiv || called_function(inst) == GLSLstd450Sqrt)
        return rough || arithmetic->ieee_division;
    if (takes_whole_vector(inst) || gives_pair(inst))
        return false;
    return arithmetic->c_functions || (rough && arithmetic->approximations);
}

// Where fma is emulated, a product and a sum serve the library as well, and are far quicker.
static Inst *split_fma(const Lowering *lowering, Builder *builder, Inst *inst) {
    (void)lowering;
    if (called_function(inst) != GLSLstd450Fma)
        return NULL;
    Inst *product = build_multiply(builder, argument(inst, 0), argument(inst, 1));
    return build_add(builder, product, argument(inst, 2));
}

static Inst *library_function(Linker *linker, const char *name, uint32_t bits) {
    Module *module = linker->lowering->module, *library = NULL;
    const Arithmetic *arithmetic = &linker->lowering->target->arithmetic;
    const char *key = arena_format(module->arena, "%s %u", name, bits);
    void **slot = map_slot(module->arena, &linker->functions, key, strlen(key));
    if (*slot)
        return *slot;
    Inst *function = math_library_compile(module->arena, name, bits, arithmetic, &library);
    function = import_function(module, library, function);
    if (arithmetic->slow_fma)
        rewrite_each(linker->lowering, function, split_fma);
    // Its error terms would be simplified away otherwise, even in a kernel that is fast.
    forbid_contraction(module, function);
    PUSH(module->arena, linker->imported, function);
    return *slot = function;
}

// An exponent is signed, whatever its type says, and one of 64 bits must not wrap.
static Inst *narrow_exponent(Builder *builder, Inst *exponent) {
    Module *module = builder->module;
    uint32_t count = type_components(exponent->type);
    Inst *type = type_vector(module, type_int(module, type_bits(exponent->type), true), count);
    Inst *narrow = type_vector(module, type_int(module, 32, true), count);
    exponent = build_cast(builder, type, exponent);
    if (type_bits(type) == 64)
        exponent =
            BUILD_MATH(builder, SClamp, exponent, constant_bits(module, type, (uint64_t)INT32_MIN),
                       constant_bits(module, type, INT32_MAX));
    return type == narrow ? exponent : BUILD(builder, SpvOpSConvert, narrow, exponent);
}

static Inst *widened(Builder *builder, Inst *scalar) {
    bool half = scalar->type->op == SpvOpTypeFloat && type_bits(scalar->type) == 16;
    return half ? build_convert(builder, type_float(builder->module, 32), scalar) : scalar;
}

// A call that gives the same, and that has run by the time the cursor is reached; or NULL. Calls
// are made in the order of the code, so one in the cursor's own block is ahead of it.
static Inst *earlier_call(const Linker *linker, const Builder *builder, const Inst *function,
                          Inst *const *arguments, uint32_t count) {
    enum { MAX_CANDIDATES = 16 };
    const Operand *use = function->uses;
    for (int i = 0; use && i < MAX_CANDIDATES; i++, use = use->next_use) {
        Inst *call = use->user;
        uint32_t same = 0;
        while (same < count && operand(call, 1 + same) == arguments[same])
            same++;
        if (same == count && call->parent->parent == builder->block->parent &&
            dominates(block_of(&linker->cfg, call->parent), block_of(&linker->cfg, builder->block)))
            return call;
    }
    return NULL;
}

static Inst *call_library(Linker *linker, Builder *builder, const Inst *inst,
                          Inst *const *arguments, uint32_t count) {
    Inst *function = library_function(linker, library_name(inst), type_bits(arguments[0]->type));
    Inst *call = earlier_call(linker, builder, function, arguments, count);
    if (call)
        return call;
    call = BUILD(builder, SpvOpFunctionCall, function->type, function);
    for (uint32_t i = 0; i < count; i++)
        inst_add_operand(builder->module, call, arguments[i]);
    return call;
}

// One component of the result, in at least 32 bits.
static Inst *compute_component(Linker *linker, Builder *builder, const Inst *inst, uint32_t index) {
    Inst *arguments[2] = {widened(builder, build_component(builder, argument(inst, 0), index))};
    uint32_t count = MIN(argument_count(inst), 2);
    if (count == 2)
        arguments[1] = widened(builder, build_component(builder, argument(inst, 1), index));
    enum GLSLstd450 function = called_function(inst);
    if (driver_suffices(linker->lowering, inst))
        return function ? build_math(builder, function, arguments, count)
                        : build(builder, inst->op, arguments[0]->type, arguments, count);
    Inst *result = call_library(linker, builder, inst, arguments, count);
    bool circular = function >= GLSLstd450Sin && function <= GLSLstd450Tan;
    return circular ? build_extract(builder, result, function - GLSLstd450Sin) : result;
}

static Inst *gather(Builder *builder, Inst *type, Inst *const *values) {
    Inst *parts[4];
    for (uint32_t i = 0; i < type_components(type); i++)
        parts[i] = build_convert(builder, type_scalar(type), values[i]);
    return build_vector(builder, parts, type_components(type));
}

// The struct of modf or frexp, from a vector of two floats for each component.
static Inst *gather_pairs(Builder *builder, Inst *type, Inst *const *pairs) {
    Inst *members[2], *parts[4] = {NULL};
    for (uint32_t member = 0; member < 2; member++) {
        Inst *member_type = type_child(type, member), *scalar = type_scalar(member_type);
        for (uint32_t i = 0; i < type_components(member_type); i++) {
            parts[i] = build_extract(builder, pairs[i], member);
            if (scalar->op == SpvOpTypeInt)
                parts[i] = BUILD(builder, SpvOpConvertFToS, scalar, parts[i]);
        }
        members[member] = gather(builder, member_type, parts);
    }
    return build(builder, SpvOpCompositeConstruct, type, members, 2);
}

static Inst *compute(Linker *linker, Builder *builder, const Inst *inst) {
    Inst *x = argument(inst, 0), *parts[5] = {NULL};
    uint32_t count = type_components(x->type);
    if (!takes_whole_vector(inst)) {
        for (uint32_t i = 0; i < count; i++)
            parts[i] = compute_component(linker, builder, inst, i);
        return gives_pair(inst) ? gather_pairs(builder, inst->type, parts)
                                : gather(builder, inst->type, parts);
    }
    for (uint32_t i = 0; i < 4; i++)
        parts[i] = widened(builder, build_extract(builder, x, MIN(i, count - 1)));
    parts[4] = constant_u32(builder->module, count);
    Inst *result = call_library(linker, builder, inst, parts, 5);
    for (uint32_t i = 0; i < type_components(inst->type); i++)
        parts[i] = build_component(builder, result, i);
    return gather(builder, inst->type, parts);
}

static void link_instruction(Linker *linker, Inst *inst) {
    const Lowering *lowering = linker->lowering;
    Builder builder = builder_before(lowering->module, inst);
    if (called_function(inst) == GLSLstd450Ldexp)
        inst_set_operand(inst, 3, narrow_exponent(&builder, operand(inst, 3)));
    // What a driver promises of f32 it need not give for f16.
    if (driver_suffices(lowering, inst) &&
        (type_bits(inst->type) > 16 || may_approximate(lowering, inst)))
        return;
    Inst *result = compute(linker, &builder, inst);
    result->name = inst->name;
    inst_replace(inst, result);
}

void link_math(Lowering *lowering) {
    Linker linker = {lowering, find_cfg(lowering->module, lowering->function)};
    EACH_IN_FUNCTION (inst, lowering->function)
        if (library_name(inst))
            link_instruction(&linker, inst);
    if (linker.imported.count)
        inline_prepared_calls(lowering->module, lowering->function);
    for (uint32_t i = 0; i < linker.imported.count; i++)
        inst_remove(linker.imported.items[i]);
}

static bool is_beyond_spirv(const Inst *inst) {
    enum GLSLstd450 function = called_function(inst);
    return function >= GLSLstd450Radians && function <= GLSLstd450Log2 &&
           type_bits(inst->type) == 64;
}

bool link_wide_functions(Module *module) {
    Linker linker = {&(Lowering){module, .target = &(Target){0}, .variant = &(Variant){0}}};
    bool changed = false;
    EACH_CHILD (function, module->functions) {
        linker.cfg = find_cfg(module, function);
        EACH_IN_FUNCTION (inst, function) {
            if (!is_beyond_spirv(inst))
                continue;
            Builder builder = builder_before(module, inst);
            if (library_name(inst))
                link_instruction(&linker, inst);
            else
                inst_replace(inst, convert_angle(&builder, inst));
            changed = true;
        }
    }
    for (uint32_t i = 0; i < linker.imported.count; i++)
        inst_move(linker.imported.items[i], module->functions, NULL);
    return changed;
}
