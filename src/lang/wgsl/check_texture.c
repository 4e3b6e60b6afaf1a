// Calls of texture functions, whose parameters depend on the texture.
#include "lang/wgsl/check.h"
#include "spirv/opcodes.h"

static bool suits(const Builtin *builtin, const Type *texture) {
    uint32_t flags = texture->shape->flags;
    SpvOp op = builtin->codes[0];
    if (flags & ~builtin->scalars || !(builtin->detail >> texture->shape->dim & 1))
        return false;
    if (op == SpvOpImageQuerySize || op == SpvOpImageQuerySamples)
        return flags & (op == SpvOpImageQuerySize ? TEXTURE_ARRAYED : TEXTURE_MULTISAMPLED);
    if (op == SpvOpImageFetch || op == SpvOpImageWrite)
        return texture->access & builtin_access(builtin);
    return !op_has(op, TRAIT_SAMPLES) || texture->scalar == SCALAR_F32;
}

static bool has_role(const Type *texture, TextureRole role) {
    uint32_t flags = texture->shape->flags;
    switch (role) {
    case ROLE_COMPONENT:
        return !(flags & TEXTURE_DEPTH);
    case ROLE_LAYER:
        return flags & TEXTURE_ARRAYED;
    case ROLE_LEVEL:
        return flags & (TEXTURE_SAMPLED | TEXTURE_DEPTH);
    case ROLE_OPTIONAL_LEVEL:
        return has_levels(texture);
    case ROLE_OFFSET:
        return texture->shape->dim == SpvDim2D || texture->shape->dim == SpvDim3D;
    default:
        return true;
    }
}

// `given` chooses between i32 and u32, where both will do.
static Type *role_type(Compiler *c, Type *texture, TextureRole role, ScalarKind given) {
    ScalarKind integer = given == SCALAR_U32 ? given : SCALAR_I32;
    uint32_t coordinates = texture_coordinates(texture);
    switch (role) {
    case ROLE_TEXTURE:
        return texture;
    case ROLE_SAMPLER:
    case ROLE_COMPARER:
        return wgsl_sampler(c, role == ROLE_SAMPLER ? TYPE_SAMPLER : TYPE_COMPARISON_SAMPLER);
    case ROLE_POINT:
    case ROLE_GRADIENT:
        return wgsl_vector(c, SCALAR_F32, coordinates);
    case ROLE_TEXEL:
    case ROLE_OFFSET:
        return wgsl_vector(c, role == ROLE_TEXEL ? integer : SCALAR_I32, coordinates);
    case ROLE_LOD:
        return wgsl_scalar(c, texture->shape->flags & TEXTURE_DEPTH ? integer : SCALAR_F32);
    case ROLE_BIAS:
    case ROLE_REFERENCE:
        return wgsl_scalar(c, SCALAR_F32);
    case ROLE_VALUE:
        return wgsl_vector(c, texture->scalar, 4);
    default:
        return wgsl_scalar(c, integer);
    }
}

static Type *result_type(Compiler *c, const Type *texture, SpvOp op) {
    if (op == SpvOpImageWrite)
        return NULL;
    if (op == SpvOpImageQuerySizeLod && texture->shape->dim != SpvDimCube)
        return wgsl_vector(c, SCALAR_U32, texture_coordinates(texture));
    if (op_has(op, TRAIT_IMAGE_QUERY))
        return wgsl_vector(c, SCALAR_U32, op == SpvOpImageQuerySizeLod ? 2 : 1);
    bool gathers = op == SpvOpImageGather || op == SpvOpImageDrefGather;
    return wgsl_vector(c, texture->scalar,
                       texture->shape->flags & TEXTURE_DEPTH && !gathers ? 1 : 4);
}

static void require_range(Compiler *c, const Expr *argument, int low, int high, const char *what) {
    wgsl_require_phase(c, argument, PHASE_CONSTANT, what);
    for (uint32_t i = 0; i < argument->type->rows; i++)
        if (argument->value->lanes[i].i < low || argument->value->lanes[i].i > high)
            wgsl_fail(c, argument->at, "%s must be from %d to %d", what, low, high);
}

// The roles of a call's arguments.
static const char *assign_roles(Compiler *c, const Expr *call, Type *texture) {
    Text roles = text_new(c->arena);
    for (const char *role = call->builtin->forms; *role; role++)
        if (has_role(texture, *role) &&
            (roles.size < call->count || (*role != ROLE_OFFSET && *role != ROLE_OPTIONAL_LEVEL)))
            text_add_bytes(&roles, role, 1);
    if (roles.size == call->count)
        return roles.data;
    Text types = text_new(c->arena);
    for (size_t i = 0; i < roles.size; i++)
        text_format(&types, i ? ", %s" : "%s",
                    wgsl_type_name(c, role_type(c, texture, roles.data[i], SCALAR_NONE)));
    wgsl_fail(c, call->at, "with this texture, '%s' takes (%s)", call->builtin->name, types.data);
}

void wgsl_check_texture_call(Compiler *c, Expr *call) {
    const Builtin *builtin = call->builtin;
    Type *texture = NULL;
    for (uint32_t i = MIN(call->count, 2); i--;)
        if (call->operands[i]->type->kind == TYPE_TEXTURE)
            texture = call->operands[i]->type;
    if (!texture)
        wgsl_fail(c, call->at, "'%s' needs a texture", builtin->name);
    if (!suits(builtin, texture))
        wgsl_fail(c, call->at, "'%s' does not work on %s", builtin->name,
                  wgsl_type_name(c, texture));
    call->roles = assign_roles(c, call, texture);
    for (uint32_t i = 0; i < call->count; i++) {
        Expr *argument = call->operands[i];
        wgsl_convert(c, argument, role_type(c, texture, call->roles[i], argument->type->scalar),
                     "this argument");
        if (call->roles[i] == ROLE_OFFSET)
            require_range(c, argument, -8, 7, "a texel offset");
        if (call->roles[i] == ROLE_COMPONENT)
            require_range(c, argument, 0, 3, "the component to gather");
    }
    SpvOp op = builtin->codes[0];
    if (op == SpvOpImageSampleImplicitLod || op == SpvOpImageSampleDrefImplicitLod)
        wgsl_note_fragment_only(c, call->at, builtin->name);
    call->kind = EXPR_TEXTURE;
    call->type = result_type(c, texture, op);
}
