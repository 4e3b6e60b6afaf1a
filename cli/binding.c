#include "binding.h"

#include "input.h"
#include "npy.h"
#include "system.h"

#include <inttypes.h>
#include <string.h>

static const char *text_of(const Binding *binding, Role role) {
    return binding->given[role] ? binding->given[role]->text : NULL;
}

static bool has_file(const Binding *binding, Role role, FileType type) {
    const char *path = text_of(binding, role);
    return path && (role == ROLE_IN ? input_type(path) : parse_file_type(path)) == type;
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

static Array load_picture(Binding *binding, const shoal_layout *layout, const char *path) {
    if (layout->kind != SHOAL_LAYOUT_ARRAY || layout->element->kind > SHOAL_LAYOUT_VECTOR ||
        layout->element->count > 4)
        fail("%s is %s, which cannot take a picture; give it a .npy or .bin file", binding->name,
             layout->name);
    binding->picture = image_load(path);
    Array image = binding->picture->pixels;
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

static bool is_saved_as_array(const Binding *binding) {
    return binding->given[ROLE_OUT] && !has_file(binding, ROLE_OUT, FILE_BIN);
}

static Bytes pack(const Binding *binding, const Array *array, uint64_t size) {
    Bytes bytes = {allocate(size, 1), size};
    shoal_arg arg = array_argument(SHOAL_ARG_IN, binding->name, array);
    check(shoal_kernel_pack(binding->kernel, &arg, bytes.data, size));
    return bytes;
}

// The library is given the elements along one axis, so that no other axis can pass for padding.
static void set_result_shape(Binding *binding, Shape shape) {
    binding->result = result_form(binding->layout, shape);
    binding->unpacked = result_form(binding->layout, SHAPE(shape_count(shape)));
}

static shoal_arg pass_bytes(Binding *binding, shoal_arg_kind kind, Bytes bytes) {
    binding->bytes = bytes;
    Array raw = raw_array(bytes);
    return array_argument(kind, binding->name, &raw);
}

static bool is_written(const Binding *binding) {
    const shoal_param *param = binding->param;
    bool written = binding->given[ROLE_OUT] || param->written;
    for (const shoal_param *view = param->next_view; view && view != param; view = view->next_view)
        written |= view->written;
    return written;
}

// Moves to the first view of the binding's buffer that the array fits, if there is one.
static void choose_view(Binding *binding, shoal_arg *arg) {
    const shoal_param *view = binding->param;
    shoal_arg trial = *arg;
    while (shoal_kernel_match(binding->kernel, &trial, &(shoal_match){sizeof(shoal_match)})) {
        view = view->next_view;
        if (view == binding->param)
            return;
        trial.name = view->name;
    }
    *arg = trial;
    binding->name = trial.name;
    binding->param = view;
    binding->layout = view->layout;
}

static shoal_arg load_zeros(Binding *binding, Shape threads) {
    const shoal_layout *layout = binding->layout;
    uint64_t declared = layout->kind == SHOAL_LAYOUT_ARRAY ? layout->count : 1;
    Shape shape = given_shape(binding, layout_open_end(layout) ? threads : SHAPE(declared));
    if (layout->kind != SHOAL_LAYOUT_ARRAY && !layout_open_end(layout) && shape_count(shape) != 1)
        fail("%s is one %s, not an array; leave out its --size", binding->name, layout->name);
    if (!is_saved_as_array(binding)) {
        uint64_t size = size_in_kernel(layout, shape_count(shape));
        bool written = is_written(binding);
        return pass_bytes(binding, written ? SHOAL_ARG_OUT : SHOAL_ARG_IN,
                          (Bytes){allocate(size, 1), size});
    }
    set_result_shape(binding, shape);
    binding->unpacked.data = binding->result.data = allocate(array_size(&binding->result), 1);
    return array_argument(SHOAL_ARG_OUT, binding->name, &binding->unpacked);
}

// A result keeps its input's shape, and loses its padding.
static void choose_result_form(Binding *binding, const Array *input, const shoal_match *match) {
    const shoal_layout *layout = binding->layout, *end = layout_open_end(layout);
    const char *path = text_of(binding, ROLE_IN);
    uint64_t count = match->count;
    if (end && size_in_kernel(layout, count) > match->bytes) {
        if (end == layout && is_saved_as_array(binding))
            fail("%s has %" PRIu64 " bytes, which is no whole number of elements of %" PRIu64
                 " bytes",
                 path, match->bytes, layout->stride);
        count -= count > 0;
    }
    Shape shape = {input->shape.extents, match->rank};
    if (has_file(binding, ROLE_IN, FILE_BIN) || shape_count(shape) != count)
        shape = SHAPE(count);
    // With an input, --size only gives the output its shape.
    shape = given_shape(binding, shape);
    if (binding->given[ROLE_SIZE] &&
        (layout->kind != SHOAL_LAYOUT_ARRAY || shape_count(shape) != count))
        fail("%s holds %" PRIu64 " elements, which is not the --size of %s; leave out the --size",
             path, count, binding->name);
    set_result_shape(binding, shape);
    if (binding->given[ROLE_SIZE] || has_file(binding, ROLE_IN, FILE_BIN))
        return;
    const Dtype *packed = &binding->result.dtype;
    bool is_opaque = !packed->type && !packed->field_count;
    bool same_numbers = input->dtype.type && input->dtype.type == layout->type &&
                        array_size(input) == array_size(&binding->result);
    if (is_opaque || same_numbers) {
        binding->result = (Array){input->dtype, input->shape};
        binding->result.dtype.swapped = false;
        binding->unpacked = binding->result;
    } else if (layout->kind == SHOAL_LAYOUT_STRUCT && shape_count(input->shape) == 1) {
        binding->result.shape = input->shape;
    }
}

static bool has_same_form(const Array *input, const Array *result) {
    return !input->fortran_order && array_size(input) == array_size(result) &&
           !strcmp(shape_text(input->shape), shape_text(result->shape)) &&
           !strcmp(dtype_descr(&input->dtype), dtype_descr(&result->dtype));
}

// Text has no type of its own, so it is always converted.
static Array load_numbers(const Binding *binding, const Options *options, shoal_type type,
                          bool writable) {
    const char *path = text_of(binding, ROLE_IN);
    Array array = input_array(path, writable);
    bool converts = options->convert || has_file(binding, ROLE_IN, FILE_PRINTED);
    return converts && type && array.dtype.type
               ? array_convert(array, type == SHOAL_TYPE_BOOL ? SHOAL_TYPE_U32 : type,
                               input_name(path))
               : array;
}

static _Noreturn void refuse_input(const Binding *binding, const Array *input) {
    Dtype records = result_form(binding->layout, SHAPE(1)).dtype;
    shoal_type wanted = binding->layout->type;
    const char *advice = "";
    if (records.field_count)
        advice = format("\nA dtype that fits: %s", dtype_descr(&records));
    else if (wanted && input->dtype.type && input->dtype.type != wanted)
        advice = "\nOr give --convert.";
    fail("%s: %s%s", input_name(text_of(binding, ROLE_IN)), shoal_error(), advice);
}

static shoal_arg load_array(Binding *binding, const Options *options, Shape threads) {
    const char *path = text_of(binding, ROLE_IN);
    if (!path)
        return load_zeros(binding, threads);
    bool is_raw = has_file(binding, ROLE_IN, FILE_BIN);
    bool written = is_written(binding);
    Array input = is_raw ? raw_array(file_load(path, written))
                  : has_file(binding, ROLE_IN, FILE_PICTURE)
                      ? load_picture(binding, binding->layout, path)
                      : load_numbers(binding, options, binding->layout->type, written);
    shoal_arg_kind kind = is_value(binding) ? SHOAL_ARG_VALUE : SHOAL_ARG_IN;
    shoal_arg arg = array_argument(kind, binding->name, &input);
    if (binding->param->next_view && binding->layout == binding->param->layout)
        choose_view(binding, &arg);
    shoal_match match = {sizeof match};
    if (shoal_kernel_match(binding->kernel, &arg, &match))
        refuse_input(binding, &input);
    binding->elements = (Shape){input.shape.extents, match.rank};
    if (binding->given[ROLE_OUT] || binding->given[ROLE_SIZE])
        choose_result_form(binding, &input, &match);
    arg.kind = written ? SHOAL_ARG_INOUT : kind;
    if (!binding->given[ROLE_OUT])
        return arg;
    if (is_raw)
        return pass_bytes(binding, arg.kind, (Bytes){input.data, match.bytes});
    if (is_saved_as_array(binding) && has_same_form(&input, &binding->result)) {
        binding->result.data = input.data;
        return arg;
    }
    if (binding->param->kind == SHOAL_PARAM_ATTRIBUTE &&
        match.bytes != size_in_kernel(binding->layout, match.count))
        fail("%s is not %s, so it can only be an input; leave out the --out of %s", path,
             binding->layout->name, binding->name);
    return pass_bytes(binding, arg.kind, pack(binding, &input, match.bytes));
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

static Array load_picture_texels(Binding *binding, const char *path) {
    const shoal_param *param = binding->param;
    binding->picture = image_load(path);
    Array image = binding->picture->pixels;
    bool declared = param->format_channels;
    shoal_type type = declared                ? param->format_type
                      : image.dtype.size == 1 ? SHOAL_TYPE_U8
                                              : param->layout->type;
    if (type == SHOAL_TYPE_I8 || (type == SHOAL_TYPE_U8 && param->layout->type == SHOAL_TYPE_I32))
        type = param->layout->type; // signed bytes cannot hold the samples
    bool normalised = param->layout->type == SHOAL_TYPE_F32;
    if (type == SHOAL_TYPE_I16 && normalised)
        fail("%s cannot fill %s, which is signed; give it a .npy file of int16", path, param->name);
    bool widens = type == SHOAL_TYPE_U16 && normalised && image.dtype.size == 1;
    image = image_convert(&image, type, declared ? param->format_channels : 4, path);
    // White stays white.
    for (uint64_t i = 0, count = widens ? shape_count(image.shape) : 0; i < count; i++)
        ((uint16_t *)image.data)[i] *= UINT16_MAX / UINT8_MAX;
    if (texture_rank(param) == 1 && image.shape.extents[0] == 1)
        image.shape = (Shape){image.shape.extents + 1, 2};
    else if (texture_rank(param) != 2)
        fail("%s cannot fill %s, which has %zu axes; give it a .npy file", path, param->name,
             texture_rank(param));
    return image;
}

static Array load_npy_texels(const Binding *binding, const Options *options) {
    shoal_type type = texture_form(binding->param, SHAPE(1)).dtype.type;
    Array texels = load_numbers(binding, options, type, false);
    if (texels.fortran_order || texels.dtype.swapped) {
        texels.data = pack(binding, &texels, array_size(&texels)).data;
        texels.fortran_order = texels.dtype.swapped = false;
    }
    return texels;
}

static Array load_texels(Binding *binding, const Options *options, Shape threads) {
    const shoal_param *param = binding->param;
    const char *path = text_of(binding, ROLE_IN);
    if (path && !has_file(binding, ROLE_IN, FILE_BIN)) {
        if (binding->given[ROLE_SIZE])
            fail_usage("%s has its size from %s; leave out its --size", binding->name, path);
        return has_file(binding, ROLE_IN, FILE_PICTURE) ? load_picture_texels(binding, path)
                                                        : load_npy_texels(binding, options);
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
    Array texels = binding->result = load_texels(binding, options, threads);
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
    if (texels.dtype.is_complex)
        fail(
            "%s is a texture, which holds no complex numbers; save their parts along one more axis",
            binding->name);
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
    array = array_as_real(array);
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
        return load_array(binding, options, threads);
    }
}

shoal_arg binding_load(Binding *binding, const Options *options, Shape threads) {
    return SHOAL_NAMED(binding->name, load_any(binding, options, threads));
}

void bindings_plan_pictures(Binding *bindings, size_t count) {
    for (Binding *binding = bindings; binding < bindings + count; binding++) {
        if (!has_file(binding, ROLE_OUT, FILE_PICTURE))
            continue;
        const char *path = text_of(binding, ROLE_OUT);
        Array result = as_picture(binding, binding->result);
        image_check(&result, path);
        const Picture *replaced = NULL;
        bool any_is_wide = false;
        for (const Binding *other = bindings; other < bindings + count; other++) {
            any_is_wide |= other->picture && image_is_wide(other->picture);
            if (other->picture && is_same_file(other->picture->path, path))
                replaced = other->picture;
        }
        const Picture *model = replaced ? replaced : binding->picture;
        binding->style = image_style(&result, model, model ? image_is_wide(model) : any_is_wide);
        if (replaced)
            image_check_replacement(replaced, &result, binding->style);
    }
}

static Array unpack(const Binding *binding) {
    Array result = binding->result, unpacked = binding->unpacked;
    if (result.data)
        return result;
    unpacked.data = result.data = allocate(array_size(&result), 1);
    shoal_arg arg = array_argument(SHOAL_ARG_OUT, binding->name, &unpacked);
    check(shoal_kernel_unpack(binding->kernel, &arg, binding->bytes.data, binding->bytes.size));
    return result;
}

static Array read_texels(const Binding *binding) {
    Array texels = binding->result;
    texels.data = allocate(array_size(&texels), 1);
    check(shoal_texture_read(binding->texture, NULL, texels.data, NULL));
    return texels;
}

void binding_store(Binding *binding) {
    const char *path = text_of(binding, ROLE_OUT);
    FileType type = parse_file_type(path);
    Array array = binding->texture   ? read_texels(binding)
                  : type == FILE_BIN ? raw_array(binding->bytes)
                                     : unpack(binding);
    FILE *stream = output_open(binding->output);
    if (type == FILE_NPY) {
        Bytes header = npy_header(&array);
        output_write(binding->output, header.data, header.size);
    }
    if (type == FILE_PICTURE) {
        array = as_picture(binding, array);
        image_save(&array, binding->style, stream, path);
    } else if (type == FILE_PRINTED) {
        array_print(&array, stream);
    } else {
        output_write(binding->output, array.data, array_size(&array));
    }
    output_close(binding->output);
}
