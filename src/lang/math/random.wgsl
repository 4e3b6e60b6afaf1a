// Threefry-2x32 with 20 rounds, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as
// easy as 1, 2, 3". It needs no product, so it is quick and exact on every device.

fn threefry_round(x: vec2u, turn: u32) -> vec2u {
    let sum = x.x + x.y;
    return vec2u(sum, ((x.y << turn) | (x.y >> (32 - turn))) ^ sum);
}

fn four_rounds(x: vec2u, turns: vec4u) -> vec2u {
    let half = threefry_round(threefry_round(x, turns.x), turns.y);
    return threefry_round(threefry_round(half, turns.z), turns.w);
}

fn real_randomBits(key: vec2u, counter: vec2u) -> vec2u {
    const odd = vec4u(13, 15, 26, 6);
    const even = vec4u(17, 29, 16, 24);
    let third = key.x ^ key.y ^ 0x1bd11bda;
    var x = counter + key;
    x = four_rounds(x, odd) + vec2u(key.y, third + 1);
    x = four_rounds(x, even) + vec2u(third, key.x + 2);
    x = four_rounds(x, odd) + vec2u(key.x, key.y + 3);
    x = four_rounds(x, even) + vec2u(key.y, third + 4);
    return four_rounds(x, odd) + vec2u(third, key.x + 5);
}

// From 0 to below 1.
fn fraction_of(bits: u32) -> f32 {
    return f32(bits >> 8) * 0x1p-24f;
}

fn real_random(key: vec2u, counter: vec2u) -> f32 {
    return fraction_of(real_randomBits(key, counter).x);
}

// By the method of Box and Muller. The radius takes all 32 bits, so that the tails reach 6.7.
fn real_randomNormal(key: vec2u, counter: vec2u) -> f32 {
    let bits = real_randomBits(key, counter);
    let radius = sqrt(-2 * log((f32(bits.x) + 0.5) * 0x1p-32f));
    return radius * cos(6.283185307179586 * fraction_of(bits.y));
}
