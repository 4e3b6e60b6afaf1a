// What a context can do.
#include "backend/arithmetic.h"
#include "backend/opengl/internal.h"

#include "backend/mesa.h"
#include "backend/subgroups.h"
#include "backend/watchdog.h"

#include <stdio.h>
#include <string.h>

enum {
    // OpenGL states no limit, but drivers keep sizes in 32 bits.
    MAX_BUFFER = INT32_MAX - 3,
    MAX_TEXTURE_WIDTH = 16384,
    // GL_NVX_gpu_memory_info's, in KiB.
    DEDICATED_VIDEO_MEMORY = 0x9047,
    TOTAL_AVAILABLE_MEMORY = 0x9048,
    DEVICE_UUID = 0x9597 // GL_EXT_memory_object's
};

typedef void(APIENTRY *GetBytes)(GLenum name, GLuint index, GLubyte *bytes);

static uint32_t integer(const GlDevice *device, GLenum name) {
    GLint64 value = 0;
    device->gl.GetInteger64v(name, &value);
    return (uint32_t)MIN((uint64_t)value, UINT32_MAX);
}

static const char *string(const GlDevice *device, GLenum name) {
    const char *text = (const char *)device->gl.GetString(name);
    return text ? text : "";
}

static bool has_extension(const GlDevice *device, const char *name) {
    for (uint32_t i = integer(device, GL_NUM_EXTENSIONS); i-- > 0;) {
        if (!strcmp((const char *)device->gl.GetStringi(GL_EXTENSIONS, i), name))
            return true;
    }
    return false;
}

static void identify(GlDevice *device) {
    Adapter *adapter = &device->adapter;
    shoal_device_info *info = &adapter->info;
    const char *vendor = string(device, GL_VENDOR), *renderer = string(device, GL_RENDERER);
    snprintf(info->name, sizeof info->name, "%s", renderer);
    snprintf(info->driver, sizeof info->driver, "%s", string(device, GL_VERSION));

    bool tells_memory = has_extension(device, "GL_NVX_gpu_memory_info");
    info->memory = tells_memory ? KIB(integer(device, DEDICATED_VIDEO_MEMORY)) : 0;
    opengl_identify(vendor, renderer, info->memory, info);
    adapter->watchdog = assume_watchdog(info);
    device->is_zink = strstr(renderer, "zink");
    bool is_llvmpipe = strstr(renderer, "llvmpipe"), is_nvidia = info->vendor_id == VENDOR_NVIDIA;
    adapter->cuts_loops = is_llvmpipe && is_old_mesa(info->driver);
    adapter->arithmetic = shader_arithmetic(info->vendor_id, is_llvmpipe);
    adapter->arithmetic.fused_fma &= has_precise(&device->dialect);
    adapter->arithmetic.slow_fma = !has_precise(&device->dialect);
    adapter->quirks = shader_quirks(info->vendor_id);
    adapter->quirks.drops_zeros = true;
    adapter->quirks.negates_bools = is_nvidia;
    // Mesa keeps NaN in a comparison that is precise, which opengl_hide_floats sees to.
    adapter->quirks.forgets_nan = !device->dialect.mesa;
    adapter->cpu_lanes = info->type == SHOAL_DEVICE_CPU ? 8 : 0;

    // Mesa may list this extension before ES 3.2, but then refuses its function.
    bool tells_uuid = (!device->dialect.embedded || device->dialect.version >= 320) &&
                      has_extension(device, "GL_EXT_memory_object");
    if (info->type != SHOAL_DEVICE_CPU && tells_uuid) {
        GetBytes get_bytes = (GetBytes)device->egl->GetProcAddress("glGetUnsignedBytei_vEXT");
        get_bytes(DEVICE_UUID, 0, adapter->uuid);
    }
    if (tells_memory && info->type != SHOAL_DEVICE_DISCRETE_GPU)
        info->memory = MAX(info->memory, KIB(integer(device, TOTAL_AVAILABLE_MEMORY)));
    if (!info->memory)
        info->memory = MAX_BUFFER;
    info->max_buffer = MIN(info->memory, MAX_BUFFER);
}

static void describe_subgroups(const GlDevice *device, shoal_device_info *info) {
    if (!has_extension(device, "GL_KHR_shader_subgroup"))
        return;
    info->subgroup_size = integer(device, GL_SUBGROUP_SIZE_KHR);
    info->features |= subgroup_features(integer(device, GL_SUBGROUP_SUPPORTED_FEATURES_KHR));
}

static void describe_compute(GlDevice *device) {
    Adapter *adapter = &device->adapter;
    shoal_device_info *info = &adapter->info;
    info->features |= SHOAL_FEATURE_COMPUTE;
    adapter->indirect_dispatch = true;
    adapter->binds_log_as_image = device->dialect.version >= 320; // not so in ES 3.1
    describe_subgroups(device, info);
    info->max_binding =
        MIN(info->max_buffer, integer(device, GL_MAX_SHADER_STORAGE_BLOCK_SIZE) / 4 * 4);
    info->max_bindings = MIN(integer(device, GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
                             integer(device, GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS));
    info->max_workgroup_threads = integer(device, GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS);
    info->max_workgroup_memory = integer(device, GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
    for (GLuint axis = 0; axis < 3; axis++) {
        device->gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis,
                                 (GLint *)&info->max_workgroup_size[axis]);
        device->gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis,
                                 (GLint *)&info->max_groups[axis]);
    }
    uint32_t storage = integer(device, GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT);
    uint32_t uniform = integer(device, GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT);
    adapter->binding_alignment = MAX(16, MAX(storage, uniform));
    adapter->max_uniform_binding = integer(device, GL_MAX_UNIFORM_BLOCK_SIZE);
    adapter->max_uniform_blocks = integer(device, GL_MAX_COMPUTE_UNIFORM_BLOCKS);
}

// Buffers become textures. The groups only bound what one draw captures.
static void describe_feedback(GlDevice *device) {
    Adapter *adapter = &device->adapter;
    shoal_device_info *info = &adapter->info;
    uint32_t width = MAX_TEXTURE_WIDTH;
    while (width > MAX(integer(device, GL_MAX_TEXTURE_SIZE), 1))
        width /= 2;
    device->dialect.texture_width = width;
    info->max_binding = MIN(info->max_buffer, (uint64_t)width * width * 4);
    info->max_bindings = MAX_SLOTS;
    info->max_workgroup_threads = info->max_workgroup_size[0] = 256;
    info->max_groups[0] = 4096;
    for (int axis = 1; axis < 3; axis++)
        info->max_workgroup_size[axis] = info->max_groups[axis] = 1;
    adapter->binding_alignment = 16;
    adapter->max_uniform_binding = (uint32_t)info->max_binding;
    device->max_inputs = integer(device, GL_MAX_VERTEX_TEXTURE_IMAGE_UNITS);
}

void opengl_describe(GlDevice *device) {
    Dialect *dialect = &device->dialect;
    bool desktop = !dialect->embedded;
    dialect->version =
        integer(device, GL_MAJOR_VERSION) * 100 + integer(device, GL_MINOR_VERSION) * 10;
    dialect->compute = dialect->version >= (desktop ? 430 : 310);
    dialect->mesa = strstr(string(device, GL_VERSION), "Mesa");
    device->hides_resets = dialect->mesa && has_extension(device, "GL_KHR_robustness");
    device->has_buffer_storage =
        has_extension(device, desktop ? "GL_ARB_buffer_storage" : "GL_EXT_buffer_storage");
    device->has_labels = dialect->version >= (desktop ? 430 : 320);
    device->has_buffer_clear = desktop && dialect->version >= 430;
    device->has_binaries = (!desktop || has_extension(device, "GL_ARB_get_program_binary")) &&
                           integer(device, GL_NUM_PROGRAM_BINARY_FORMATS);

    Adapter *adapter = &device->adapter;
    adapter->max_inline_block = MAX_INLINE_BLOCK;
    adapter->holds_commands = adapter->binds_host = true;
    adapter->copies_host = !device->has_buffer_storage;
    identify(device);
    // The worker runs a CPU's kernels itself, and waits for each one that writes to a mirror.
    adapter->blocks_when_busy =
        adapter->info.type == SHOAL_DEVICE_CPU || !device->has_buffer_storage;
    if (desktop && dialect->version >= 400)
        adapter->info.features |= SHOAL_FEATURE_F64;
    if (dialect->version >= 400 && has_extension(device, "GL_ARB_gpu_shader_int64"))
        adapter->info.features |= SHOAL_FEATURE_I64;
    if (desktop || has_extension(device, "GL_EXT_disjoint_timer_query"))
        adapter->info.features |= SHOAL_FEATURE_TIMESTAMPS;
    if (dialect->compute)
        describe_compute(device);
    else
        describe_feedback(device);
}
