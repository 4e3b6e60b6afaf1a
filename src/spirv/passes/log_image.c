// A kernel may use every storage binding that a device has, which leaves none for the fault log.
// Images have bindings of their own, so the same memory is then bound as an image of one row:
//
//     buffer { uint log[]; };             uniform uimageBuffer log;
//     atomicCompSwap(log[i], a, b);  =>   imageAtomicCompSwap(log, i, a, b);
//     log[i] = v;                         imageAtomicExchange(log, i, v);
#include "spirv/builder.h"
#include "spirv/passes/shader_forms.h"

static Inst *find_buffer(Module *module, uint32_t binding) {
    EACH_CHILD (global, module->globals) {
        const Decoration *bound = find_decoration(global, NO_MEMBER, SpvDecorationBinding);
        if (bound && bound->value == binding &&
            pointer_storage(global) == SpvStorageClassStorageBuffer)
            return global;
    }
    return NULL;
}

// Only atomic instructions can take a pointer to a texel.
static void use_texel(Module *module, Inst *image, Inst *access, Inst *index) {
    Builder builder = builder_before(module, access);
    Inst *word = type_u32(module), *zero = constant_u32(module, 0);
    Inst *texel = BUILD(&builder, SpvOpImageTexelPointer,
                        type_pointer(module, SpvStorageClassImage, word), image, index, zero);
    if (access->op != SpvOpStore) {
        inst_set_operand(access, 0, texel);
        return;
    }
    BUILD(&builder, SpvOpAtomicExchange, word, texel, constant_u32(module, SpvScopeDevice), zero,
          operand(access, 1));
    inst_remove(access);
}

void make_log_an_image(Module *module, uint32_t binding, uint32_t image_binding) {
    Inst *log = find_buffer(module, binding);
    Inst *type = type_image(module, type_u32(module), SpvDimBuffer, false, false, false, true,
                            SpvImageFormatR32ui);
    Inst *image = global_variable(module, SpvStorageClassUniformConstant, type, NULL);
    module_add_capability(module, SpvCapabilityImageBuffer);
    decorate(module, image, SpvDecorationBinding, image_binding);
    if (find_decoration(log, NO_MEMBER, SpvDecorationDescriptorSet))
        decorate(module, image, SpvDecorationDescriptorSet, 0);
    while (log->uses) {
        Inst *chain = log->uses->user;
        while (chain->uses)
            use_texel(module, image, chain->uses->user, operand(chain, 2));
        inst_remove(chain);
    }
    inst_remove(log);
}
