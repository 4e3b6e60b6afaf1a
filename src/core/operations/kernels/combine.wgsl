// For reduce.wgsl: a partial result is a number.

alias Partial = Number;

fn start(value: Number, index: u32) -> Partial {
    return value;
}

fn combine(a: Partial, b: Partial) -> Partial {
    return operate(a, b);
}

fn finish(total: Partial) -> Result {
    return Result(total);
}
