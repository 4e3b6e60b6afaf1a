// For reduce.wgsl: a partial result is the best number so far, and its index. Of equal numbers the
// first is kept. operate(a, b) is not zero where b is better than a.

struct Partial {
    value: Number,
    index: u32,
}

fn start(value: Number, index: u32) -> Partial {
    return Partial(value, index);
}

fn combine(a: Partial, b: Partial) -> Partial {
    let no_worse = operate(b.value, a.value) == 0;
    let takes_b = (operate(a.value, b.value) != 0) | (no_worse & (b.index < a.index));
    return Partial(select(a.value, b.value, takes_b), select(a.index, b.index, takes_b));
}

fn finish(total: Partial) -> Result {
    return Result(total.index);
}
