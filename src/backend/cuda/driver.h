// libcuda and NVRTC, opened at run time.
#pragma once

#include "backend/backend.h"
#include "backend/cuda/api.h"
#include "os/os.h"

enum { OLDEST_CUDA = 12, MAX_PATH_SIZE = 4096 };

// NVRTC takes long to load, so it is only found at first, and loaded by the first compile.
typedef struct Nvrtc {
    int major, minor;           // zeros if there is none
    char folder[MAX_PATH_SIZE]; // "" where the system's loader finds it
    Mutex lock;
    bool loaded;
    NvrtcFunctions call;
} Nvrtc;

typedef struct CudaAdapter {
    int id;
    int architecture; // 90 for sm_90
    bool registers_host;
    uint32_t shared_memory; // the most for a block
} CudaAdapter;

typedef struct CudaDriver {
    CudaFunctions cu;
    Nvrtc nvrtc;
    CudaAdapter adapters[MAX_ADAPTERS];
} CudaDriver;

// `action` completes "CUDA could not ...".
shoal_status cuda_fail(const CudaFunctions *cu, CudaResult result, const char *action);
shoal_status cuda_lost(const CudaFunctions *cu, CudaResult result);

static inline shoal_status cuda_check(const CudaFunctions *cu, CudaResult result,
                                      const char *action) {
    return result ? cuda_fail(cu, result, action) : SHOAL_OK;
}
