#include "binding.h"

#include "image.h"
#include "npy.h"

#include <inttypes.h>

static const char *text_of(const Binding *binding, Role role) {
    return binding->given[role] ? binding->given[role]->text : NULL;
}

static bool has_file(const Binding *binding, Role role, FileType type) {
    return binding->given[role] && parse_file_type(text_of(binding, role)) == type;
}

static bool is_value(const Binding *binding) {
    shoal_param_kind kind = binding->param->kind;
    return kind == SHOAL_PARAM_UNIFORM || kind == SHOAL_PARAM_VALUE ||
           kind == SHOAL_PARAM_CONSTANT || binding->layout != binding->param->layout;
}

void binding_check(const Binding *binding) {
    enum { IN = 1 << ROLE_IN, OUT = 1 << ROLE_OUT, SIZE = 1 << ROLE_SIZE };
    enum { SET = 1 << ROLE_SET, SAMPLE = 1 << ROLE_SAMPLE };
    unsigned allowed = IN | OUT | SIZE | SET;
    const char *what = "an array; give it --in, --out or --size";
    if (is_value(binding)) {
        allowed = IN | SET;
        what =
            binding->layout == binding->param->layout
                ? "a value; give it --set or --in"
                : format("a member; give it --set, or name the whole of %s", binding->param->name);
    } else if (binding->param->kind == SHOAL_PARAM_TEXTURE) {
        allowed = IN | OUT | SIZE | SAMPLE;
        what = "a texture; give it --in, --out or --size";
    } else if (binding->param->kind == SHOAL_PARAM_SAMPLER) {
        allowed = SAMPLE;
        what = "a sampler; give it --sample";
    } else if (binding->param->kind == SHOAL_PARAM_LOCAL) {
        allowed = SIZE;
        what = "local memory; give it --size";
    }
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (binding->given[role] && !(allowed & 1 << role))
            fail("%s does not suit %s, which is %s", role_option(role), binding->name, what);
        if (binding->given[role] && binding->given[ROLE_SET] && role != ROLE_SET)
            fail_usage("%s has both --set and %s; give it one", binding->name, role_option(role));
    }
}

static Array load_npy(const char *path, bool writable) {
    Array array;
    const char *problem = npy_parse(file_load(path, writable), &array);
    if (problem)
        fail("%s %s", path, problem);
    return array;
}

static Shape given_shape(const Binding *binding, Shape otherwise) {
    const char *size = text_of(binding, ROLE_SIZE);
    return size ? parse_extents("--size", size) : otherwise;
}

// ---- Arrays ----

// An array of single 32-bit integers holds a picture as RGBA bytes, red lowest.
static bool packs_pixels(const shoal_layout *layout) {
    return layout->kind == SHOAL_LAYOUT_ARRAY && layout->element->kind == SHOAL_LAYOUT_SCALAR &&
           (layout->type == SHOAL_TYPE_U32 || layout->type == SHOAL_TYPE_I32);
}

static Array load_picture(const Binding *binding, const shoal_layout *layout, const char *path) {
    if (layout->kind != SHOAL_LAYOUT_ARRAY || layout->element->kind > SHOAL_LAYOUT_VECTOR ||
        layout->element->count > 4)
        fail("%s is %s, which cannot take a picture; give it a .npy or .bin file", binding->name,
             layout->name);
    Array image = image_load(path);
    bool scalar = layout->element->kind == SHOAL_LAYOUT_SCALAR;
    if (packs_pixels(layout)) {
        image = image_convert(&image, SHOAL_TYPE_U8, 4, path);
        image.dtype = dtype_of(layout->type);
        image.shape.extents[2] = 1;
    } else {
        uint64_t channels = scalar ? image.shape.extents[2] : layout->element->count;
        image = image_convert(&image, layout->type, channels, path);
    }
    image.shape.rank -= image.shape.extents[2] == 1;
    return image;
}

static KernelData load_zeros(const Binding *binding, Shape threads) {
    const shoal_layout *layout = binding->layout;
    if (layout_open_end(layout))
        return data_of_shape(layout, given_shape(binding, threads));
    uint64_t declared = layout->kind == SHOAL_LAYOUT_ARRAY ? layout->count : 1;
    Shape shape = given_shape(binding, SHAPE(declared));
    if (layout->kind != SHOAL_LAYOUT_ARRAY && shape_count(shape) != 1)
        fail("%s is one %s, not an array; leave out its --size", binding->name, layout->name);
    return data_of_shape(layout, shape);
}

// With an input, --size only gives the output its shape.
static void reshape(Binding *binding) {
    KernelData *data = &binding->data;
    Shape shape = given_shape(binding, (Shape){0});
    if (binding->layout->kind != SHOAL_LAYOUT_ARRAY || shape_count(shape) != data->count)
        fail("%s holds %" PRIu64 " elements, which is not the --size of %s; leave out the --size",
             text_of(binding, ROLE_IN), data->count, binding->name);
    data->form = data_form(binding->layout, shape);
}

// A vertex kernel's input may also be bytes, or vectors of another length, which Shoal converts.
static bool is_other_vertex_format(const Binding *binding, const Array *array, uint64_t *channels) {
    const shoal_layout *element = binding->layout->element;
    if (binding->param->kind != SHOAL_PARAM_ATTRIBUTE || binding->given[ROLE_OUT] ||
        element->kind > SHOAL_LAYOUT_VECTOR)
        return false;
    uint64_t last = array->shape.rank > 1 ? array->shape.extents[array->shape.rank - 1] : 0;
    bool vectors = element->kind == SHOAL_LAYOUT_VECTOR && last >= 2 && last <= 4;
    *channels = vectors ? last : 1;
    return array->dtype.type == SHOAL_TYPE_U8 || array->dtype.type == SHOAL_TYPE_I8 ||
           (vectors && array->dtype.type == element->type);
}

static shoal_arg load_array(Binding *binding, Shape threads) {
    KernelData *data = &binding->data;
    const char *path = text_of(binding, ROLE_IN);
    bool kept = binding->given[ROLE_OUT], written = kept || binding->param->written;
    if (!path) {
        *data = load_zeros(binding, threads);
    } else if (has_file(binding, ROLE_IN, FILE_BIN)) {
        *data = data_from_bytes(binding->layout, file_load(path, written));
    } else {
        Array array = has_file(binding, ROLE_IN, FILE_PNG)
                          ? load_picture(binding, binding->layout, path)
                          : load_npy(path, written);
        uint64_t channels;
        if (is_other_vertex_format(binding, &array, &channels))
            return shoal_make_arg(SHOAL_ARG_IN, array.dtype.type, array.data,
                                  shape_count(array.shape) / channels, channels * array.dtype.size);
        *data = data_from_array(binding->layout, &array, path, binding->name);
    }
    if (path && binding->given[ROLE_SIZE])
        reshape(binding);
    shoal_arg_kind kind = !written ? SHOAL_ARG_IN : path ? SHOAL_ARG_INOUT : SHOAL_ARG_OUT;
    if (is_value(binding))
        kind = SHOAL_ARG_VALUE;
    bool is_array = binding->layout->kind == SHOAL_LAYOUT_ARRAY;
    bool whole = data->bytes.size == data->count * data->stride;
    if (is_array && !whole && kept && !has_file(binding, ROLE_OUT, FILE_BIN))
        fail("%s has %zu bytes, which is no whole number of elements of %" PRIu64 " bytes",
             text_of(binding, ROLE_IN), data->bytes.size, data->stride);
    if (kind == SHOAL_ARG_VALUE || !is_array || !whole)
        return shoal_make_arg(kind, SHOAL_TYPE_ANY, data->bytes.data, data->bytes.size, 1);
    shoal_type type =
        binding->layout->type == SHOAL_TYPE_BOOL ? SHOAL_TYPE_ANY : binding->layout->type;
    shoal_arg arg = shoal_make_arg(kind, type, data->bytes.data, data->count, data->stride);
    arg.flags = SHOAL_ARG_EXACT_TYPE;
    return arg;
}

// ---- Textures ----

static size_t texture_rank(const shoal_param *param) {
    return param->dimensions + param->layered;
}

// What the kernel declares, else four channels of what it reads or writes.
static Array texture_form(const shoal_param *param, Shape shape) {
    bool declared = param->format_channels;
    uint64_t channels = declared ? param->format_channels : 4;
    return (Array){dtype_of(declared ? param->format_type : param->layout->type),
                   channels > 1 ? shape_join(shape, SHAPE(channels)) : shape};
}

static Array load_png_texels(const shoal_param *param, const char *path) {
    Array image = image_load(path);
    bool declared = param->format_channels;
    shoal_type type = declared                ? param->format_type
                      : image.dtype.size == 1 ? SHOAL_TYPE_U8
                                              : param->layout->type;
    if (type == SHOAL_TYPE_I8 || (type == SHOAL_TYPE_U8 && param->layout->type == SHOAL_TYPE_I32))
        type = param->layout->type; // signed bytes cannot hold the samples
    image = image_convert(&image, type, declared ? param->format_channels : 4, path);
    if (texture_rank(param) == 1 && image.shape.extents[0] == 1)
        image.shape = (Shape){image.shape.extents + 1, 2};
    else if (texture_rank(param) != 2)
        fail("%s cannot fill %s, which has %zu axes; give it a .npy file", path, param->name,
             texture_rank(param));
    return image;
}

static Array load_texels(const Binding *binding, Shape threads) {
    const shoal_param *param = binding->param;
    const char *path = text_of(binding, ROLE_IN);
    if (path && !has_file(binding, ROLE_IN, FILE_BIN)) {
        if (binding->given[ROLE_SIZE])
            fail_usage("%s has its size from %s; leave out its --size", binding->name, path);
        return has_file(binding, ROLE_IN, FILE_PNG) ? load_png_texels(param, path)
                                                    : load_npy(path, false);
    }
    while (threads.rank > texture_rank(param) && threads.extents[0] == 1)
        threads = (Shape){threads.extents + 1, threads.rank - 1};
    while (threads.rank < texture_rank(param))
        threads = shape_join(SHAPE(1), threads);
    Shape shape = given_shape(binding, threads);
    if (shape.rank != texture_rank(param))
        fail("%s has %zu axes, not the shape %s; give it a --size with that many, rows first",
             binding->name, texture_rank(param), shape_text(shape));
    Array texels = texture_form(param, shape);
    Bytes bytes = path ? file_load(path, false) : (Bytes){0};
    if (path && bytes.size != array_size(&texels))
        fail("%s has %zu bytes, but %s of %s takes %" PRIu64 "; give --size %s=HEIGHT,WIDTH", path,
             bytes.size, shape_text(texels.shape), dtype_text(&texels.dtype), array_size(&texels),
             binding->name);
    texels.data = bytes.data;
    return texels;
}

static shoal_arg load_texture(Binding *binding, const Options *options, Shape threads) {
    const shoal_param *param = binding->param;
    Array texels = binding->texels = load_texels(binding, threads);
    size_t rank = texture_rank(param);
    uint64_t channels = texels.shape.rank == rank + 1 ? texels.shape.extents[rank] : 1;
    bool fits = (texels.shape.rank == rank || texels.shape.rank == rank + 1) && channels <= 4 &&
                shape_count(texels.shape);
    uint32_t extents[3] = {0}; // x first
    for (size_t i = 0; fits && i < rank; i++)
        fits =
            (extents[i] = texels.shape.extents[rank - 1 - i]) == texels.shape.extents[rank - 1 - i];
    if (!fits)
        fail("%s cannot have the shape %s; a texture of %zu axes needs those, none empty, and "
             "then at most 4 channels",
             binding->name, shape_text(texels.shape), rank);
    if (texels.dtype.type == SHOAL_TYPE_ANY || texels.dtype.size == 8)
        fail("%s is a texture, which cannot hold %s; convert it with .astype(numpy.%s)",
             binding->name, dtype_text(&texels.dtype),
             dtype_text(&(Dtype){param->layout->type, .size = 4}));

    const char *sampling = text_of(binding, ROLE_SAMPLE);
    shoal_texture_options texture = {sizeof texture,
                                     options->kernel.context,
                                     .width = extents[0],
                                     .height = param->dimensions > 1 ? extents[1] : 0,
                                     .depth = param->dimensions > 2 ? extents[2] : 0,
                                     .layers = param->layered ? extents[rank - 1] : 0,
                                     .type = texels.dtype.type,
                                     .channels = channels,
                                     .sampling =
                                         sampling ? parse_sampling(sampling) : options->sampling};
    if (shoal_texture_create(texels.data, &texture, &binding->texture))
        fail("%s: %s", binding->name, shoal_error());
    return SHOAL_TEXTURE(binding->texture);
}

// ---- Any parameter ----

// Refuses where the channels or a third axis would pass for the picture's width.
static Array as_picture(const Binding *binding, Array array) {
    const shoal_layout *layout = binding->layout;
    const char *path = text_of(binding, ROLE_OUT);
    if (binding->texture) {
        size_t rank = texture_rank(binding->param);
        if (rank > 2)
            fail("%s cannot hold %s, which has %zu axes; write a .npy file", path, binding->name,
                 rank);
        array.shape = rank == 1 ? shape_join(SHAPE(1), array.shape) : array.shape;
    } else if (packs_pixels(layout) && array.shape.rank == 2) {
        array = (Array){dtype_of(SHOAL_TYPE_U8), shape_join(array.shape, SHAPE(4)), array.data};
    } else if (layout->kind == SHOAL_LAYOUT_ARRAY && layout->element->kind == SHOAL_LAYOUT_VECTOR &&
               array.shape.rank < 3) {
        fail("%s needs a height and a width; give --size %s=HEIGHT,WIDTH", path, binding->name);
    }
    return array;
}

static shoal_arg load_any(Binding *binding, const Options *options, Shape threads) {
    const shoal_layout *layout = binding->layout;
    if (binding->given[ROLE_SET]) {
        if (layout->kind == SHOAL_LAYOUT_OPAQUE)
            fail("%s is %s, whose members Shoal cannot see; give its bytes with --in",
                 binding->name, layout->name);
        return parse_values(binding->given[ROLE_SET], type_letter(layout->type) == 'f');
    }
    switch (binding->param->kind) {
    case SHOAL_PARAM_SAMPLER:
        return SHOAL_SAMPLER(parse_sampling(text_of(binding, ROLE_SAMPLE)));
    case SHOAL_PARAM_LOCAL:
        return SHOAL_LOCAL(multiply(shape_count(given_shape(binding, threads)), layout->stride));
    case SHOAL_PARAM_TEXTURE:
        return load_texture(binding, options, threads);
    default:
        return load_array(binding, threads);
    }
}

shoal_arg binding_load(Binding *binding, const Options *options, Shape threads) {
    shoal_arg arg = load_any(binding, options, threads);
    if (has_file(binding, ROLE_OUT, FILE_PNG)) {
        Array picture =
            as_picture(binding, binding->texture ? binding->texels : binding->data.form);
        image_check(&picture, text_of(binding, ROLE_OUT));
    }
    return SHOAL_NAMED(binding->name, arg);
}

static Array read_texels(const Binding *binding) {
    Array texels = binding->texels;
    texels.data = allocate(array_size(&texels), 1);
    check(shoal_texture_read(binding->texture, NULL, texels.data, NULL));
    return texels;
}

void binding_store(Binding *binding) {
    const char *path = text_of(binding, ROLE_OUT);
    FileType type = parse_file_type(path);
    Array array = binding->texture ? read_texels(binding)
                  : type == FILE_BIN
                      ? (Array){dtype_of(SHOAL_TYPE_U8), SHAPE(binding->data.bytes.size),
                                binding->data.bytes.data}
                      : data_to_array(&binding->data);
    FILE *stream = output_open(binding->output);
    if (type == FILE_NPY) {
        Bytes header = npy_header(&array);
        output_write(binding->output, header.data, header.size);
    }
    if (type == FILE_PNG) {
        array = as_picture(binding, array);
        image_save(&array, stream, path);
    } else if (type == FILE_PRINTED) {
        array_print(&array, stream);
    } else {
        output_write(binding->output, array.data, array_size(&array));
    }
    output_close(binding->output);
}
