#include "map.h"

#include "input.h"
#include "progress.h"

static shoal_type asked_type(const Binding *binding, shoal_type otherwise) {
    return binding->given[ROLE_TYPE] ? parse_type(binding->given[ROLE_TYPE]->text) : otherwise;
}

static Array load_picture(Binding *binding, const char *path) {
    binding->picture = image_load(path);
    const Array *pixels = &binding->picture->pixels;
    uint64_t channels = pixels->shape.extents[2];
    Array image = image_convert(pixels, asked_type(binding, SHOAL_TYPE_F32), channels, path);
    image.shape.rank -= channels == 1;
    return image;
}

static Array load_raw(const Binding *binding, const char *path) {
    if (!binding->given[ROLE_TYPE])
        fail_usage("%s is raw bytes; give --type %s=DTYPE", path, binding->name);
    Bytes bytes = file_load(path, true);
    Dtype dtype = dtype_of(asked_type(binding, SHOAL_TYPE_ANY));
    if (bytes.size % dtype.size)
        fail("%s has %zu bytes, which is no whole number of %s", path, bytes.size,
             dtype_text(&dtype));
    return (Array){dtype, SHAPE(bytes.size / dtype.size), bytes.data};
}

static Array load_input(Binding *binding) {
    const char *path = binding->given[ROLE_IN]->text;
    FileType type = input_type(path);
    Array array = type == FILE_PICTURE ? load_picture(binding, path)
                  : type == FILE_BIN   ? load_raw(binding, path)
                                       : input_array(path, true);
    if (!array.dtype.type)
        fail("%s holds records, and a map takes only numbers; write a kernel for `shoal run`",
             path);
    shoal_type usual = type == FILE_PRINTED ? SHOAL_TYPE_F64 : array.dtype.type;
    array = array_convert(array, asked_type(binding, usual), input_name(path));
    if (binding->given[ROLE_SIZE]) {
        Shape shape = parse_extents("--size", binding->given[ROLE_SIZE]->text);
        if (shape_count(shape) != shape_count(array.shape) || array.fortran_order)
            fail("%s, of the shape %s, cannot take the --size of %s", path, shape_text(array.shape),
                 binding->name);
        array.shape = shape;
    }
    return array;
}

static shoal_arg load_value(const Binding *binding) {
    shoal_arg value = parse_values(binding->given[ROLE_SET], false);
    if (binding->given[ROLE_TYPE]) {
        Array numbers = {dtype_of(value.type), SHAPE(value.count), (char *)value.data};
        numbers = array_convert(numbers, asked_type(binding, value.type), binding->name);
        return array_argument(SHOAL_ARG_VALUE, binding->name, &numbers);
    }
    // Only of a bare number does a map see how large it is.
    if (value.count == 1 && value.type == SHOAL_TYPE_I64)
        value = SHOAL_VALUE(*(const int64_t *)value.data);
    return SHOAL_NAMED(binding->name, value);
}

static bool is_new_array(const Binding *binding) {
    return !binding->given[ROLE_IN] && !binding->given[ROLE_SET];
}

// Gives zeros to each array that has no input. By default it is like `model`.
static void make_new_arrays(Binding *bindings, size_t count, shoal_arg *args, Array model) {
    for (Binding *binding = bindings; binding < bindings + count; binding++) {
        if (!is_new_array(binding))
            continue;
        const Assignment *size = binding->given[ROLE_SIZE];
        Array *array = &binding->result;
        *array = (Array){model.dtype, size ? parse_extents("--size", size->text) : model.shape};
        array->dtype.swapped = false;
        if (binding->given[ROLE_TYPE])
            array->dtype = dtype_of(asked_type(binding, SHOAL_TYPE_ANY));
        array->data = allocate(array_size(array), 1);
        args[binding - bindings] = array_argument(SHOAL_ARG_INOUT, binding->name, array);
    }
}

static shoal_status try_map(const Options *options, const shoal_arg *args, size_t count,
                            shoal_kernel **kernel) {
    shoal_status status =
        shoal_kernel_for_map(options->file, &options->kernel, args, count, sizeof *args, kernel);
    if (!status && !options->launch.dimensions &&
        (status = shoal_infer_threads(*kernel, args, count, sizeof *args, (uint64_t[3]){0})))
        shoal_kernel_destroy(*kernel);
    return status;
}

// An output with no --size has one element for each thread, or for each element of the first
// input. Where that input may hold vectors, the statements show whether the output does too.
static shoal_kernel *compile(const Options *options, Binding *bindings, size_t count,
                             shoal_arg *args, Array model) {
    Shape whole = model.shape, elements = whole;
    uint64_t width = whole.rank > 1 ? whole.extents[whole.rank - 1] : 0;
    bool may_hold_vectors = width >= 2 && width <= 4;
    elements.rank -= may_hold_vectors;
    if (options->launch.dimensions) {
        whole = elements = (Shape){0};
        for (uint32_t axis = 0; axis < options->launch.dimensions; axis++)
            whole = elements = shape_join(SHAPE(options->launch.threads[axis]), elements);
        if (may_hold_vectors)
            whole = shape_join(elements, SHAPE(width));
    }
    progress_stage("compiling", "the map");
    shoal_kernel *kernel;
    make_new_arrays(bindings, count, args, (Array){model.dtype, elements});
    shoal_status status = try_map(options, args, count, &kernel);
    if (status && may_hold_vectors) {
        make_new_arrays(bindings, count, args, (Array){model.dtype, whole});
        status = try_map(options, args, count, &kernel);
    }
    check(status);
    return kernel;
}

// A result is saved in C order and this machine's byte order, which is also the kernel's layout.
static void straighten(Binding *binding, shoal_arg *arg) {
    Array *array = &binding->result;
    if (array->fortran_order || array->dtype.swapped) {
        char *data = allocate(array_size(array), 1);
        check(shoal_kernel_pack(binding->kernel, arg, data, array_size(array)));
        *array = (Array){array->dtype, array->shape, data};
        array->dtype.swapped = false;
        *arg = array_argument(SHOAL_ARG_INOUT, binding->name, array);
    }
    binding->bytes = (Bytes){array->data, array_size(array)};
}

shoal_kernel *map_load(const Options *options, Binding *bindings, size_t count, shoal_arg *args) {
    const Array *first = NULL;
    for (size_t i = 0; i < count; i++) {
        Binding *binding = &bindings[i];
        const Assignment *const *given = binding->given;
        if (given[ROLE_SET] && (given[ROLE_IN] || given[ROLE_OUT] || given[ROLE_SIZE]))
            fail_usage("%s is both a value and an array; give it --set alone", binding->name);
        if (is_new_array(binding) && !given[ROLE_OUT] && !given[ROLE_SIZE])
            fail_usage("%s has only a --type; give it --in, --out, --size or --set", binding->name);
        if (given[ROLE_SET])
            args[i] = load_value(binding);
        if (given[ROLE_IN]) {
            binding->result = load_input(binding);
            args[i] = array_argument(SHOAL_ARG_INOUT, binding->name, &binding->result);
            first = first ? first : &binding->result;
        }
    }
    for (size_t i = 0; i < count && !first && !options->launch.dimensions; i++)
        if (is_new_array(&bindings[i]) && !bindings[i].given[ROLE_SIZE])
            fail_usage("%s needs a --size, or the map --threads", bindings[i].name);
    shoal_kernel *kernel =
        compile(options, bindings, count, args, first ? *first : (Array){dtype_of(SHOAL_TYPE_F32)});
    for (size_t i = 0; i < count; i++) {
        Binding *binding = &bindings[i];
        binding->kernel = kernel;
        check(shoal_kernel_find_param(kernel, binding->name, &binding->param, &binding->layout));
        if (binding->given[ROLE_OUT])
            straighten(binding, &args[i]);
    }
    bindings_plan_pictures(bindings, count);
    return kernel;
}
