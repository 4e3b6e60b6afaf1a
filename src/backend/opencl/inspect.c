// Asks the driver for the kernels of OpenCL C source, and their parameters.
#include "backend/opencl/internal.h"
#include "base/map.h"
#include "lang/scan.h"
#include "spirv/layout.h"

#include <string.h>

#define ACTION "describe the kernel"

// A parameter that waits for the layout of its type.
typedef struct Pending {
    uint32_t kernel, index;
    const char *name;
    const OpenclType *type;
    cl_kernel_arg_address_qualifier space;
    bool constant;
} Pending;

typedef struct Inspection {
    Arena *arena;
    OpenclBuild build;
    const Program *program;
    cl_kernel *handles;
    cl_uint handle_count;
    NativeKernels kernels;
    LIST(Pending) pending;
    LIST(OpenclType *) types;
    Map types_by_name;
} Inspection;

static uint64_t ask_number(const Inspection *inspection, cl_kernel kernel, cl_uint index,
                           cl_kernel_arg_info what) {
    uint64_t number = 0;
    cl_int result = inspection->build.device->cl.GetKernelArgInfo(kernel, index, what,
                                                                  sizeof number, &number, NULL);
    arena_check(inspection->arena, opencl_check(result, ACTION));
    return number;
}

static char *ask_string(const Inspection *inspection, cl_kernel kernel, cl_uint index,
                        cl_kernel_arg_info what) {
    const OpenclFunctions *cl = &inspection->build.device->cl;
    size_t size = 0;
    cl_int result = cl->GetKernelArgInfo(kernel, index, what, 0, NULL, &size);
    char *string = arena_alloc(inspection->arena, size + 1, 1);
    if (!result)
        result = cl->GetKernelArgInfo(kernel, index, what, size, string, NULL);
    arena_check(inspection->arena, opencl_check(result, ACTION));
    return string;
}

static const char *as_written(const char *name) {
    return strncmp(name, POCL_PREFIX, strlen(POCL_PREFIX)) == 0 ? name + strlen(POCL_PREFIX) : name;
}

// The types, as a set of bits, with which the text up to `end` reads and writes `image`, or with
// NULL any image.
static uint32_t find_texel_types(Token token, const char *end, const char *image) {
    static const struct {
        const char *read, *write;
        shoal_type type;
    } calls[] = {{"read_imagef", "write_imagef", SHOAL_TYPE_F32},
                 {"read_imageh", "write_imageh", SHOAL_TYPE_F32},
                 {"read_imagei", "write_imagei", SHOAL_TYPE_I32},
                 {"read_imageui", "write_imageui", SHOAL_TYPE_U32}};
    uint32_t types = 0;
    while (token.size && token.start < end) {
        for (size_t i = 0; i < COUNT_OF(calls); i++)
            if ((token_is(token, calls[i].read) || token_is(token, calls[i].write)) &&
                (!image || token_is(next_token(next_token(token)), image)))
                types |= 1U << calls[i].type;
        token = next_token(token);
    }
    return types;
}

// Whether the text up to `end` does anything with `image` but ask for its size.
static bool uses_texels(Token token, const char *end, const char *image) {
    static const char query[] = "get_image_";
    while (token.size && token.start < end) {
        if (token_is(token, image))
            return true;
        if (strncmp(token.start, query, strlen(query)) == 0 && token_is(next_token(token), "("))
            token = next_token(next_token(token));
        token = next_token(token);
    }
    return false;
}

// Whether a macro could use the image where the kernel's body does not show it.
static bool macro_may_use(const char *text, const char *image) {
    for (Token token = first_token(text); token.size; token = skip_token(token))
        if (token.directive && !token_starts_directive(token, "line") &&
            uses_texels(next_token(token), skip_token(token).start, image))
            return true;
    return strstr(text, "##");
}

// An image's type does not say whether its texels are floats or integers; only its uses do.
static const shoal_layout *find_texel(Inspection *inspection, const char *kernel,
                                      const char *image) {
    const char *text = inspection->program->source.data;
    uint32_t types = 0;
    bool found = false, used = macro_may_use(text, image);
    for (Token token = first_token(text); token.size; token = skip_token(token)) {
        if (!token_is(token, kernel) || !token_is(skip_token(token), "("))
            continue;
        Token body = skip_token(token = token_closing(skip_token(token)));
        if (!token_is(body, "{"))
            continue;
        token = token_closing(body);
        types |= find_texel_types(body, token.start, image);
        found = true;
        used |= uses_texels(body, token.start, image);
    }
    if (!strstr(text, "read_image") && !strstr(text, "write_image") && !strstr(text, "##"))
        used = false;
    if (found && !used)
        return layout_opaque(inspection->arena, UNUSED_TEXEL, 16);
    if (!types)
        types = find_texel_types(first_token(text), text + inspection->program->source.size, NULL);
    for (shoal_type type = SHOAL_TYPE_I32; type <= SHOAL_TYPE_F32; type++)
        if (types == 1U << type)
            return layout_vector(inspection->arena, type, 4);
    return layout_opaque(inspection->arena, "texel", 16);
}

static Param describe_image(Inspection *inspection, const char *kernel, const char *name,
                            const char *type, uint64_t access) {
    bool layered = strstr(type, "_array_t");
    if (strcmp(type + strlen("image2d"), layered ? "_array_t" : "_t") != 0)
        arena_fail(inspection->arena, SHOAL_ERROR_UNSUPPORTED,
                   "Shoal has no texture for '%s', an %s; use a plain image or a pointer", name,
                   type);
    return (Param){{.name = name,
                    .kind = SHOAL_PARAM_TEXTURE,
                    .read = access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                    .written = access != CL_KERNEL_ARG_ACCESS_READ_ONLY,
                    .layout = find_texel(inspection, kernel, name),
                    .dimensions = type[strlen("image")] - '0',
                    .layered = layered}};
}

static const OpenclType *note_type(Inspection *inspection, const char *name, bool by_value) {
    void **slot = map_slot(inspection->arena, &inspection->types_by_name, name, strlen(name));
    if (!*slot) {
        *slot = arena_copy(inspection->arena, &(OpenclType){name}, sizeof(OpenclType));
        PUSH(inspection->arena, inspection->types, *slot);
    }
    OpenclType *type = *slot;
    type->by_value |= by_value;
    return type;
}

static Param describe_param(Inspection *inspection, cl_kernel handle, const char *kernel,
                            cl_uint index) {
    const char *name = as_written(ask_string(inspection, handle, index, CL_KERNEL_ARG_NAME));
    char *type = ask_string(inspection, handle, index, CL_KERNEL_ARG_TYPE_NAME);
    uint64_t access = ask_number(inspection, handle, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
    uint64_t space = ask_number(inspection, handle, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    uint64_t qualifiers = ask_number(inspection, handle, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    char *star = strrchr(type, '*');
    if (!star && !strncmp(type, "image", 5) && type[5] >= '1' && type[5] <= '3' && type[6] == 'd')
        return describe_image(inspection, kernel, name, type, access);
    if (!strcmp(type, "sampler_t"))
        return (Param){{.name = name, .kind = SHOAL_PARAM_SAMPLER, .read = true}};
    if (!star && space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        arena_fail(inspection->arena, SHOAL_ERROR_UNSUPPORTED,
                   "Shoal cannot pass '%s', of type %s; use a pointer, a value or a plain image",
                   name, type);
    if (star)
        *star = 0;
    bool constant =
        space == CL_KERNEL_ARG_ADDRESS_CONSTANT || qualifiers & CL_KERNEL_ARG_TYPE_CONST;
    Pending pending = {inspection->kernels.count,          index,          name,
                       note_type(inspection, type, !star), (cl_uint)space, constant};
    PUSH(inspection->arena, inspection->pending, pending);
    return (Param){0};
}

static void describe_kernel(Inspection *inspection, cl_kernel handle) {
    Arena *arena = inspection->arena;
    const OpenclFunctions *cl = &inspection->build.device->cl;
    cl_device_id id = inspection->build.device->adapter->id;
    size_t name_size = 0, local[3] = {0};
    cl_uint count = 0;
    cl_ulong memory = 0;
    cl_int result = cl->GetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &name_size);
    char *name = arena_alloc(arena, name_size + 1, 1);
    if (!result)
        result = cl->GetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, name_size, name, NULL);
    if (!result)
        result = cl->GetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (!result)
        result = cl->GetKernelWorkGroupInfo(handle, id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                            sizeof local, local, NULL);
    if (!result)
        result = cl->GetKernelWorkGroupInfo(handle, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof memory,
                                            &memory, NULL);
    arena_check(arena, opencl_check(result, ACTION));
    NativeKernel kernel = {
        as_written(name), as_written(name), {local[0], local[1], local[2]}, memory};
    for (cl_uint i = 0; i < count; i++)
        PUSH(arena, kernel.params, describe_param(inspection, handle, kernel.name, i));
    PUSH(arena, inspection->kernels, kernel);
}

static Param finish_param(Arena *arena, const Pending *pending) {
    const OpenclType *type = pending->type;
    if (pending->space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
        return native_value(arena, pending->name, type->layout, type->size);
    bool local = pending->space == CL_KERNEL_ARG_ADDRESS_LOCAL;
    Param param =
        native_pointer(arena, pending->name, type->layout, type->size, pending->constant || local);
    if (local)
        param.info.kind = SHOAL_PARAM_LOCAL;
    return param;
}

static void inspect(Arena *arena, void *state) {
    Inspection *inspection = state;
    const char *text = inspection->program->source.data;
    OpenclBuild *build = &inspection->build;
    const OpenclFunctions *cl = &build->device->cl;
    opencl_build(arena, build, inspection->program->name, text);
    cl_uint count = 0;
    cl_int result = cl->CreateKernelsInProgram(build->program, 0, NULL, &count);
    inspection->handles = NEW_ARRAY(arena, cl_kernel, count);
    if (!result && count)
        result = cl->CreateKernelsInProgram(build->program, count, inspection->handles, NULL);
    arena_check(arena, opencl_check(result, ACTION));
    inspection->handle_count = count;
    for (cl_uint i = 0; i < count; i++)
        describe_kernel(inspection, inspection->handles[i]);

    opencl_find_layouts(arena, build, text, inspection->types.items, inspection->types.count);
    for (uint32_t i = 0; i < inspection->pending.count; i++) {
        const Pending *pending = &inspection->pending.items[i];
        inspection->kernels.items[pending->kernel].params.items[pending->index] =
            finish_param(arena, pending);
    }
}

Bytes opencl_inspect(Arena *arena, void *state, const Program *program) {
    OpenclDevice *device = state;
    Inspection inspection = {arena, opencl_build_begin(arena, device, program), program};
    pocl_begin_compile(device);
    shoal_status status = arena_try(arena, inspect, &inspection);
    pocl_end_compile(device);
    for (cl_uint i = 0; i < inspection.handle_count; i++)
        device->cl.ReleaseKernel(inspection.handles[i]);
    opencl_build_end(&inspection.build);
    arena_check(arena, status);
    return native_describe(arena, &inspection.kernels);
}
