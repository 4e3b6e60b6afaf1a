// What a scan reads and writes. With SELECTS the elements are conditions, and their scan is the
// place that each chosen item moves to.

struct Sizes {
    length: u32,
    tiles: u32,
}

@group(1) @binding(0) var<uniform> identity: Number;
@group(1) @binding(1) var<uniform> sizes: Sizes;
@group(1) @binding(2) var<storage, read_write> results: array<Result>;
// What came before these elements, and the same with these elements added.
@if(CONTINUES) @group(1) @binding(3) var<storage> carry_in: array<Number>;
@if(GIVES_TOTAL) @group(1) @binding(4) var<storage, read_write> carry_out: array<Total>;

fn carried() -> Number {
    @if(CONTINUES) return carry_in[0];
    @if(!CONTINUES) return identity;
}

fn carry_on(total: Number) {
    @if(GIVES_TOTAL) carry_out[0] = Total(total);
}

fn combine(a: Number, b: Number) -> Number {
    return operate(a, b);
}

fn term(index: u32) -> Number {
    let value = element(index);
    return select(Number(value), Number(value != 0), SELECTS);
}

fn item_at(index: u32) -> Result {
    @if(SELECTS) return first_array(index);
    @if(!SELECTS) return Result();
}
