__global__ void clear(unsigned *bins) {
    bins[threadIdx.x] = 0;
}

__global__ void histogram(unsigned *bins, const unsigned *words, unsigned threads) {
    const unsigned WORDS_PER_THREAD = 8;
    __shared__ unsigned counts[256];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned n = 0; n < WORDS_PER_THREAD; n++) {
        unsigned i = (blockIdx.x * WORDS_PER_THREAD + n) * 256 + threadIdx.x;
        if (i < threads * WORDS_PER_THREAD) {
            unsigned word = words[i];
            for (unsigned shift = 0; shift < 32; shift += 8)
                atomicAdd(&counts[(word >> shift) & 255], 1);
        }
    }
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
