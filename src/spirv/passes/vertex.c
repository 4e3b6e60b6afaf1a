// Turns a vertex shader into a compute kernel, so that it runs on devices and back ends that draw
// nothing. Its inputs and outputs become private variables, and a new entry point loads the one
// from arrays, calls the old function, and stores the other.
//
//   in float x; out float y;            void wrapper() { uint i = gl_GlobalInvocationID.x;
//   void main() { y = 2 * x; }    =>        x = xs[i]; main(); ys[i] = y; }
#include "spirv/passes/vertex.h"

#include "spirv/analysis/features.h"
#include "spirv/passes/packed.h"
#include "spirv/type_layout.h"

// The code that is put round the vertex shader's own function.
typedef struct Wrapper {
    Builder builder;
    const Target *target;
    Inst *vertex;
} Wrapper;

// How the data of an attribute that is a scalar or a vector is stored.
static Packed format_of(const shoal_param *param, const ParamVariant *variant) {
    const shoal_layout *own = param->layout->element;
    return (Packed){NULL, variant->type ? variant->type : own->type,
                    variant->channels ? variant->channels : (uint32_t)MAX(own->count, 1)};
}

static bool has_channels(const shoal_param *param) {
    return param->layout->element->kind <= SHOAL_LAYOUT_VECTOR;
}

uint64_t attribute_size(const shoal_param *param, const ParamVariant *variant) {
    Packed format = format_of(param, variant);
    return has_channels(param) ? shoal_type_size(format.type) * format.channels
                               : param->layout->stride;
}

// Data may be narrower than the attribute, and a float input takes integers. Any other mismatch is
// more likely a mistake than a wish.
static bool converts(shoal_type data, shoal_type own, bool output) {
    size_t size = shoal_type_size(data);
    bool narrower = size < shoal_type_size(own);
    if (data == own || scalar_is_real(data))
        return data == own || (scalar_is_real(own) && narrower);
    if (scalar_is_real(own))
        return !output && size <= 4;
    return narrower && (output || scalar_is_signed(own) || !scalar_is_signed(data));
}

static Packed make_channels(const Wrapper *wrapper, const Param *param,
                            const ParamVariant *variant) {
    Module *module = wrapper->builder.module;
    const shoal_layout *own = param->info.layout->element;
    Packed format = format_of(&param->info, variant);
    if (!converts(format.type, own->type, param->info.optional))
        arena_fail(module->arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is %s in the kernel, and the data is %s; convert it to %s",
                   param->info.name, own->name, shoal_type_name(format.type),
                   shoal_type_name(own->type));
    Packed packed =
        packed_new(module, wrapper->target, format.type, format.channels, param->info.name);
    if (packed.shares_words && variant->shifted)
        arena_fail(module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "this device cannot address the narrow data of '%s' from that offset; start the "
                   "range at a multiple of 256 vertices",
                   param->info.name);
    return packed;
}

static Inst *make_composites(Module *module, const Param *param) {
    return array_buffer(module, type_of_layout(module, param->info.layout, 16), param->info.name);
}

static Inst *value_pointer(Builder *builder, const Param *param) {
    if (param->member == NO_MEMBER)
        return param->inst;
    return build_access(builder, param->inst, INSTS(constant_u32(builder->module, param->member)));
}

// These two give the attribute's buffer.
static Inst *read_input(Wrapper *wrapper, const Param *param, const ParamVariant *variant) {
    Builder *builder = &wrapper->builder;
    Inst *type = type_child(param->inst->type, 0);
    if (!has_channels(&param->info)) {
        Inst *buffer = make_composites(builder->module, param);
        Inst *element = build_element(builder, buffer, wrapper->vertex);
        build_store(builder, param->inst, load_laid_out(builder, element, type));
        return buffer;
    }
    Packed packed = make_channels(wrapper, param, variant);
    Inst *channels[4];
    packed_load(builder, &packed, wrapper->vertex, channels);
    for (uint32_t i = 0; i < type_components(type); i++)
        channels[i] = build_convert(builder, type_scalar(type), channels[i]);
    build_store(builder, param->inst, build_vector(builder, channels, type_components(type)));
    return packed.buffer;
}

static Inst *write_output(Wrapper *wrapper, const Param *param, const ParamVariant *variant) {
    Builder *builder = &wrapper->builder;
    Module *module = builder->module;
    Inst *value = build_load(builder, value_pointer(builder, param));
    if (!has_channels(&param->info)) {
        Inst *buffer = make_composites(module, param);
        store_laid_out(builder, build_element(builder, buffer, wrapper->vertex), value);
        return buffer;
    }
    Packed packed = make_channels(wrapper, param, variant);
    Inst *channels[4], *scalar = packed_scalar(module, &packed);
    for (uint32_t i = 0; i < packed.channels; i++)
        channels[i] = i < type_components(value->type)
                          ? build_convert(builder, scalar, build_component(builder, value, i))
                          : missing_channel(module, scalar, i);
    packed_store(builder, &packed, wrapper->vertex, channels);
    return packed.buffer;
}

// Inputs and outputs become the thread's own variables, which start as zeros.
static void make_private(Wrapper *wrapper, Inst *variable) {
    Builder *builder = &wrapper->builder;
    Inst *type = type_child(variable->type, 0);
    const Decoration *builtin = find_decoration(variable, NO_MEMBER, SpvDecorationBuiltIn);
    bool is_index = builtin && builtin->value == SpvBuiltInVertexIndex;
    pointer_set_storage(builder->module, variable, SpvStorageClassPrivate);
    variable->decorations = NULL;
    if (type->op == SpvOpTypeStruct && find_decoration(type, NO_MEMBER, SpvDecorationBlock))
        type->decorations = NULL;
    if (variable->uses && variable->count == 1)
        build_store(builder, variable,
                    is_index ? build_convert(builder, type, wrapper->vertex)
                             : constant_null(builder->module, type));
}

static void transfer(Wrapper *wrapper, Signature *signature, const ParamVariant *params,
                     bool outputs) {
    for (uint32_t i = 0; i < signature->info.param_count; i++) {
        Param *param = &signature->params[i];
        if (param->info.kind != SHOAL_PARAM_ATTRIBUTE || param->info.optional != outputs)
            continue;
        Inst *buffer = NULL;
        if (outputs && param->info.written && params[i].given)
            buffer = write_output(wrapper, param, &params[i]);
        else if (!outputs && param->info.used)
            buffer = read_input(wrapper, param, &params[i]);
        param->inst = buffer;
        param->member = NO_MEMBER;
    }
}

void vertex_to_compute(Module *module, EntryPoint *entry, Signature *signature,
                       const Target *target, const ParamVariant *params) {
    Inst *shader = entry->function;
    Wrapper wrapper = {{.module = module, .line = shader->line}, target};
    Builder *builder = &wrapper.builder;
    entry->function = build_function(builder, operand(shader, 1));
    Inst *ids = builtin_variable(module, SpvBuiltInGlobalInvocationId,
                                 type_vector(module, type_u32(module), 3));
    wrapper.vertex = build_extract(builder, build_load(builder, ids), 0);
    EACH_CHILD (global, module->globals)
        if (global->op == SpvOpVariable && global != ids && !is_subgroup_variable(global) &&
            (pointer_storage(global) == SpvStorageClassInput ||
             pointer_storage(global) == SpvStorageClassOutput))
            make_private(&wrapper, global);

    transfer(&wrapper, signature, params, false);
    BUILD(builder, SpvOpFunctionCall, shader->type, shader);
    transfer(&wrapper, signature, params, true);
    build(builder, SpvOpReturn, NULL, NULL, 0);

    entry->model = SpvExecutionModelGLCompute;
    entry->modes.count = 0;
    // The user did not choose the workgroup and cannot see it, so it shrinks to fit the device.
    uint32_t most =
        MIN(wrapper.target->max_workgroup_threads, wrapper.target->max_workgroup_size[0]);
    entry->local_size[0] = constant_u32(module, MIN(VERTEX_LOCAL_SIZE, most));
    entry->local_size[1] = entry->local_size[2] = constant_u32(module, 1);
    drop_capability(module, SpvCapabilityClipDistance);
    drop_capability(module, SpvCapabilityCullDistance);
    drop_capability(module, SpvCapabilityTransformFeedback);
    drop_capability(module, SpvCapabilityDrawParameters);
}
