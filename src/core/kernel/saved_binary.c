// A driver runs its binary unchecked, and on a CPU that is machine code. A WGSL, GLSL or SPIR-V
// kernel is safe whoever wrote it, so a binary that comes with one is used only if this user's own
// Shoal made it. Half of its key in the file is therefore a signature, made with a secret that
// stays in the user's home. OpenCL C and CUDA C++ can do as they like anyway, so theirs need none.
#include "core/kernel/saved_binary.h"

#include "base/siphash.h"
#include "base/text.h"

#include <string.h>

typedef struct Secret {
    bool create, found;
    SipKey key;
} Secret;

// It is not in the disk cache, since a saved kernel is for where that is cold.
static void read_secret(Arena *arena, void *state) {
    Secret *secret = state;
    const char *home = folder_for_state(arena);
    const char *folder = home ? arena_format(arena, "%s/shoal", home) : NULL;
    const char *path = home ? arena_format(arena, "%s/signing-key", folder) : NULL;
    if (!home || (!secret->create && !file_exists(path)) || !folder_make_private(arena, folder))
        return;
    // Of two processes that race to make it, one fails, and both read the same.
    if (!file_exists(path) && system_random(&secret->key, sizeof secret->key))
        file_create_private(path, (Bytes){&secret->key, sizeof secret->key});
    Bytes content = file_read(arena, path, sizeof secret->key);
    secret->found = content.size == sizeof secret->key;
    if (secret->found)
        memcpy(&secret->key, content.data, sizeof secret->key);
}

// It covers the code itself, as someone could write a kernel to match the digest of another.
static uint64_t sign(Arena *arena, const Secret *secret, const Pipeline *pipeline, Bytes binary) {
    Bytes code = pipeline->program.code;
    uint64_t head[] = {pipeline->key.low, pipeline->key.high, code.size};
    Text message = text_new(arena);
    text_add_bytes(&message, head, sizeof head);
    text_add_bytes(&message, code.data, code.size);
    text_add_bytes(&message, binary.data, binary.size);
    return siphash(&secret->key, message.data, message.size);
}

bool saved_binary_key(Arena *arena, const shoal_kernel *kernel, const Pipeline *pipeline,
                      Digest *key) {
    *key = pipeline->key;
    if (!pipeline->binary.size || kernel_is_native(kernel))
        return pipeline->binary.size;
    Secret secret = {.create = true};
    arena_try(arena, read_secret, &secret);
    if (secret.found)
        key->high = sign(arena, &secret, pipeline, pipeline->binary);
    return secret.found;
}

Bytes saved_binary_find(Arena *arena, const shoal_kernel *kernel, const Pipeline *pipeline) {
    for (uint32_t i = 0; i < kernel->binaries.count; i++) {
        const SavedBinary *saved = &kernel->binaries.items[i];
        if (saved->key.low != pipeline->key.low)
            continue;
        if (kernel_is_native(kernel))
            return saved->key.high == pipeline->key.high ? saved->binary : (Bytes){0};
        Secret secret = {0};
        arena_try(arena, read_secret, &secret);
        bool is_ours =
            secret.found && saved->key.high == sign(arena, &secret, pipeline, saved->binary);
        return is_ours ? saved->binary : (Bytes){0};
    }
    return (Bytes){0};
}
