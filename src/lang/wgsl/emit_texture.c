// Texture functions, as image instructions.
#include "lang/wgsl/emit.h"
#include "spirv/opcodes.h"

#include <string.h>

enum { MAX_ROLES = 8 };

typedef struct TextureCall {
    Emitter *e;
    const Expr *expr;
    const Type *texture;
    Inst *in[MAX_ROLES];
} TextureCall;

// The value of the first argument with that role, and those after it; or NULL.
static Inst *const *arguments_from(const TextureCall *call, TextureRole role) {
    const char *found = strchr(call->expr->roles, role);
    return found ? &call->in[found - call->expr->roles] : NULL;
}

static Inst *argument(const TextureCall *call, TextureRole role) {
    Inst *const *found = arguments_from(call, role);
    return found ? *found : NULL;
}

// NULL if the call has no such argument.
static Inst *argument_as(const TextureCall *call, TextureRole role, ScalarKind scalar) {
    Inst *const *found = arguments_from(call, role);
    if (!found)
        return NULL;
    const Type *type = call->expr->operands[found - call->in]->type;
    return wgsl_emit_conversion(call->e, *found, type->scalar, scalar);
}

static Inst *vector_type(const TextureCall *call, ScalarKind scalar, uint32_t rows) {
    return wgsl_emit_type(call->e, wgsl_vector(call->e->c, scalar, rows), LAYOUT_NONE);
}

// The layer follows the other coordinates.
static Inst *coordinates(const TextureCall *call, TextureRole role, ScalarKind scalar) {
    Inst *point = argument_as(call, role, scalar), *layer = argument_as(call, ROLE_LAYER, scalar);
    if (!layer)
        return point;
    return BUILD(&call->e->builder, SpvOpCompositeConstruct,
                 vector_type(call, scalar, type_components(point->type) + 1), point, layer);
}

static Inst *shuffle(const TextureCall *call, Inst *vector, const uint8_t *lanes, uint32_t count) {
    Module *module = call->e->module;
    Inst *result = BUILD(&call->e->builder, SpvOpVectorShuffle,
                         type_vector(module, type_scalar(vector->type), count), vector, vector);
    for (uint32_t i = 0; i < count; i++)
        inst_add_literal(module, result, lanes[i]);
    return result;
}

// SPIR-V has no format with blue first.
static Inst *order_channels(const TextureCall *call, Inst *texel) {
    return call->texture->format->blue_first ? shuffle(call, texel, (uint8_t[]){2, 1, 0, 3}, 4)
                                             : texel;
}

// Ends with the count of layers, if there are any.
static Inst *query_size(const TextureCall *call) {
    const Type *texture = call->texture;
    uint32_t rows = texture->shape->dim == SpvDimCube ? 2 : texture_coordinates(texture);
    Inst *type = vector_type(call, SCALAR_U32, rows + !!(texture->shape->flags & TEXTURE_ARRAYED));
    Inst *image = argument(call, ROLE_TEXTURE), *level = argument(call, ROLE_OPTIONAL_LEVEL);
    if (texture->shape->flags & (TEXTURE_STORAGE | TEXTURE_MULTISAMPLED))
        return BUILD(&call->e->builder, SpvOpImageQuerySize, type, image);
    return BUILD(&call->e->builder, SpvOpImageQuerySizeLod, type, image,
                 level ? level : constant_u32(call->e->module, 0));
}

static Inst *emit_query(const TextureCall *call, SpvOp op) {
    Builder *b = &call->e->builder;
    if (op == SpvOpImageQueryLevels || op == SpvOpImageQuerySamples)
        return BUILD(b, op, type_u32(b->module), argument(call, ROLE_TEXTURE));
    Inst *size = query_size(call);
    if (op == SpvOpImageQuerySize)
        return build_extract(b, size, 2);
    return call->texture->shape->flags & TEXTURE_ARRAYED ? shuffle(call, size, (uint8_t[]){0, 1}, 2)
                                                         : size;
}

static Inst *emit_texel_access(const TextureCall *call, SpvOp op) {
    Builder *b = &call->e->builder;
    Inst *image = argument(call, ROLE_TEXTURE), *point = coordinates(call, ROLE_TEXEL, SCALAR_I32);
    Inst *type = vector_type(call, call->texture->scalar, 4);
    if (op == SpvOpImageWrite)
        return BUILD(b, op, NULL, image, point, order_channels(call, argument(call, ROLE_VALUE)));
    if (call->texture->format)
        return order_channels(call, BUILD(b, SpvOpImageRead, type, image, point));
    Inst *level = argument_as(call, ROLE_LEVEL, SCALAR_I32);
    Inst *fetch = BUILD(b, op, type, image, point);
    inst_add_literal(b->module, fetch,
                     call->texture->shape->flags & TEXTURE_MULTISAMPLED ? SpvImageOperandsSampleMask
                                                                        : SpvImageOperandsLodMask);
    inst_add_operand(b->module, fetch,
                     level ? level : constant_null(b->module, vector_type(call, SCALAR_I32, 1)));
    return fetch;
}

// Keeps the point half a texel inside the texture.
static Inst *clamp_to_edge(const TextureCall *call, Inst *point) {
    Builder *b = &call->e->builder;
    Inst *type = point->type;
    Inst *size = wgsl_emit_conversion(call->e, query_size(call), SCALAR_U32, SCALAR_F32);
    Inst *low = BUILD(b, SpvOpFDiv, type, constant_float(b->module, type, 0.5), size);
    Inst *high = BUILD(b, SpvOpFSub, type, constant_float(b->module, type, 1), low);
    return build_glsl(b, GLSLstd450FClamp, type, INSTS(point, low, high));
}

static Inst *emit_sample(const TextureCall *call, SpvOp op) {
    Builder *b = &call->e->builder;
    Module *module = b->module;
    Inst *image = argument(call, ROLE_TEXTURE), *point = coordinates(call, ROLE_POINT, SCALAR_F32);
    Inst *const *gradients = arguments_from(call, ROLE_GRADIENT);
    Inst *offset = argument(call, ROLE_OFFSET), *level = argument_as(call, ROLE_LOD, SCALAR_F32);
    Inst *extra = argument(call, ROLE_REFERENCE);
    if (op == SpvOpImageSampleExplicitLod && !level && !gradients)
        point = clamp_to_edge(call, point);
    if (op_has(op, TRAIT_SAMPLES) && !level && !gradients)
        level = constant_null(module, type_float(module, 32));
    if (op == SpvOpImageGather)
        extra = call->expr->roles[0] == ROLE_COMPONENT ? call->in[0] : constant_u32(module, 0);

    // The sampler follows the texture.
    Inst *sampled = BUILD(b, SpvOpSampledImage, type_sampled_image(module, image->type), image,
                          arguments_from(call, ROLE_TEXTURE)[1]);
    uint32_t rows = op == SpvOpImageSampleDrefExplicitLod ? 1 : 4;
    Inst *inst = build(b, op, vector_type(call, call->texture->scalar, rows),
                       (Inst *[]){sampled, point, extra}, extra ? 3 : 2);
    uint32_t mask = (level ? SpvImageOperandsLodMask : 0) |
                    (gradients ? SpvImageOperandsGradMask : 0) |
                    (offset ? SpvImageOperandsConstOffsetMask : 0);
    if (mask)
        inst_add_literal(module, inst, mask);
    Inst *options[] = {level, gradients ? gradients[0] : NULL, gradients ? gradients[1] : NULL,
                       offset};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i])
            inst_add_operand(module, inst, options[i]);
    return inst;
}

Inst *wgsl_emit_texture(Emitter *e, const Expr *expr) {
    TextureCall call = {e, expr, expr->operands[expr->roles[0] != ROLE_TEXTURE]->type};
    for (uint32_t i = 0; i < expr->count; i++)
        if (!is_handle(expr->operands[i]->type))
            call.in[i] = wgsl_emit_value(e, expr->operands[i]);
    wgsl_emit_at(e, expr->at);
    for (uint32_t i = 0; i < expr->count; i++)
        if (is_handle(expr->operands[i]->type))
            call.in[i] = build_load(&e->builder, wgsl_emit_place(e, expr->operands[i]).base);

    SpvOp op = expr->builtin->codes[0];
    if (op_has(op, TRAIT_IMAGE_QUERY))
        return emit_query(&call, op);
    Inst *result = op == SpvOpImageFetch || op == SpvOpImageWrite ? emit_texel_access(&call, op)
                                                                  : emit_sample(&call, op);
    bool depth = expr->type && expr->type->rows < type_components(result->type);
    return depth ? build_extract(&e->builder, result, 0) : result;
}
