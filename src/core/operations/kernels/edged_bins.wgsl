// For histogram.wgsl: any bins. A quick estimate decides, unless it is too near an edge to be sure.
// The table of edges decides then.

struct Bins {
    low: f32,
    scale: f32,
    doubt: f32, // the most that the estimate can be out by
}

@group(1) @binding(2) var<uniform> bins: Bins;
// The least element of each bin, and then the greatest of the last bin.
@group(1) @binding(3) var<storage> edges: array<Element>;
@group(1) @binding(4) var<uniform> last_bin: u32; // of those that the type of the elements reaches

fn search_edges(value: Element) -> u32 {
    if !(value >= edges[0] && value <= edges[last_bin + 1]) {
        return sizes.bins;
    }
    var low = 0u;
    var high = last_bin;
    while low < high {
        let middle = high - (high - low) / 2;
        if value >= edges[middle] {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

fn bin_of(value: Element) -> u32 {
    let estimate = (f32(value) - bins.low) * bins.scale;
    let within = estimate - floor(estimate);
    if within > bins.doubt && within < 1 - bins.doubt {
        return select(sizes.bins, u32(estimate), estimate > 0);
    }
    return search_edges(value);
}
