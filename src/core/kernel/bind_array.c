#include "core/kernel/bind_array.h"

#include <inttypes.h>

static const char *name_of(const ParamBinding *binding) {
    return binding->param->info.name;
}

// Through this parameter, or through another view that has the same argument.
static bool is_written_to(const ParamBinding *binding) {
    return binding->param->info.written ||
           (binding->argument->shared && binding->param->any_view_written);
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

static void check_array_type(Arena *arena, const ParamBinding *binding, shoal_type given,
                             bool exact) {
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
    if (!param_layout->prefix && !words && size % stride && !binding->argument->follows)
        refuse_stride(arena, name_of(binding), param_layout, stride,
                      arena_format(arena, "%" PRIu64 " bytes are not whole elements", size));
    if ((size - param_layout->prefix) / stride > UINT32_MAX && !kernel_is_native(binding->kernel))
        arena_fail(arena, SHOAL_ERROR_LIMIT,
                   "`%s` has 2^32 elements or more, which the kernel's indices cannot reach",
                   name_of(binding));
}

static Named named_by(const ParamBinding *binding) {
    uint32_t index = (uint32_t)(binding->param - binding->kernel->signature->params);
    return (Named){index, NO_MEMBER, binding->param->info.layout};
}

ArrayMatch match_arg(Arena *arena, const shoal_kernel *kernel, Named named, const shoal_arg *arg,
                     const char *name) {
    const Param *param = &kernel->signature->params[named.param];
    shoal_param_kind kind = param->info.kind;
    ParamLayout member;
    ArrayTarget target = {name, &kernel->param_layouts[named.param]};
    if (named.member != NO_MEMBER) {
        member = param_layout_of(named.layout);
        target.param_layout = &member;
    }
    if (kind > SHOAL_PARAM_ATTRIBUTE)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` takes no array", name);
    target.in_place = arg->kind == SHOAL_ARG_BUFFER || arg->kind == SHOAL_ARG_RANGE;
    target.is_attribute = kind == SHOAL_PARAM_ATTRIBUTE && !target.in_place;
    target.is_value =
        !target.in_place && (arg->kind == SHOAL_ARG_VALUE || named.member != NO_MEMBER ||
                             (kind != SHOAL_PARAM_STORAGE && kind != SHOAL_PARAM_ATTRIBUTE));
    bool read_only_block = arg->kind == SHOAL_ARG_IN && !target.param_layout->runtime &&
                           target.param_layout->layout->kind != SHOAL_LAYOUT_ARRAY;
    target.converts = (target.is_value || read_only_block) && !is_host_output(arg->kind);
    target.is_written = is_host_output(arg->kind) &&
                        (may_write(param) || param->any_view_written || arg->kind == SHOAL_ARG_OUT);
    // A buffer has no address on the host, and none is read.
    return match_array(arena, &target, arg->value.array, target.in_place ? arg : arg->data);
}

// Whether numbers that come with no shape, only an element size, are the kernel's bytes.
static bool fits_as_is(const ParamLayout *param_layout, const shoal_arg *arg) {
    return param_layout->packed_size == param_layout->stride ||
           (!param_layout->runtime && param_layout->layout->kind != SHOAL_LAYOUT_ARRAY &&
            arg->element_size * arg->count == round_up(param_layout->prefix, 16));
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

// An array with no description. Once its type is checked, its elements are matched by their size.
static HostArray read_elements(Arena *arena, const ParamBinding *binding, const shoal_arg *arg) {
    const ParamLayout *param_layout = binding->param_layout;
    HostArray array = check_host_array(arena, binding, arg);
    check_array_type(arena, binding, arg->type, arg->flags & SHOAL_ARG_EXACT_TYPE);
    uint64_t size = arg->element_size;
    if (size == param_layout->stride || (arg->type ? fits_as_is(param_layout, arg) : size == 1))
        return array;
    if (arg->type && size != param_layout->packed_size)
        refuse_item_size(arena, name_of(binding), param_layout, size);
    // Items of one raw byte would stand for the kernel's own layout, so those keep their type.
    shoal_array elements = {size == 1 ? arg->type : SHOAL_TYPE_ANY, SHOAL_SHAPE(arg->count),
                            .item_size = size};
    return match_array(arena, &(ArrayTarget){name_of(binding), param_layout}, &elements, arg->data)
        .array;
}

HostArray read_host_array(Arena *arena, const ParamBinding *binding, const shoal_arg *arg) {
    ArrayMatch match = {0};
    if (is_described(arg))
        match = match_arg(arena, binding->kernel, named_by(binding), arg, name_of(binding));
    else
        match.array = read_elements(arena, binding, arg);
    if (match.format_type)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "a pipe for `%s` holds %s, and no other format",
                   name_of(binding), binding->param_layout->element->name);
    check_array_size(arena, binding, match.array.size);
    return match.array;
}

static void set_attribute_format(const ParamBinding *binding, shoal_type type, uint64_t channels) {
    binding->variant->type = type;
    binding->variant->channels = channels;
    binding->argument->stride = channels * shoal_type_size(type);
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
        refuse_stride(arena, name_of(binding), binding->param_layout, binding->argument->stride,
                      "the array's elements have more than 4 components");
    set_attribute_format(binding, type, channels);
    return true;
}

static void bind_host_array(Arena *arena, const ParamBinding *binding, const shoal_arg *arg) {
    const Param *param = binding->param;
    Argument *argument = binding->argument;
    bool may_be_written = is_written_to(binding) || may_write(param);
    if (arg->kind == SHOAL_ARG_IN && is_written_to(binding))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "the kernel writes `%s`, and it is given as an input; pass it as an output, or "
                   "as both",
                   name_of(binding));
    if (arg->kind == SHOAL_ARG_OUT && param->info.read && !may_be_written)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "the kernel only reads `%s`, and it is given as an output; pass it as an input",
                   name_of(binding));
    if (is_described(arg)) {
        ArrayMatch match =
            match_arg(arena, binding->kernel, named_by(binding), arg, name_of(binding));
        if (match.format_type)
            set_attribute_format(binding, match.format_type, match.format_channels);
        argument->host = match.array;
    } else {
        argument->host = check_host_array(arena, binding, arg);
        if (!adopt_attribute_format(arena, binding, arg->type, arg->element_size))
            argument->host = read_elements(arena, binding, arg);
    }
    check_array_size(arena, binding, argument->host.size);
    argument->kind = arg->kind == SHOAL_ARG_INOUT && !may_be_written ? SHOAL_ARG_IN : arg->kind;
    argument->size = argument->host.size;
}

static void take_buffer(Arena *arena, const ParamBinding *binding, shoal_buffer *buffer) {
    if (!buffer)
        arena_fail(arena, SHOAL_ERROR_USAGE, "the argument for `%s` is NULL", name_of(binding));
    if (buffer->context != binding->kernel->context)
        arena_fail(arena, SHOAL_ERROR_USAGE, "`%s` and the kernel belong to different contexts",
                   name_of(binding));
    if (buffer->constant && (is_written_to(binding) || may_write(binding->param)))
        arena_fail(
            arena, SHOAL_ERROR_ARGUMENT, "the kernel %s, and its buffer is constant",
            arena_format(arena,
                         is_written_to(binding) ? "writes `%s`" : "does not declare `%s` const",
                         name_of(binding)));
    binding->argument->kind = SHOAL_ARG_BUFFER;
    binding->argument->buffer = buffer;
    binding->argument->size = buffer->size;
}

void check_buffer_content(Arena *arena, const ParamBinding *binding, const shoal_arg *arg,
                          uint64_t size) {
    const shoal_buffer *buffer = arg->data;
    if (!binding->kernel->built_in)
        check_array_type(arena, binding, buffer->type, arg->flags & SHOAL_ARG_EXACT_TYPE);
    if (!is_described(arg))
        return;
    ArrayMatch match = match_arg(arena, binding->kernel, named_by(binding), arg, name_of(binding));
    if (match.array.size > size)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "the array for `%s` is described with %" PRIu64
                   " bytes, and its buffer has %" PRIu64,
                   name_of(binding), match.array.size, size);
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
    if (is_described(arg) || !adopt_attribute_format(arena, binding, buffer->type, 0))
        check_buffer_content(arena, binding, arg, argument->size);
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
