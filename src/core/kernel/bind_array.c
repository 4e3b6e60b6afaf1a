#include "core/kernel/bind_array.h"

#include <inttypes.h>

static const char *name_of(const ParamBinding *binding) {
    return binding->param->info.name;
}

static bool types_agree(const ParamLayout *param_layout, shoal_type given, bool exact) {
    shoal_type wanted = param_layout->layout->type;
    if (!given || given == wanted || param_layout->element->kind == SHOAL_LAYOUT_OPAQUE)
        return true;
    if (wanted == SHOAL_TYPE_BOOL)
        return given == SHOAL_TYPE_U32 || given == SHOAL_TYPE_I32;
    return !exact &&
           ((wanted == SHOAL_TYPE_F16 && given == SHOAL_TYPE_U16) ||
            (wanted == SHOAL_TYPE_U32 && (given == SHOAL_TYPE_U8 || given == SHOAL_TYPE_U16)));
}

void check_array_type(Arena *arena, const ParamBinding *binding, shoal_type given, bool exact) {
    const shoal_layout *layout = binding->param_layout->layout;
    bool narrow_bool =
        layout->type == SHOAL_TYPE_BOOL && given == SHOAL_TYPE_BOOL &&
        binding->param_layout->packed_size != count_scalars(binding->param_layout->element);
    if (types_agree(binding->param_layout, given, exact) && !narrow_bool)
        return;
    const char *cure = layout->type == SHOAL_TYPE_BOOL ? "convert it to u32"
                       : layout->type
                           ? arena_format(arena, "convert it to %s", shoal_type_name(layout->type))
                           : "pass an array of structs, or raw bytes";
    arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` is %s in the kernel, and the data is %s; %s",
               name_of(binding), layout->name, shoal_type_name(given), cure);
}

static _Noreturn void fail_stride(Arena *arena, const ParamBinding *binding, const char *problem) {
    const ParamLayout *param_layout = binding->param_layout;
    const char *repack = param_layout->packing
                             ? arena_format(arena, ", or of %" PRIu64 " to have them repacked",
                                            param_layout->packed_size)
                             : "";
    arena_fail(arena, SHOAL_ERROR_ARGUMENT,
               "`%s` holds %s with a stride of %" PRIu64 " bytes, and %s; pass elements of %" PRIu64
               " bytes%s",
               name_of(binding), param_layout->element->name, binding->argument->stride, problem,
               binding->argument->stride, repack);
}

void check_array_size(Arena *arena, const ParamBinding *binding, uint64_t size) {
    const ParamLayout *param_layout = binding->param_layout;
    uint64_t stride = binding->argument->stride;
    if (size < param_layout->prefix)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is %s, which needs %" PRIu64 " bytes, and the data has %" PRIu64,
                   name_of(binding), param_layout->layout->name, param_layout->prefix, size);
    if (!param_layout->runtime)
        return;
    // Bytes may end within a word, and a C struct with a flexible array may end in padding.
    bool words = stride == 4 && binding->param->info.kind != SHOAL_PARAM_ATTRIBUTE;
    if (!param_layout->prefix && !words && size % stride)
        fail_stride(arena, binding,
                    arena_format(arena, "%" PRIu64 " bytes are not whole elements", size));
    if ((size - param_layout->prefix) / stride > UINT32_MAX && !kernel_is_native(binding->kernel))
        arena_fail(arena, SHOAL_ERROR_LIMIT,
                   "`%s` has 2^32 elements or more, which the kernel's indices cannot reach",
                   name_of(binding));
}

// Whether elements of this size are the kernel's bytes as they are.
static bool fits_as_is(const ParamBinding *binding, const shoal_arg *arg) {
    const ParamLayout *param_layout = binding->param_layout;
    uint64_t size = arg->element_size;
    bool dense = param_layout->packed_size == param_layout->stride;
    if (size == param_layout->stride ||
        (!arg->type && (size == 1 || (arg->count == 1 && param_layout->prefix))))
        return true;
    if (arg->type)
        return dense ||
               (!param_layout->runtime && size * arg->count == round_up(param_layout->prefix, 16) &&
                param_layout->layout->kind != SHOAL_LAYOUT_ARRAY);
    return (param_layout->element->kind == SHOAL_LAYOUT_SCALAR && dense &&
            size % param_layout->stride == 0) ||
           (param_layout->element->kind == SHOAL_LAYOUT_OPAQUE && param_layout->stride == 1);
}

static HostArray check_host_array(Arena *arena, const ParamBinding *binding, const shoal_arg *arg) {
    uint64_t size = multiply_saturating(arg->count, arg->element_size);
    size_t scalar = shoal_type_size(arg->type);
    if (!scalar || !arg->element_size || arg->element_size % scalar || size > (uint64_t)1 << 47 ||
        size > SIZE_MAX || (size && !arg->data))
        arena_fail(arena, SHOAL_ERROR_USAGE, "the array for `%s` %s", name_of(binding),
                   arg->data ? "has a type, count or element size that cannot be right"
                             : "is NULL");
    return (HostArray){(uint8_t *)arg->data, size};
}

HostArray read_host_array(Arena *arena, const ParamBinding *binding, const shoal_arg *arg) {
    const ParamLayout *param_layout = binding->param_layout;
    HostArray array = check_host_array(arena, binding, arg);
    check_array_type(arena, binding, arg->type, arg->flags & SHOAL_ARG_EXACT_TYPE);
    // A lone scalar says nothing of shape, unless the kernel's elements are padded scalars too.
    if (param_layout->packing && arg->element_size == param_layout->packed_size &&
        (arg->type || arg->element_size > 1)) {
        array.size = arg->count * param_layout->stride;
        array.packing = param_layout->packing;
    } else if (!fits_as_is(binding, arg)) {
        fail_stride(arena, binding,
                    arena_format(arena, "the array's elements have %" PRIu64, arg->element_size));
    }
    check_array_size(arena, binding, array.size);
    return array;
}

// A vertex kernel converts between its own types and the array's, as a vertex fetch does.
static bool adopt_attribute_format(Arena *arena, const ParamBinding *binding, shoal_type type,
                                   uint64_t element_size) {
    const shoal_layout *element = binding->param_layout->element;
    bool plain = element->kind == SHOAL_LAYOUT_SCALAR || element->kind == SHOAL_LAYOUT_VECTOR;
    if (binding->param->info.kind != SHOAL_PARAM_ATTRIBUTE || !plain || type <= SHOAL_TYPE_BOOL)
        return false;
    uint64_t own = count_scalars(element), channels = element_size / shoal_type_size(type);
    if (channels <= 1)
        channels = own;
    if (type == element->type && channels == own)
        return false;
    if (channels > 4)
        fail_stride(arena, binding, "the array's elements have more than 4 components");
    binding->variant->type = type;
    binding->variant->channels = channels;
    binding->argument->stride = channels * shoal_type_size(type);
    return true;
}

static void bind_host_array(Arena *arena, const ParamBinding *binding, const shoal_arg *arg) {
    const Param *param = binding->param;
    Argument *argument = binding->argument;
    if (arg->kind == SHOAL_ARG_IN && param->info.written)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "the kernel writes `%s`, and it is given as an input; pass it as an output, or "
                   "as both",
                   name_of(binding));
    if (arg->kind == SHOAL_ARG_OUT && param->info.read && !may_write(param))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "the kernel only reads `%s`, and it is given as an output; pass it as an input",
                   name_of(binding));
    argument->host = check_host_array(arena, binding, arg);
    if (adopt_attribute_format(arena, binding, arg->type, arg->element_size))
        check_array_size(arena, binding, argument->host.size);
    else
        argument->host = read_host_array(arena, binding, arg);
    argument->kind = arg->kind == SHOAL_ARG_INOUT && !may_write(param) ? SHOAL_ARG_IN : arg->kind;
    argument->size = argument->host.size;
}

static void take_buffer(Arena *arena, const ParamBinding *binding, shoal_buffer *buffer) {
    if (!buffer)
        arena_fail(arena, SHOAL_ERROR_USAGE, "the argument for `%s` is NULL", name_of(binding));
    if (buffer->context != binding->kernel->context)
        arena_fail(arena, SHOAL_ERROR_USAGE, "`%s` and the kernel belong to different contexts",
                   name_of(binding));
    if (buffer->constant && may_write(binding->param))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "the kernel %s, and its buffer is constant",
                   arena_format(arena,
                                binding->param->info.written ? "writes `%s`"
                                                             : "does not declare `%s` const",
                                name_of(binding)));
    binding->argument->kind = SHOAL_ARG_BUFFER;
    binding->argument->buffer = buffer;
    binding->argument->size = buffer->size;
}

static void bind_buffer(Arena *arena, const ParamBinding *binding, const shoal_arg *arg) {
    Argument *argument = binding->argument;
    shoal_buffer *buffer = (shoal_buffer *)arg->data;
    take_buffer(arena, binding, buffer);
    if (arg->kind == SHOAL_ARG_RANGE) {
        if (buffer_check_range(buffer, arg->offset, arg->count))
            arena_fail(arena, SHOAL_ERROR_USAGE, "`%s`: %s", name_of(binding), shoal_error());
        argument->offset = arg->offset;
        argument->size = arg->count;
    }
    if (!adopt_attribute_format(arena, binding, buffer->type, 0))
        check_array_type(arena, binding, buffer->type, arg->flags & SHOAL_ARG_EXACT_TYPE);
    check_array_size(arena, binding, argument->size);
}

static void bind_texture(Arena *arena, const ParamBinding *binding, const shoal_texture *texture) {
    const shoal_param *param = &binding->param->info;
    take_buffer(arena, binding, texture ? texture->buffer : NULL);
    const TextureShape *shape = arena_copy(arena, &texture->shape, sizeof *shape);
    if (shape->dimensions != param->dimensions || shape->layered != param->layered)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` is a %u-D texture%s, not a %u-D texture%s",
                   param->name, param->dimensions, param->layered ? " array" : "",
                   shape->dimensions, shape->layered ? " array" : "");
    if (param->format_type &&
        (param->format_type != shape->type || param->format_channels != shape->channels))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is declared with %u channels of %s, and the texture has %u of %s",
                   param->name, param->format_channels, shoal_type_name(param->format_type),
                   shape->channels, shoal_type_name(shape->type));
    binding->argument->texture = shape;
    *binding->variant = (ParamVariant){
        .type = shape->type, .channels = shape->channels, .sampling = shape->sampling};
}

static void bind_pipe(Arena *arena, const ParamBinding *binding, const shoal_arg *arg) {
    const ParamLayout *param_layout = binding->param_layout;
    if (!arg->data || !*(const char *)arg->data || arg->count > UINT32_MAX)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "the pipe for `%s` needs a name, and fewer than 2^32 elements",
                   name_of(binding));
    binding->argument->kind = SHOAL_ARG_PIPE;
    binding->argument->pipe = arena_string(arena, arg->data);
    if (arg->count)
        binding->argument->size =
            (param_layout->runtime ? param_layout->prefix : 0) + arg->count * param_layout->stride;
}

void bind_memory(Arena *arena, const ParamBinding *binding, const shoal_arg *arg) {
    if (is_host_array(arg->kind))
        bind_host_array(arena, binding, arg);
    else if (arg->kind == SHOAL_ARG_TEXTURE)
        bind_texture(arena, binding, arg->data);
    else if (arg->kind == SHOAL_ARG_PIPE)
        bind_pipe(arena, binding, arg);
    else
        bind_buffer(arena, binding, arg);
    if (binding->param->info.kind == SHOAL_PARAM_ATTRIBUTE)
        binding->variant->given = binding->param->info.written;
}
