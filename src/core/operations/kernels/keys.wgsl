// The order of keys, for the sorts.

const TOP_BIT = Bits(1) << (KEY_BITS - 1);
const ALL_BITS = (TOP_BIT - 1) | TOP_BIT;
const FLIP = select(Bits(0), ALL_BITS, DESCENDING) ^ select(Bits(0), TOP_BIT, IS_SIGNED && !IS_REAL);
const LAST_KEY = select(ALL_BITS ^ FLIP, ALL_BITS, IS_REAL); // no key comes after it

// Unsigned bits that are in the order that is wanted. The two zeros of a float are equal, and every
// NaN is last.
fn order_of(key: Bits) -> Bits {
    if !IS_REAL {
        return (key ^ FLIP) & ALL_BITS;
    }
    const INFINITY = Bits(select(0x7f8u, 0x7ffu, KEY_BITS == 64)) << (max(KEY_BITS, 32) - 12);
    let size = key & ~TOP_BIT;
    let ordered = select(TOP_BIT + size, TOP_BIT - size, key >= TOP_BIT);
    return select(ordered ^ FLIP, ALL_BITS, size > INFINITY);
}

@group(1) @binding(1) var<storage> keys: array<Key>;

fn key_at(index: u32) -> Bits {
    return bitcast<Bits>(keys[index]);
}
