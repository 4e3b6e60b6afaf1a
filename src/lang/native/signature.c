// The description of a source's kernels, which is cached. It is a run of fields that each end with
// a NUL: names, and numbers in decimal.
#include "lang/native/native.h"
#include "spirv/layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

Param native_pointer(Arena *arena, const char *name, const shoal_layout *element, uint64_t size,
                     bool constant) {
    return (Param){.info = {.name = name,
                            .kind = SHOAL_PARAM_STORAGE,
                            .read = true,
                            .maybe_written = !constant,
                            .layout = layout_array(arena, element, 0, MAX(size, 1))}};
}

Param native_value(Arena *arena, const char *name, const shoal_layout *layout, uint64_t size) {
    shoal_layout *whole = arena_copy(arena, layout, sizeof *layout);
    whole->size = size;
    return (Param){
        .info = {.name = name, .kind = SHOAL_PARAM_VALUE, .read = true, .layout = whole}};
}

// One walk both writes and reads, so that the two cannot disagree.
typedef struct Codec {
    Arena *arena;
    Text *out; // NULL when reading
    const char *at, *end;
} Codec;

_Noreturn static void fail_damaged(const Codec *codec) {
    arena_fail(codec->arena, SHOAL_ERROR_FILE,
               "the kernel's stored signature is damaged; compile it again from its source");
}

static const char *code_string(Codec *codec, const char *string) {
    if (codec->out) {
        text_add_bytes(codec->out, string, strlen(string) + 1);
        return string;
    }
    const char *end = memchr(codec->at, 0, codec->end - codec->at);
    if (!end)
        fail_damaged(codec);
    string = arena_string(codec->arena, codec->at);
    codec->at = end + 1;
    return string;
}

static uint64_t code_number(Codec *codec, uint64_t number, uint64_t most) {
    const char *digits = codec->out ? arena_format(codec->arena, "%" PRIu64, number) : NULL;
    number = strtoull(code_string(codec, digits), NULL, 10);
    if (number > most)
        fail_damaged(codec);
    return number;
}

// A count of things that each take a field at least.
static uint32_t code_count(Codec *codec, uint64_t count) {
    return (uint32_t)code_number(codec, count, codec->out ? UINT32_MAX : codec->end - codec->at);
}

static const shoal_layout *code_layout(Codec *codec, const shoal_layout *given, uint32_t depth) {
    if (!code_number(codec, given != NULL, depth <= NATIVE_MAX_DEPTH + 2))
        return NULL;
    shoal_layout layout = given ? *given : (shoal_layout){.name = ""};
    layout.kind = code_number(codec, layout.kind, SHOAL_LAYOUT_OPAQUE);
    layout.type = code_number(codec, layout.type, SHOAL_TYPE_F64);
    layout.name = code_string(codec, layout.name);
    layout.size = code_number(codec, layout.size, UINT64_MAX);
    if (layout.kind == SHOAL_LAYOUT_STRUCT) {
        layout.count = code_count(codec, layout.count);
        shoal_member *members = NEW_ARRAY(codec->arena, shoal_member, layout.count);
        for (uint32_t i = 0; i < layout.count; i++) {
            shoal_member member = layout.members ? layout.members[i] : (shoal_member){""};
            members[i].name = code_string(codec, member.name);
            members[i].offset = code_number(codec, member.offset, layout.size);
            if (!(members[i].layout = code_layout(codec, member.layout, depth + 1)))
                fail_damaged(codec);
        }
        layout.members = members;
    } else if (layout.kind != SHOAL_LAYOUT_SCALAR && layout.kind != SHOAL_LAYOUT_OPAQUE) {
        layout.count = code_number(codec, layout.count, UINT64_MAX);
        layout.stride = code_number(codec, layout.stride, UINT64_MAX);
        if (!(layout.element = code_layout(codec, layout.element, depth + 1)))
            fail_damaged(codec);
    }
    return arena_copy(codec->arena, &layout, sizeof layout);
}

static Param code_param(Codec *codec, Param param) {
    shoal_param *info = &param.info;
    info->name = code_string(codec, info->name);
    info->kind = code_number(codec, info->kind, SHOAL_PARAM_LOCAL);
    info->read = code_number(codec, info->read, 1);
    info->written = code_number(codec, info->written, 1);
    info->maybe_written = code_number(codec, info->maybe_written, 1);
    info->dimensions = code_number(codec, info->dimensions, 3);
    info->layered = code_number(codec, info->layered, 1);
    info->layout = code_layout(codec, info->layout, 0);
    if (!info->layout && info->kind != SHOAL_PARAM_SAMPLER)
        fail_damaged(codec);
    if (info->kind == SHOAL_PARAM_UNIFORM) {
        param.symbol = code_string(codec, param.symbol ? param.symbol : "");
        info->optional = code_number(codec, info->optional, 1);
    }
    info->group = info->binding = -1;
    info->used = true;
    param.member = NO_MEMBER;
    return param;
}

static NativeKernel code_kernel(Codec *codec, const NativeKernel *given) {
    NativeKernel kernel = {0};
    kernel.name = code_string(codec, given->name);
    kernel.symbol = code_string(codec, given->symbol);
    for (uint32_t axis = 0; axis < 3; axis++)
        kernel.local_size[axis] = code_number(codec, given->local_size[axis], UINT32_MAX);
    kernel.workgroup_memory = code_number(codec, given->workgroup_memory, UINT64_MAX);
    uint32_t count = code_count(codec, given->params.count);
    for (uint32_t i = 0; i < count; i++)
        PUSH(codec->arena, kernel.params,
             code_param(codec, given->params.items ? given->params.items[i] : (Param){{""}}));
    return kernel;
}

Bytes native_describe(Arena *arena, const NativeKernels *kernels) {
    Text out = text_new(arena);
    Codec codec = {arena, &out};
    for (uint32_t i = 0; i < kernels->count; i++)
        code_kernel(&codec, &kernels->items[i]);
    return (Bytes){out.data, out.size};
}

Signature *native_signature(Arena *arena, Bytes description, const char *entry, bool first,
                            const char **symbol) {
    const char *start = description.size ? description.data : "";
    Codec codec = {arena, NULL, start, start + description.size};
    NativeKernels kernels = {NEW(arena, NativeKernel), .capacity = 1};
    Words names = {0};
    while (codec.at < codec.end) {
        PUSH(arena, kernels, code_kernel(&codec, &(NativeKernel){"", ""}));
        PUSH(arena, names, kernels.items[kernels.count - 1].name);
    }
    uint32_t chosen = choose_entry(arena, names.items, names.count, entry, first);
    const NativeKernel *kernel = &kernels.items[chosen];
    if (kernel->params.count > MAX_PARAMS)
        arena_fail(arena, SHOAL_ERROR_LIMIT,
                   "the kernel '%s' has more than %d parameters; gather some in a struct",
                   kernel->name, MAX_PARAMS);

    const shoal_param **params = NEW_ARRAY(arena, const shoal_param *, kernel->params.count);
    for (uint32_t i = 0; i < kernel->params.count; i++)
        params[i] = &kernel->params.items[i].info;
    Signature *signature = NEW(arena, Signature);
    signature->params = kernel->params.items;
    signature->info = (shoal_kernel_info){.entry = kernel->name,
                                          .entries = names.items,
                                          .entry_count = names.count,
                                          .params = params,
                                          .param_count = kernel->params.count,
                                          .workgroup_memory = kernel->workgroup_memory};
    memcpy(signature->info.local_size, kernel->local_size, sizeof kernel->local_size);
    *symbol = kernel->symbol;
    return signature;
}
