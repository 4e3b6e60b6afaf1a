#include "core/bind_array.h"

#include <inttypes.h>

static const char *name_of(const Subject *subject) {
    return subject->param->info.name;
}

static bool types_agree(const Form *form, shoal_type given, bool exact) {
    shoal_type wanted = form->layout->type;
    if (!given || given == wanted || form->element->kind == SHOAL_LAYOUT_OPAQUE)
        return true;
    if (wanted == SHOAL_TYPE_BOOL)
        return given == SHOAL_TYPE_U32 || given == SHOAL_TYPE_I32;
    return !exact &&
           ((wanted == SHOAL_TYPE_F16 && given == SHOAL_TYPE_U16) ||
            (wanted == SHOAL_TYPE_U32 && (given == SHOAL_TYPE_U8 || given == SHOAL_TYPE_U16)));
}

void check_array_type(Arena *arena, const Subject *subject, shoal_type given, bool exact) {
    const shoal_layout *layout = subject->form->layout;
    bool narrow_bool = layout->type == SHOAL_TYPE_BOOL && given == SHOAL_TYPE_BOOL &&
                       subject->form->packed_size != count_scalars(subject->form->element);
    if (types_agree(subject->form, given, exact) && !narrow_bool)
        return;
    const char *cure = layout->type == SHOAL_TYPE_BOOL ? "convert it to u32"
                       : layout->type
                           ? arena_format(arena, "convert it to %s", shoal_type_name(layout->type))
                           : "pass an array of structs, or raw bytes";
    arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` is %s in the kernel, and the data is %s; %s",
               name_of(subject), layout->name, shoal_type_name(given), cure);
}

static _Noreturn void fail_stride(Arena *arena, const Subject *subject, const char *problem) {
    const Form *form = subject->form;
    const char *repack =
        form->packing
            ? arena_format(arena, ", or of %" PRIu64 " to have them repacked", form->packed_size)
            : "";
    arena_fail(arena, SHOAL_ERROR_ARGUMENT,
               "`%s` holds %s with a stride of %" PRIu64 " bytes, and %s; pass elements of %" PRIu64
               " bytes%s",
               name_of(subject), form->element->name, subject->argument->stride, problem,
               subject->argument->stride, repack);
}

void check_array_size(Arena *arena, const Subject *subject, uint64_t size) {
    const Form *form = subject->form;
    uint64_t stride = subject->argument->stride;
    if (size < form->prefix)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is %s, which needs %" PRIu64 " bytes, and the data has %" PRIu64,
                   name_of(subject), form->layout->name, form->prefix, size);
    if (!form->runtime)
        return;
    // Bytes may end within a word, and a C struct with a flexible array may end in padding.
    bool words = stride == 4 && subject->param->info.kind != SHOAL_PARAM_ATTRIBUTE;
    if (!form->prefix && !words && size % stride)
        fail_stride(arena, subject,
                    arena_format(arena, "%" PRIu64 " bytes are not whole elements", size));
    if ((size - form->prefix) / stride > UINT32_MAX && !kernel_is_native(subject->kernel))
        arena_fail(arena, SHOAL_ERROR_LIMIT,
                   "`%s` has 2^32 elements or more, which the kernel's indices cannot reach",
                   name_of(subject));
}

// Whether elements of this size are the kernel's bytes as they are.
static bool fits_as_is(const Subject *subject, const shoal_arg *arg) {
    const Form *form = subject->form;
    uint64_t size = arg->element_size;
    bool dense = form->packed_size == form->stride;
    if (size == form->stride || (!arg->type && (size == 1 || (arg->count == 1 && form->prefix))))
        return true;
    if (arg->type)
        return dense || (!form->runtime && size * arg->count == round_up(form->prefix, 16) &&
                         form->layout->kind != SHOAL_LAYOUT_ARRAY);
    return (form->element->kind == SHOAL_LAYOUT_SCALAR && dense && size % form->stride == 0) ||
           (form->element->kind == SHOAL_LAYOUT_OPAQUE && form->stride == 1);
}

static HostArray check_host_array(Arena *arena, const Subject *subject, const shoal_arg *arg) {
    uint64_t size = multiply_saturating(arg->count, arg->element_size);
    size_t scalar = shoal_type_size(arg->type);
    if (!scalar || !arg->element_size || arg->element_size % scalar || size > (uint64_t)1 << 47 ||
        size > SIZE_MAX || (size && !arg->data))
        arena_fail(arena, SHOAL_ERROR_USAGE, "the array for `%s` %s", name_of(subject),
                   arg->data ? "has a type, count or element size that cannot be right"
                             : "is NULL");
    return (HostArray){(uint8_t *)arg->data, size};
}

HostArray read_host_array(Arena *arena, const Subject *subject, const shoal_arg *arg) {
    const Form *form = subject->form;
    HostArray array = check_host_array(arena, subject, arg);
    check_array_type(arena, subject, arg->type, arg->flags & SHOAL_ARG_EXACT_TYPE);
    // A lone scalar says nothing of shape, unless the kernel's elements are padded scalars too.
    if (form->packing && arg->element_size == form->packed_size &&
        (arg->type || arg->element_size > 1)) {
        array.size = arg->count * form->stride;
        array.packing = form->packing;
    } else if (!fits_as_is(subject, arg)) {
        fail_stride(arena, subject,
                    arena_format(arena, "the array's elements have %" PRIu64, arg->element_size));
    }
    check_array_size(arena, subject, array.size);
    return array;
}

// A vertex kernel converts between its own types and the array's, as a vertex fetch does.
static bool adopt_attribute_format(Arena *arena, const Subject *subject, shoal_type type,
                                   uint64_t element_size) {
    const shoal_layout *element = subject->form->element;
    bool plain = element->kind == SHOAL_LAYOUT_SCALAR || element->kind == SHOAL_LAYOUT_VECTOR;
    if (subject->param->info.kind != SHOAL_PARAM_ATTRIBUTE || !plain || type <= SHOAL_TYPE_BOOL)
        return false;
    uint64_t own = count_scalars(element), channels = element_size / shoal_type_size(type);
    if (channels <= 1)
        channels = own;
    if (type == element->type && channels == own)
        return false;
    if (channels > 4)
        fail_stride(arena, subject, "the array's elements have more than 4 components");
    subject->variant->type = type;
    subject->variant->channels = channels;
    subject->argument->stride = channels * shoal_type_size(type);
    return true;
}

static void bind_host_array(Arena *arena, const Subject *subject, const shoal_arg *arg) {
    const Param *param = subject->param;
    Argument *argument = subject->argument;
    if (arg->kind == SHOAL_ARG_IN && param->info.written)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "the kernel writes `%s`, and it is given as an input; pass it as an output, or "
                   "as both",
                   name_of(subject));
    if (arg->kind == SHOAL_ARG_OUT && param->info.read && !may_write(param))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "the kernel only reads `%s`, and it is given as an output; pass it as an input",
                   name_of(subject));
    argument->host = check_host_array(arena, subject, arg);
    if (adopt_attribute_format(arena, subject, arg->type, arg->element_size))
        check_array_size(arena, subject, argument->host.size);
    else
        argument->host = read_host_array(arena, subject, arg);
    argument->kind = arg->kind == SHOAL_ARG_INOUT && !may_write(param) ? SHOAL_ARG_IN : arg->kind;
    argument->size = argument->host.size;
}

static void take_buffer(Arena *arena, const Subject *subject, shoal_buffer *buffer) {
    if (!buffer)
        arena_fail(arena, SHOAL_ERROR_USAGE, "the argument for `%s` is NULL", name_of(subject));
    if (buffer->context != subject->kernel->context)
        arena_fail(arena, SHOAL_ERROR_USAGE, "`%s` and the kernel belong to different contexts",
                   name_of(subject));
    if (buffer->constant && may_write(subject->param))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "the kernel %s, and its buffer is constant",
                   arena_format(arena,
                                subject->param->info.written ? "writes `%s`"
                                                             : "does not declare `%s` const",
                                name_of(subject)));
    subject->argument->kind = SHOAL_ARG_BUFFER;
    subject->argument->buffer = buffer;
    subject->argument->size = buffer->size;
}

static void bind_buffer(Arena *arena, const Subject *subject, const shoal_arg *arg) {
    Argument *argument = subject->argument;
    shoal_buffer *buffer = (shoal_buffer *)arg->data;
    take_buffer(arena, subject, buffer);
    if (arg->kind == SHOAL_ARG_RANGE) {
        if (buffer_check_range(buffer, arg->offset, arg->count))
            arena_fail(arena, SHOAL_ERROR_USAGE, "`%s`: %s", name_of(subject), shoal_error());
        argument->offset = arg->offset;
        argument->size = arg->count;
    }
    if (!adopt_attribute_format(arena, subject, buffer->type, 0))
        check_array_type(arena, subject, buffer->type, arg->flags & SHOAL_ARG_EXACT_TYPE);
    check_array_size(arena, subject, argument->size);
}

static void bind_texture(Arena *arena, const Subject *subject, const shoal_texture *texture) {
    const shoal_param *param = &subject->param->info;
    take_buffer(arena, subject, texture ? texture->buffer : NULL);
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
    subject->argument->texture = shape;
    *subject->variant = (ParamVariant){
        .type = shape->type, .channels = shape->channels, .sampling = shape->sampling};
}

static void bind_pipe(Arena *arena, const Subject *subject, const shoal_arg *arg) {
    const Form *form = subject->form;
    if (!arg->data || !*(const char *)arg->data || arg->count > UINT32_MAX)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "the pipe for `%s` needs a name, and fewer than 2^32 elements",
                   name_of(subject));
    subject->argument->kind = SHOAL_ARG_PIPE;
    subject->argument->pipe = arena_string(arena, arg->data);
    if (arg->count)
        subject->argument->size = (form->runtime ? form->prefix : 0) + arg->count * form->stride;
}

void bind_memory(Arena *arena, const Subject *subject, const shoal_arg *arg) {
    if (is_host_array(arg->kind))
        bind_host_array(arena, subject, arg);
    else if (arg->kind == SHOAL_ARG_TEXTURE)
        bind_texture(arena, subject, arg->data);
    else if (arg->kind == SHOAL_ARG_PIPE)
        bind_pipe(arena, subject, arg);
    else
        bind_buffer(arena, subject, arg);
    if (subject->param->info.kind == SHOAL_PARAM_ATTRIBUTE)
        subject->variant->given = subject->param->info.written;
}
