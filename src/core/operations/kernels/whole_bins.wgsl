// For histogram.wgsl: bins of integers, whose edges are integers too.

struct Bins {
    lowest: Element,
    highest: Element,
    width: Bits,
}

@group(1) @binding(2) var<uniform> bins: Bins;

fn bin_of(value: Element) -> u32 {
    let distance = bitcast<Bits>(value) - bitcast<Bits>(bins.lowest);
    let bin = select(distance / bins.width, distance, IS_UNIT);
    let inside = (value >= bins.lowest) & (value <= bins.highest);
    return select(sizes.bins, min(u32(bin), sizes.bins - 1), inside);
}
