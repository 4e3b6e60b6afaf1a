// Copies and fills. WebGPU copies only whole words, between two buffers, and fills only with zeros.
// The rest goes by way of a buffer between, from which a small kernel, the mover, takes it.
#include "backend/webgpu/internal.h"

#include "os/driver.h"

#include <string.h>

// What stands at the start of the buffer between. The bytes to be moved follow it.
typedef struct Move {
    uint32_t first, end; // in the binding that is written
    uint32_t source;     // where the byte for `first` is, among those that follow
    uint32_t repeats;    // there is only one word of them, for every word
} Move;

#define LONGEST_MOVE MIB(8)
enum { MOVER_THREADS = 64 };

static const char mover_code[] =
    "struct Move { first: u32, end: u32, source: u32, repeats: u32, words: array<u32> }\n"
    "@group(0) @binding(0) var<storage> job: Move;\n"
    "@group(0) @binding(1) var<storage, read_write> words: array<u32>;\n"
    "@compute @workgroup_size(64)\n"
    "fn main(@builtin(global_invocation_id) id: vec3<u32>) {\n"
    "    let at = job.first / 4u + id.x;\n"
    "    if 4u * at >= job.end { return; }\n"
    "    if job.repeats != 0u { words[at] = job.words[0]; return; }\n"
    "    var word = words[at];\n"
    "    for (var i = max(4u * at, job.first); i < min(4u * at + 4u, job.end); i++) {\n"
    "        let source = job.source + i - job.first;\n"
    "        word = insertBits(word, job.words[source / 4u] >> (source % 4u * 8u), i % 4u * 8u, "
    "8u);\n"
    "    }\n"
    "    words[at] = word;\n"
    "}\n";

static shoal_status compile_mover(void *state) {
    WebgpuDevice *device = state;
    device->mover.layout = (GpuLayout){{SLOT_READ_ONLY, SLOT_WRITABLE}, 2};
    return gpu_pipeline_create(device->gpu, mover_code, &device->mover.layout,
                               &device->mover.handle);
}

// Comes before the bytes are put in the buffer between.
static shoal_status prepare_move(WebgpuDevice *device, uint64_t size) {
    if (!device->mover.handle)
        TRY(driver_call(SHOAL_BACKEND_WEBGPU, DRIVER_LAUNCHES, compile_mover, device));
    return webgpu_reserve(device, &device->between, sizeof(Move) + size + BINDING_STEP);
}

static shoal_status run_mover(WebgpuDevice *device, GpuRange to, Move move) {
    move.first = (uint32_t)(to.offset % device->adapter.binding_alignment);
    move.end = move.first + (uint32_t)to.size;
    TRY(webgpu_upload(device, device->between.buffer, 0, &move, sizeof move));
    GpuRange ranges[] = {{device->between.buffer, 0, device->between.size},
                         {to.buffer, to.offset - move.first, round_up(move.end, 4)}};
    TRY(webgpu_bind(device, &device->mover, ranges, NULL));
    uint64_t words = divide_up(move.end, 4) - move.first / 4;
    gpu_dispatch(device->gpu, (uint32_t[]){(uint32_t)divide_up(words, MOVER_THREADS), 1, 1});
    return SHOAL_OK;
}

static shoal_status upload_bytes(WebgpuDevice *device, const uint8_t *data, uint64_t size) {
    uint64_t whole = size / 4 * 4;
    uint32_t last = 0;
    memcpy(&last, data + whole, size - whole);
    TRY(webgpu_upload(device, device->between.buffer, sizeof(Move), data, whole));
    return webgpu_upload(device, device->between.buffer, sizeof(Move) + whole, &last, sizeof last);
}

static shoal_status copy_by_mover(WebgpuDevice *device, GpuRange to, const Memory *from,
                                  uint64_t offset) {
    TRY(prepare_move(device, to.size));
    Move move = {.source = is_on_host(from) ? 0 : offset % 4};
    if (is_on_host(from))
        TRY(upload_bytes(device, from->mapped + offset, to.size));
    else
        gpu_copy(device->gpu, device->between.buffer, sizeof move, from->state,
                 offset - move.source, round_up(move.source + to.size, 4));
    return run_mover(device, to, move);
}

static shoal_status copy_words(WebgpuDevice *device, GpuRange to, const Memory *from,
                               uint64_t offset) {
    if (is_on_host(from))
        return webgpu_upload(device, to.buffer, to.offset, from->mapped + offset, to.size);
    GpuBuffer *source = from->state;
    if (source == to.buffer) {
        TRY(webgpu_reserve(device, &device->between, to.size));
        gpu_copy(device->gpu, device->between.buffer, 0, source, offset, to.size);
        source = device->between.buffer;
        offset = 0;
    }
    gpu_copy(device->gpu, to.buffer, to.offset, source, offset, to.size);
    return SHOAL_OK;
}

// The host reads or writes its own memory as the command is given, so what earlier commands are to
// write there must have come.
static shoal_status await_downloads(WebgpuDevice *device, const Memory *memory) {
    bool pending = is_on_host(memory) && *(const uint64_t *)memory->state > device->finished;
    return pending ? webgpu_drain(device, 0) : SHOAL_OK;
}

static shoal_status copy_to_host(WebgpuDevice *device, const Command *command) {
    const Memory *to = command->copy.to, *from = command->copy.from;
    uint8_t *place = to->mapped + command->copy.to_offset;
    if (is_on_host(from)) {
        TRY(await_downloads(device, to));
        memcpy(place, from->mapped + command->copy.from_offset, command->copy.size);
        return SHOAL_OK;
    }
    shoal_status status =
        webgpu_download(device, place, from->state, command->copy.from_offset, command->copy.size);
    *(uint64_t *)to->state = device->submitted + 1;
    return status;
}

shoal_status webgpu_copy(WebgpuDevice *device, const Command *command) {
    const Memory *from = command->copy.from;
    TRY(await_downloads(device, from));
    if (is_on_host(command->copy.to))
        return copy_to_host(device, command);
    GpuRange to = {command->copy.to->state, command->copy.to_offset};
    uint64_t offset = command->copy.from_offset;
    for (uint64_t left = command->copy.size; left; left -= to.size) {
        bool words = to.offset % 4 == 0 && left >= 4 && (is_on_host(from) || offset % 4 == 0);
        to.size = words && from != command->copy.to ? left : MIN(left, LONGEST_MOVE);
        to.size -= words ? to.size % 4 : 0;
        TRY((words ? copy_words : copy_by_mover)(device, to, from, offset));
        to.offset += to.size;
        offset += to.size;
    }
    return SHOAL_OK;
}

shoal_status webgpu_fill(WebgpuDevice *device, const Command *command) {
    GpuRange to = {command->fill.memory->state, command->fill.offset, command->fill.size};
    const uint32_t *pattern = &command->fill.pattern;
    if (!*pattern) {
        gpu_clear(device->gpu, to.buffer, to.offset, to.size);
        return SHOAL_OK;
    }
    if (to.size == sizeof *pattern)
        return webgpu_upload(device, to.buffer, to.offset, pattern, sizeof *pattern);
    TRY(prepare_move(device, sizeof *pattern));
    TRY(webgpu_upload(device, device->between.buffer, sizeof(Move), pattern, sizeof *pattern));
    for (uint64_t left = command->fill.size; left; left -= to.size, to.offset += to.size) {
        to.size = MIN(left, LONGEST_MOVE);
        TRY(run_mover(device, to, (Move){.repeats = true}));
    }
    return SHOAL_OK;
}
