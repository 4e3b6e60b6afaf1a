// Compares a C struct with the layout that a kernel gives it.
#include "core/api/api.h"
#include "core/kernel/bind.h"

#include <inttypes.h>
#include <string.h>

static shoal_status check_member(const char *owner, const shoal_member *member,
                                 const shoal_field *fields, size_t count) {
    const shoal_layout *layout = member->layout;
    const shoal_field *field = NULL;
    for (size_t i = 0; i < count && !field; i++)
        field = strcmp(fields[i].name, member->name) ? NULL : &fields[i];
    bool open_ended = layout->kind == SHOAL_LAYOUT_ARRAY && !layout->count;
    if (!field && open_ended)
        return SHOAL_OK;
    if (!field)
        return FAIL(SHOAL_ERROR_ARGUMENT,
                    "`%s.%s`, a %s at offset %" PRIu64
                    ", is not among the C struct's fields; add it",
                    owner, member->name, layout->name, member->offset);
    if (field->offset != member->offset)
        return FAIL(
            SHOAL_ERROR_ARGUMENT, "`%s.%s` is at offset %" PRIu64 " in the kernel and %zu in C; %s",
            owner, member->name, member->offset, field->offset,
            field->offset < member->offset ? "put padding before it in C" : "move it earlier in C");
    if (!open_ended && (field->size < layout->size || field->size > padded_size_of(layout)))
        return FAIL(SHOAL_ERROR_ARGUMENT,
                    "`%s.%s` is a %s of %" PRIu64 " bytes in the kernel, and has %zu in C; change "
                    "its type",
                    owner, member->name, layout->name, layout->size, field->size);
    return SHOAL_OK;
}

static shoal_status check_struct(const Param *param, const shoal_layout *layout, size_t size,
                                 const shoal_field *fields, size_t count) {
    if (!layout)
        return FAIL(SHOAL_ERROR_ARGUMENT, "`%s` has no members to compare", param->info.name);
    // A block of one member reflects as that member.
    shoal_member sole = {param->member_name, 0, layout};
    shoal_layout block = {
        .name = param->info.name, .size = layout->size, .count = 1, .members = &sole};
    uint64_t stride = 0;
    for (; layout->kind == SHOAL_LAYOUT_ARRAY; layout = layout->element)
        stride = layout->stride;
    if (layout->kind != SHOAL_LAYOUT_STRUCT) {
        if (!sole.name || !block.size)
            return FAIL(SHOAL_ERROR_ARGUMENT, "`%s` is %s, which has no members to compare",
                        param->info.name, sole.layout->name);
        layout = &block;
        stride = 0;
    }
    for (uint64_t i = 0; i < layout->count; i++)
        TRY(check_member(layout->name, &layout->members[i], fields, count));
    if (stride ? size != stride : size < layout->size)
        return FAIL(SHOAL_ERROR_ARGUMENT,
                    "`%s` takes %" PRIu64 " bytes in the kernel and %zu in C; %s the end of the C "
                    "struct",
                    layout->name, stride ? stride : layout->size, size,
                    stride && size > stride ? "shorten" : "pad");
    return SHOAL_OK;
}

shoal_status shoal_kernel_check_struct(const shoal_kernel *kernel, const char *name,
                                       size_t struct_size, const shoal_field *fields,
                                       size_t field_count) {
    const shoal_param *info;
    const shoal_layout *layout;
    TRY(shoal_kernel_find_param(kernel, name, &info, &layout));
    for (size_t i = 0; i < field_count; i++)
        if (!fields || !fields[i].name)
            return context_report(kernel->context, FAIL_NULL("a field, or its name,"));
    const Param *param = (const Param *)info; // of which it is the first member
    return context_report(kernel->context,
                          check_struct(param, layout, struct_size, fields, field_count));
}
