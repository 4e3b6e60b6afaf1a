// What one pass of a sort moves: keys, and the values or the indices that go with them.

@if(READS_VALUES) @group(1) @binding(2) var<storage> values: array<Value>;
@if(WRITES_KEYS) @group(1) @binding(3) var<storage, read_write> sorted_keys: array<Key>;
@if(WRITES_VALUES) @group(1) @binding(4) var<storage, read_write> sorted_values: array<Value>;

fn value_at(index: u32) -> ValueBits {
    @if(READS_VALUES) return bitcast<ValueBits>(values[index]);
    @if(!READS_VALUES) return ValueBits(index);
}

fn store_key(index: u32, key: Bits) {
    @if(WRITES_KEYS) sorted_keys[index] = bitcast<Key>(key);
}

fn store_value(index: u32, value: ValueBits) {
    @if(WRITES_VALUES) sorted_values[index] = bitcast<Value>(value);
}
