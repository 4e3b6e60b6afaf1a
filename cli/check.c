#include "commands.h"

#include "files.h"
#include "json.h"
#include "progress.h"

#include <inttypes.h>
#include <string.h>

static const char *const PARAM_KINDS[] = {"storage",   "uniform", "value",   "constant",
                                          "attribute", "texture", "sampler", "local"};
static const char *const LAYOUT_KINDS[] = {"scalar", "vector", "matrix",
                                           "array",  "struct", "opaque"};

static const char *access_text(const shoal_param *param) {
    if (!param->used)
        return "unused";
    return !param->written && !param->maybe_written ? "read"
           : param->read                            ? "read, write"
                                                    : "write";
}

// ---- As text ----

static const char *layout_text(const shoal_layout *layout) {
    if (layout->kind == SHOAL_LAYOUT_ARRAY || layout->kind == SHOAL_LAYOUT_MATRIX)
        return format("%s, stride %" PRIu64, layout->name, layout->stride);
    if (layout->kind == SHOAL_LAYOUT_STRUCT || layout->kind == SHOAL_LAYOUT_OPAQUE)
        return format("%s, %" PRIu64 " bytes", layout->name, layout->size);
    return layout->name;
}

static void print_members(const shoal_layout *layout, int indent) {
    while (layout->kind == SHOAL_LAYOUT_ARRAY)
        layout = layout->element;
    for (uint64_t i = 0; layout->kind == SHOAL_LAYOUT_STRUCT && i < layout->count; i++) {
        const shoal_member *member = &layout->members[i];
        printf("%*s+%-4" PRIu64 " %s: %s\n", indent, "", member->offset, member->name,
               layout_text(member->layout));
        print_members(member->layout, indent + 4);
    }
}

static const char *texture_text(const shoal_param *param) {
    const char *text =
        format(", %" PRIu32 "-D%s", param->dimensions, param->layered ? " array" : "");
    if (!param->format_channels)
        return text;
    return format("%s of %" PRIu32 " x %s", text, param->format_channels,
                  shoal_type_name(param->format_type));
}

static void print_param(const shoal_param *param) {
    const char *place = "";
    if (param->binding >= 0)
        place = param->group >= 0 ? format("%d.%d", param->group, param->binding)
                                  : format("id %d", param->binding);
    printf("  %-6s %-9s %-11s  %s", place, PARAM_KINDS[param->kind], access_text(param),
           param->name);
    for (size_t i = 0; i < COUNT_OF(param->aliases); i++)
        if (param->aliases[i])
            printf(" or %s", param->aliases[i]);
    if (param->layout)
        printf(": %s", layout_text(param->layout));
    printf("%s%s\n", param->kind == SHOAL_PARAM_TEXTURE ? texture_text(param) : "",
           param->optional ? " (optional)" : "");
    if (param->layout)
        print_members(param->layout, 34);
}

static void print_entry(const shoal_kernel_info *info, const char *explanation) {
    printf("entry point %s (%s)", info->entry, shoal_language_name(info->language));
    if (info->local_size[0])
        printf(", workgroup %" PRIu32 " x %" PRIu32 " x %" PRIu32, info->local_size[0],
               info->local_size[1], info->local_size[2]);
    if (info->workgroup_memory)
        printf(", %" PRIu64 " bytes of workgroup memory", info->workgroup_memory);
    puts(info->whole_workgroups ? ", runs as whole workgroups" : "");
    for (uint32_t i = 0; i < info->param_count; i++)
        print_param(info->params[i]);
    if (info->features & ~SHOAL_FEATURE_COMPUTE)
        printf("  needs: %s\n", features_text(info->features & ~SHOAL_FEATURE_COMPUTE));
    for (const char *line = explanation; *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length;
    }
}

// ---- As JSON ----

static void add_layout(cJSON *parent, const char *key, const shoal_layout *layout) {
    cJSON *object = cJSON_AddObjectToObject(parent, key);
    cJSON_AddStringToObject(object, "kind", LAYOUT_KINDS[layout->kind]);
    cJSON_AddStringToObject(object, "name", layout->name);
    cJSON_AddStringToObject(object, "type", shoal_type_name(layout->type));
    json_add_count(object, "size", layout->size);
    if (layout->kind == SHOAL_LAYOUT_STRUCT) {
        cJSON *members = cJSON_AddArrayToObject(object, "members");
        for (uint64_t i = 0; i < layout->count; i++) {
            cJSON *member = json_append_object(members);
            cJSON_AddStringToObject(member, "name", layout->members[i].name);
            json_add_count(member, "offset", layout->members[i].offset);
            add_layout(member, "layout", layout->members[i].layout);
        }
    } else if (layout->element) {
        json_add_count(object, "count", layout->count);
        json_add_count(object, "stride", layout->stride);
        add_layout(object, "element", layout->element);
    }
}

static void add_param(cJSON *object, const shoal_param *param) {
    cJSON_AddStringToObject(object, "name", param->name);
    cJSON *aliases = cJSON_AddArrayToObject(object, "aliases");
    for (size_t i = 0; i < COUNT_OF(param->aliases); i++)
        if (param->aliases[i])
            cJSON_AddItemToArray(aliases, cJSON_CreateString(param->aliases[i]));
    cJSON_AddStringToObject(object, "kind", PARAM_KINDS[param->kind]);
    if (param->group >= 0)
        json_add_count(object, "group", param->group);
    if (param->binding >= 0)
        json_add_count(object, "binding", param->binding);
    cJSON_AddBoolToObject(object, "used", param->used);
    cJSON_AddBoolToObject(object, "read", param->read);
    cJSON_AddBoolToObject(object, "written", param->written);
    cJSON_AddBoolToObject(object, "maybe_written", param->maybe_written);
    cJSON_AddBoolToObject(object, "optional", param->optional);
    if (param->layout)
        add_layout(object, "layout", param->layout);
    if (param->kind == SHOAL_PARAM_TEXTURE) {
        json_add_count(object, "dimensions", param->dimensions);
        cJSON_AddBoolToObject(object, "layered", param->layered);
        cJSON_AddStringToObject(object, "format_type", shoal_type_name(param->format_type));
        json_add_count(object, "format_channels", param->format_channels);
    }
}

static void add_entry(cJSON *object, const shoal_kernel_info *info, const char *explanation) {
    cJSON_AddStringToObject(object, "name", info->entry);
    json_add_triple(object, "local_size", info->local_size);
    json_add_count(object, "workgroup_memory", info->workgroup_memory);
    cJSON_AddBoolToObject(object, "whole_workgroups", info->whole_workgroups);
    json_add_features(object, info->features);
    cJSON *params = cJSON_AddArrayToObject(object, "params");
    for (uint32_t i = 0; i < info->param_count; i++)
        add_param(json_append_object(params), info->params[i]);
    cJSON_AddStringToObject(object, "optimization", explanation);
}

void command_check(const Options *options) {
    shoal_kernel_options compiling = options->kernel;
    compiling.first_entry = true;
    compiling.name = options->file;
    // A pipe can be read only once, and each entry point is compiled by itself.
    Bytes code = file_load_start(options->file, KERNEL_READ_LIMIT);
    progress_end();
    shoal_kernel *first;
    check(shoal_kernel_from_bytes(code.data, code.size, &compiling, &first));
    const shoal_kernel_info *source = shoal_kernel_get_info(first);

    cJSON *report = json_new();
    cJSON_AddStringToObject(report, "file", options->file);
    cJSON_AddStringToObject(report, "language", shoal_language_name(source->language));
    cJSON *entries = cJSON_AddArrayToObject(report, "entries");
    for (uint32_t i = 0; i < (options->kernel.entry ? 1 : source->entry_count); i++) {
        shoal_kernel *kernel = first;
        compiling.entry = source->entries[i];
        if (i)
            check(shoal_kernel_from_bytes(code.data, code.size, &compiling, &kernel));
        const char *explanation;
        check(shoal_kernel_explain(kernel, &explanation));
        if (options->json)
            add_entry(json_append_object(entries), shoal_kernel_get_info(kernel), explanation);
        else
            print_entry(shoal_kernel_get_info(kernel), explanation);
        if (i)
            shoal_kernel_destroy(kernel);
    }
    if (options->json)
        json_print(report);
    shoal_kernel_destroy(first);
}
