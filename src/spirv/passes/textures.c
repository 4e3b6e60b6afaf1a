// Turns textures into buffers of texels, so that every format works on every device. It traces each
// image instruction to its parameter, and replaces it by the arithmetic of texels.c, with the
// format and sampling of this variant. The texture's size comes from the launch.
//
//   %t = ImageFetch %picture (%x, %y)    =>    %t = Load picture[%y * %picture_extent.x + %x],
//                                              kept inside the buffer and converted from its format
#include "spirv/passes/textures.h"

#include "spirv/layout.h"
#include "spirv/opcodes.h"
#include "spirv/passes/texels.h"

typedef struct TextureRewriter {
    Module *module;
    Signature *signature;
    const Target *target;
    const ParamVariant *params;
    LoadExtent *load_extent;
    void *state;
    Packed *buffers;                // for each parameter, once it is used
    Inst *(*probes)[2][PROBE_AXES]; // likewise, for its reads and its writes
} TextureRewriter;

// The optional operands of an image instruction that matter where there is one level.
typedef struct ImageOperands {
    Inst *level, *offset, *four_offsets;
} ImageOperands;

// The parameter that an image comes from or, with `sampler`, that says how to sample it.
static uint32_t find_param(const TextureRewriter *rewriter, Inst *handle, bool sampler) {
    while (handle->op == SpvOpLoad || handle->op == SpvOpCopyObject || handle->op == SpvOpImage ||
           handle->op == SpvOpSampledImage) {
        sampler &= handle->op != SpvOpImage;
        handle = operand(handle, handle->op == SpvOpSampledImage && sampler);
    }
    for (uint32_t i = 0; i < rewriter->signature->info.param_count; i++)
        if (rewriter->signature->params[i].inst == handle)
            return i;
    arena_fail(rewriter->module->arena, SHOAL_ERROR_UNSUPPORTED,
               "the kernel chooses among textures or samplers as it runs; branch instead, and name "
               "one in each arm");
}

static Packed make_buffer(const TextureRewriter *rewriter, const Param *param,
                          const ParamVariant *variant) {
    Module *module = rewriter->module;
    const shoal_param *info = &param->info;
    if (param->unsupported)
        arena_fail(module->arena, SHOAL_ERROR_UNSUPPORTED, "the texture '%s' is %s", info->name,
                   param->unsupported);
    shoal_type seen = info->layout->type;
    shoal_type type = variant->type ? variant->type : info->format_type ? info->format_type : seen;
    uint32_t channels = variant->channels ? variant->channels : info->format_channels;
    bool fits = scalar_is_real(seen)
                    ? scalar_is_real(type) || shoal_type_size(type) < 4
                    : !scalar_is_real(type) && scalar_is_signed(type) == scalar_is_signed(seen);
    if (!fits)
        arena_fail(module->arena, SHOAL_ERROR_ARGUMENT,
                   "the kernel sees the texture '%s' as %s, but it holds %s; make it %s, %s",
                   info->name, shoal_type_name(seen), shoal_type_name(type), shoal_type_name(seen),
                   scalar_is_real(seen)     ? "f16, u16, i16, u8 or i8"
                   : scalar_is_signed(seen) ? "i16 or i8"
                                            : "u16 or u8");
    Packed packed = packed_new(module, rewriter->target, type, channels ? channels : 4, info->name);
    static const SpvDecoration kept[] = {SpvDecorationCoherent, SpvDecorationVolatile};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (find_decoration(param->inst, NO_MEMBER, kept[i]))
            decorate_member(module, type_child(packed.buffer->type, 0), 0, kept[i], 0);
    return packed;
}

static Texture find_texture(TextureRewriter *rewriter, Builder *builder, Inst *handle,
                            bool writes) {
    uint32_t index = find_param(rewriter, handle, false),
             sampler = find_param(rewriter, handle, true);
    const Param *param = &rewriter->signature->params[index];
    if (!rewriter->buffers[index].buffer)
        rewriter->buffers[index] = make_buffer(rewriter, param, &rewriter->params[index]);
    const Inst *image = type_child(param->inst->type, 0);
    if (image->op == SpvOpTypeSampledImage)
        image = operand(image, 0);
    Texture texture = {
        .texels = rewriter->buffers[index],
        .scalar = operand(image, 0),
        .dimensions = param->info.dimensions,
        .layered = param->info.layered,
        .unnormalized = literal(image, 1) == SpvDimRect,
        .sampling = rewriter->params[rewriter->params[sampler].given ? sampler : index].sampling};
    for (uint32_t axis = 0; axis < texture.dimensions + texture.layered; axis++)
        texture.extent[axis] = rewriter->load_extent(rewriter->state, builder, index, axis);
    for (uint32_t axis = 0; axis < PROBE_AXES; axis++) {
        Inst **probe = &rewriter->probes[index][writes][axis];
        if (!*probe)
            *probe = probe_new(rewriter->module, (Probe){index, axis, writes});
        texture.probes[axis] = *probe;
    }
    return texture;
}

static ImageOperands find_operands(const Inst *inst) {
    uint32_t at = 0;
    while (at < inst->count && operand(inst, at))
        at++;
    uint32_t mask = at < inst->count ? literal(inst, at++) : 0;
    ImageOperands found = {0};
    at += (mask & SpvImageOperandsBiasMask) != 0;
    if (mask & SpvImageOperandsLodMask)
        found.level = operand(inst, at++);
    at += mask & SpvImageOperandsGradMask ? 2 : 0;
    if (mask & (SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask))
        found.offset = operand(inst, at);
    if (mask & SpvImageOperandsConstOffsetsMask)
        found.four_offsets = operand(inst, at);
    return found;
}

// The first components of `parts`, as the instruction's own type.
static Inst *as_result(Builder *builder, const Inst *inst, Inst **parts) {
    uint32_t count = type_components(inst->type);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = build_convert(builder, type_scalar(inst->type), parts[i]);
    return build_vector(builder, parts, count);
}

static Inst *texel_as_result(Builder *builder, const Inst *inst, Inst *texel) {
    if (texel->type == inst->type)
        return texel;
    Inst *channels[4];
    for (uint32_t i = 0; i < 4; i++)
        channels[i] = build_extract(builder, texel, i);
    return as_result(builder, inst, channels);
}

static Inst *project(Builder *builder, const Texture *texture, Inst *coordinates) {
    Inst *parts[3], *divisor = build_extract(builder, coordinates, texture->dimensions);
    for (uint32_t axis = 0; axis < texture->dimensions; axis++)
        parts[axis] = BUILD(builder, SpvOpFDiv, divisor->type,
                            build_extract(builder, coordinates, axis), divisor);
    return build_vector(builder, parts, texture->dimensions);
}

static Inst *gather_channel(Builder *builder, const Texture *texture, const Inst *inst) {
    static const uint32_t corners[] = {2, 3, 1, 0};
    ImageOperands extra = find_operands(inst);
    uint64_t channel = 0;
    constant_value(operand(inst, 2), &channel);
    Inst *parts[4];
    for (uint32_t i = 0; i < 4; i++) {
        Inst *offset =
            extra.four_offsets ? build_extract(builder, extra.four_offsets, i) : extra.offset;
        Inst *texel = texture_corner(builder, texture, operand(inst, 1), offset,
                                     extra.four_offsets ? 0 : corners[i]);
        parts[i] = build_extract(builder, texel, channel % 4);
    }
    return as_result(builder, inst, parts);
}

// Outside the texture, an atomic does nothing and gives zero.
static void rewrite_atomic(TextureRewriter *rewriter, Inst *atomic, const Inst *pointer) {
    Builder builder = builder_before(rewriter->module, atomic);
    Texture texture = find_texture(rewriter, &builder, operand(pointer, 0), access_writes(atomic));
    if (texture.texels.channels != 1 || shoal_type_size(texture.texels.type) != 4)
        arena_fail(rewriter->module->arena, SHOAL_ERROR_ARGUMENT,
                   "the kernel uses atomics on the texture '%s'; give it one channel of 32 bits",
                   texture.texels.buffer->name);
    Texel texel = texel_at(&builder, &texture, operand(pointer, 1), NULL, NULL);
    Conditional inside = build_if(&builder, texel.inside);
    Inst *moved = inst_clone(rewriter->module, atomic);
    inst_set_operand(moved, 0, build_element(&builder, texture.texels.buffer, texel.index));
    inst_move(moved, builder.block, builder.before);
    inst_replace(atomic, build_end_if(&builder, inside, atomic->type ? moved : NULL));
}

// Gives the instruction's value, if it has one.
static Inst *rewrite_access(TextureRewriter *rewriter, Inst *inst) {
    Builder cursor = builder_before(rewriter->module, inst), *builder = &cursor;
    Texture texture =
        find_texture(rewriter, builder, operand(inst, 0), inst->op == SpvOpImageWrite);
    ImageOperands extra = find_operands(inst);
    Inst *at = inst->count > 1 ? operand(inst, 1) : NULL;
    switch (inst->op) {
    case SpvOpImageSampleProjImplicitLod:
    case SpvOpImageSampleProjExplicitLod:
        at = project(builder, &texture, at);
        // fall through
    case SpvOpImageSampleImplicitLod:
    case SpvOpImageSampleExplicitLod:
        return texel_as_result(builder, inst, texture_sample(builder, &texture, at, extra.offset));
    case SpvOpImageFetch:
    case SpvOpImageRead: {
        Texel texel = texel_at(builder, &texture, at, extra.offset, extra.level);
        return texel_as_result(builder, inst, texel_read(builder, &texture, texel));
    }
    case SpvOpImageWrite:
        texel_write(builder, &texture, texel_at(builder, &texture, at, NULL, extra.level),
                    operand(inst, 2));
        return NULL;
    case SpvOpImageGather:
        return gather_channel(builder, &texture, inst);
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod:
        return as_result(builder, inst, texture.extent);
    case SpvOpImageQueryLevels:
        return constant_bits(rewriter->module, inst->type, 1);
    default:
        arena_fail(rewriter->module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "the kernel compares depths or asks for a level of detail in the texture '%s', "
                   "which Shoal lacks; read the texel, and work it out in the kernel",
                   texture.texels.buffer->name);
    }
}

// Removes a variable, and the loads and pairings that are left of it.
static void remove_handle(Inst *handle) {
    while (handle->uses)
        remove_handle(handle->uses->user);
    inst_remove(handle);
}

static void rewrite_all(TextureRewriter *rewriter) {
    LIST(Inst *) found = {0};
    EACH_CHILD (function, rewriter->module->functions)
        EACH_IN_FUNCTION (inst, function)
            if (inst->op == SpvOpImageTexelPointer ||
                op_has(inst->op, TRAIT_IMAGE_ACCESS | TRAIT_IMAGE_QUERY))
                PUSH(rewriter->module->arena, found, inst);
    // Backwards, so that splitting a block never moves the same code twice.
    while (found.count) {
        Inst *inst = found.items[--found.count];
        if (inst->op != SpvOpImageTexelPointer)
            inst_replace(inst, rewrite_access(rewriter, inst));
        else
            while (inst->uses)
                rewrite_atomic(rewriter, inst->uses->user, inst);
    }
}

void textures_to_buffers(Module *module, Signature *signature, const Target *target,
                         const ParamVariant *params, LoadExtent *load_extent, void *state) {
    static const SpvCapability needless[] = {SpvCapabilityImageGatherExtended,
                                             SpvCapabilityStorageImageMultisample,
                                             SpvCapabilityImageCubeArray,
                                             SpvCapabilitySampledCubeArray,
                                             SpvCapabilityImageRect,
                                             SpvCapabilitySampledRect,
                                             SpvCapabilityImageBuffer,
                                             SpvCapabilitySampledBuffer,
                                             SpvCapabilityImageMSArray,
                                             SpvCapabilityMinLod,
                                             SpvCapabilityStorageImageReadWithoutFormat,
                                             SpvCapabilityStorageImageWriteWithoutFormat};
    uint32_t count = signature->info.param_count;
    TextureRewriter rewriter = {module, signature, target, params, load_extent, state};
    rewriter.buffers = NEW_ARRAY(module->arena, Packed, count);
    rewriter.probes = arena_alloc(module->arena, count, sizeof *rewriter.probes);
    rewrite_all(&rewriter);
    for (uint32_t i = 0; i < count; i++) {
        Param *param = &signature->params[i];
        if (param->info.kind != SHOAL_PARAM_TEXTURE && param->info.kind != SHOAL_PARAM_SAMPLER)
            continue;
        if (param->inst)
            remove_handle(param->inst);
        param->inst = rewriter.buffers[i].buffer;
    }
    order_as_buffers(module, SpvMemorySemanticsImageMemoryMask);
    for (size_t i = 0; i < COUNT_OF(needless); i++)
        drop_capability(module, needless[i]);
}
