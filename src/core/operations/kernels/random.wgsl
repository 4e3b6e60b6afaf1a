// Element i is made from the seed and i alone, so the numbers do not depend on the launch.

@group(0) @binding(0) var<uniform> seed: vec2u;
@group(1) @binding(0) var<uniform> first: vec2u;
@group(1) @binding(1) var<storage, read_write> numbers: array<Number>;

fn whole(bits: vec2u) -> Bits {
    @if(IS_WIDE) return (u64(bits.x) << 32) | u64(bits.y);
    @if(!IS_WIDE) return bits.x;
}

// The first DIGITS bits, as an integer or as a fraction.
fn leading(bits: vec2u) -> Number {
    let digits = whole(bits) >> (select(32u, 64u, IS_WIDE) - DIGITS);
    @if(IS_REAL) return Number(digits) * (1 / Number(Bits(1) << DIGITS));
    @if(!IS_REAL) return bitcast<Number>(digits);
}

fn draw(counter: vec2u) -> Number {
    let bits = randomBits(seed, counter);
    @if(!IS_NORMAL) return leading(bits);
    @if(IS_SHORT_NORMAL) return randomNormal(seed, counter);
    // An f64 takes its angle from a counter that no index reaches.
    @if(IS_LONG_NORMAL) let turn = leading(randomBits(seed, ~counter));
    @if(IS_LONG_NORMAL) return sqrt(-2 * log(1 - leading(bits))) * cos(6.283185307179586 * turn);
}

@compute @workgroup_size(THREADS)
fn fill(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&numbers) {
        // A piece starts at a multiple of its length, so the low word cannot overflow.
        numbers[id.x] = draw(first + vec2u(id.x, 0));
    }
}
