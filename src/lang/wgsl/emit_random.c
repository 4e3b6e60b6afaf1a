// Shoal's own random functions, which are calls of lang/math/random.wgsl.
#include "lang/wgsl/emit.h"

#include "spirv/math_library.h"
#include "spirv/passes/edit.h"
#include "spirv/passes/import.h"

#include <string.h>

// The library takes 64 bits, as a low word and a high one.
static Inst *emit_two_words(Emitter *e, const Expr *argument) {
    Inst *value = wgsl_emit_value(e, argument), *word = type_u32(e->module);
    if (argument->type->kind == TYPE_VECTOR)
        return value;
    return BUILD(&e->builder, SpvOpCompositeConstruct, type_vector(e->module, word, 2),
                 build_cast(&e->builder, word, value), constant_u32(e->module, 0));
}

Inst *wgsl_emit_random_call(Emitter *e, const Expr *call) {
    Inst *seed = emit_two_words(e, call->operands[0]),
         *index = emit_two_words(e, call->operands[1]);
    wgsl_emit_at(e, call->at);
    const char *name = call->builtin->name;
    Inst **function = (Inst **)map_slot(e->c->arena, &e->imports, name, strlen(name));
    if (!*function) {
        Module *library;
        Inst *original =
            math_library_compile(e->module->arena, name, 32, &(Arithmetic){0}, &library);
        *function = import_function(e->module, library, original);
        inst_move(*function, e->module->functions, NULL);
    }
    Inst *result = BUILD(&e->builder, SpvOpFunctionCall, (*function)->type, *function, seed, index);
    bool wants_one_word = call->type->kind == TYPE_SCALAR && call->type->scalar == SCALAR_U32;
    return wants_one_word ? build_extract(&e->builder, result, 0) : result;
}
