#include "commands.h"

#include "json.h"
#include "self_test.h"

#include <inttypes.h>

static const char *const TYPE_NAMES[] = {"other", "discrete GPU", "integrated GPU", "CPU"};

// What --device takes for it.
static const char *device_id(const shoal_device_info *info) {
    return format("%s:%" PRIu32, shoal_backend_name(info->backend), info->index);
}

static const char *size_text(uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return format("%.3g %s", size, units[unit]);
}

void print_device(const shoal_device_info *info, bool is_default) {
    printf("%-9s %s%s\n", device_id(info), info->name, is_default ? " (default)" : "");
    printf("          %s; %s\n", TYPE_NAMES[info->type], info->driver);
    printf("          %s of memory; arrays to %s; workgroups to %" PRIu32 " threads and %s\n",
           info->memory ? size_text(info->memory) : "an unknown amount",
           size_text(info->max_binding), info->max_workgroup_threads,
           size_text(info->max_workgroup_memory));
    printf("          %s\n", features_text(info->features));
    for (uint32_t i = 0; i < info->matrix_shape_count; i++) {
        const shoal_matrix_shape *shape = &info->matrix_shapes[i];
        if (!i || shape->operand_type != shape[-1].operand_type ||
            shape->result_type != shape[-1].result_type)
            printf("%s %s to %s",
                   i ? ";" : "          matrix units:", shoal_type_name(shape->operand_type),
                   shoal_type_name(shape->result_type));
        printf(" %" PRIu32 "x%" PRIu32 "x%" PRIu32 "%s", shape->m, shape->n, shape->k,
               i + 1 < info->matrix_shape_count ? "" : "\n");
    }
}

static void add_matrix_shapes(cJSON *device, const shoal_device_info *info) {
    cJSON *shapes = cJSON_AddArrayToObject(device, "matrix_shapes");
    for (uint32_t i = 0; i < info->matrix_shape_count; i++) {
        const shoal_matrix_shape *shape = &info->matrix_shapes[i];
        cJSON *item = json_append_object(shapes);
        json_add_count(item, "m", shape->m);
        json_add_count(item, "n", shape->n);
        json_add_count(item, "k", shape->k);
        cJSON_AddStringToObject(item, "operand_type", shoal_type_name(shape->operand_type));
        cJSON_AddStringToObject(item, "result_type", shoal_type_name(shape->result_type));
    }
}

static void add_device(cJSON *device, const shoal_device_info *info, bool is_default) {
    cJSON_AddStringToObject(device, "id", device_id(info));
    cJSON_AddStringToObject(device, "name", info->name);
    cJSON_AddStringToObject(device, "backend", shoal_backend_name(info->backend));
    json_add_count(device, "index", info->index);
    cJSON_AddBoolToObject(device, "default", is_default);
    cJSON_AddStringToObject(device, "type", TYPE_NAMES[info->type]);
    cJSON_AddStringToObject(device, "driver", info->driver);
#define ADD_COUNT(field) json_add_count(device, #field, info->field)
    ADD_COUNT(vendor_id);
    ADD_COUNT(device_id);
    ADD_COUNT(processor);
    ADD_COUNT(memory);
    ADD_COUNT(max_buffer);
    ADD_COUNT(max_binding);
    ADD_COUNT(max_bindings);
    ADD_COUNT(max_workgroup_threads);
    ADD_COUNT(max_workgroup_memory);
    ADD_COUNT(subgroup_size);
    json_add_triple(device, "max_workgroup_size", info->max_workgroup_size);
    json_add_triple(device, "max_groups", info->max_groups);
    json_add_features(device, info->features);
    add_matrix_shapes(device, info);
}

void command_devices(const Options *options) {
    if (options->test && options->json)
        fail_usage("give --test or --json, not both");
    if (options->test) {
        self_test(options);
        return;
    }
    shoal_context *context = options->kernel.context;
    size_t count;
    check(shoal_devices(context, NULL, 0, &count));
    shoal_device **devices = allocate(count, sizeof *devices), *chosen = NULL;
    check(shoal_devices(context, devices, count, &count));
    shoal_device_query query = {sizeof query, context};
    const char *no_default =
        shoal_device_find(&query, &chosen) ? format("%s", shoal_error()) : NULL;

    cJSON *report = json_new();
    cJSON *listed = cJSON_AddArrayToObject(report, "devices");
    cJSON *problems = cJSON_AddObjectToObject(report, "problems");
    for (size_t i = 0; i < count; i++) {
        const shoal_device_info *info = shoal_device_get_info(devices[i]);
        if (options->json)
            add_device(json_append_object(listed), info, devices[i] == chosen);
        else
            print_device(info, devices[i] == chosen);
    }
    for (shoal_backend backend = SHOAL_BACKEND_VULKAN; backend <= SHOAL_BACKEND_WEBGPU; backend++) {
        const char *problem = shoal_backend_problem(context, backend);
        if (problem && options->json)
            cJSON_AddStringToObject(problems, shoal_backend_name(backend), problem);
        else if (problem)
            printf("%-9s %s\n", shoal_backend_name(backend), problem);
    }
    if (options->json)
        json_print(report);
    if (no_default && count)
        fail("%s", no_default);
}
