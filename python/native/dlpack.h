// DLPack's structs, which are a fixed ABI, declared as far as they are used.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { DEVICE_CUDA = 2 };
enum { CODE_INT, CODE_UINT, CODE_FLOAT, CODE_BOOL = 6 };

typedef struct Tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; // in items; no strides means C order
    uint64_t byte_offset;
} Tensor;

// The functions by which a library shows its arrays to C code. They give 0, or set an exception.
typedef struct ExchangeApi {
    uint32_t major, minor;
    void *older, *allocate, *export_managed, *import_managed;
    int (*view)(void *object, Tensor *tensor); // may be NULL; valid until Python code next runs
    int (*current_stream)(int32_t device_type, int32_t device_id, void **stream);
} ExchangeApi;

bool tensor_is_contiguous(const Tensor *tensor);
