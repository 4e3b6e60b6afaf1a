// This is compiled twice, and FIND_TWIN says which of the functions in twins.h it is to define.
#include "twins.h"

#include <cuda_fp16.h>
#include <map>

namespace {

#include "kernels/add.cu"
#include "kernels/atomic_histogram.cu"
#include "kernels/atomic_sum.cu"
#include "kernels/convolve.cu"
#include "kernels/grid_stride.cu"
#include "kernels/halves.cu"
#include "kernels/histogram.cu"
#include "kernels/increment.cu"
#include "kernels/mandelbrot.cu"
#include "kernels/matmul.cu"
#include "kernels/nbody.cu"
#include "kernels/orbits.cu"
#include "kernels/product.cu"
#include "kernels/reduce.cu"
#include "kernels/row_sums.cu"
#include "kernels/scan.cu"
#include "kernels/sha256.cu"
#include "kernels/spmv.cu"
#include "kernels/stencil.cu"
#include "kernels/tiled_transpose.cu"
#include "kernels/workgroup_softmax.cu"

namespace suite {
#include "kernels/suite/atax.cu"
#include "kernels/suite/convolution.cu"
#include "kernels/suite/density.cu"
#include "kernels/suite/doitgen.cu"
#include "kernels/suite/gemm.cu"
#include "kernels/suite/gesummv.cu"
#include "kernels/suite/hotspot.cu"
#include "kernels/suite/kmeans.cu"
#include "kernels/suite/neighbour.cu"
#include "kernels/suite/potentials.cu"
#include "kernels/suite/smooth_3d.cu"
#include "kernels/suite/syrk.cu"
} // namespace suite

namespace held_out {
#include "kernels/held_out/atax.cu"
#include "kernels/held_out/convolution.cu"
#include "kernels/held_out/density.cu"
#include "kernels/held_out/doitgen.cu"
#include "kernels/held_out/gemm.cu"
#include "kernels/held_out/gesummv.cu"
#include "kernels/held_out/hotspot.cu"
#include "kernels/held_out/kmeans.cu"
#include "kernels/held_out/neighbour.cu"
#include "kernels/held_out/potentials.cu"
#include "kernels/held_out/smooth_3d.cu"
#include "kernels/held_out/syrk.cu"
} // namespace held_out

} // namespace

#define TWIN(name) \
    { #name, (const void *)name }
#define TWINS(name) TWIN(suite::name), TWIN(held_out::name)

const void *FIND_TWIN(const std::string &name) {
    static const std::map<std::string, const void *> twins = {TWIN(add),
                                                              TWIN(count),
                                                              TWIN(sum),
                                                              TWIN(convolve),
                                                              TWIN(grid_stride),
                                                              TWIN(halves),
                                                              TWIN(clear),
                                                              TWIN(histogram),
                                                              TWIN(increment),
                                                              TWIN(mandelbrot),
                                                              TWIN(matmul),
                                                              TWIN(nbody),
                                                              TWIN(orbits),
                                                              TWIN(product),
                                                              TWIN(reduce),
                                                              TWIN(row_sums),
                                                              TWIN(scan),
                                                              TWIN(carry),
                                                              TWIN(sha256),
                                                              TWIN(spmv),
                                                              TWIN(stencil),
                                                              TWIN(tiled_transpose),
                                                              TWIN(workgroup_softmax),
                                                              TWINS(by_rows),
                                                              TWINS(by_columns),
                                                              TWINS(convolution),
                                                              TWINS(clear),
                                                              TWINS(density),
                                                              TWINS(doitgen),
                                                              TWINS(gemm),
                                                              TWINS(gesummv),
                                                              TWINS(hotspot),
                                                              TWINS(kmeans),
                                                              TWINS(neighbour),
                                                              TWINS(potentials),
                                                              TWINS(smooth_3d),
                                                              TWINS(syrk)};
    return twins.at(name);
}
