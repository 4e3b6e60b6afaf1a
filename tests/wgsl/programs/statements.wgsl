// Control flow, evaluation order, scopes and the zeroing of variables.
var<private> trace: u32;
var<private> counted = Counter(3, vec2(4, 5));

fn note(digit: u32) -> u32 {
    trace = trace * 10 + digit;
    return digit;
}

fn take_trace() -> u32 {
    let taken = trace;
    trace = 0;
    return taken;
}

fn classify(x: i32) -> i32 {
    switch x {
        case 1, 2, { return 12; }
        case -3: {
            if x < 0 { break; }
            return 0;
        }
        case LAST, default { return 99; }
    }
    return -3;
}

fn first_square_above(limit: u32) -> u32 {
    var i = 0u;
    loop {
        if i * i > limit { return i; }
        continuing { i++; }
    }
}

fn sign_of(x: i32) -> i32 {
    if x < 0 { return -1; } else if x == 0 { return 0; } else { return 1; }
    return 7;
}

fn order() {
    _ = note(1) + note(2) * note(3);
    expect(take_trace() == 123);
    _ = note(1) == 0 && note(2) == 2;
    _ = note(3) == 3 || note(4) == 4;
    _ = note(5) == 5 && note(6) == 0;
    _ = note(7) == 0 || note(8) == 0;
    expect(take_trace() == 135678);
    _ = (note(1) == 0) & (note(2) == 2);
    _ = select(note(3), note(4), note(5) == 5);
    _ = array(note(6), note(7))[note(1)];
    expect(take_trace() == 12345671);
    var cells = array(10u, 20u, 30u);
    cells[note(1)] += note(2);
    cells[note(2)]++;
    cells[note(0)] = note(9);
    expect(take_trace() == 12209 && cells[0] == 9 && cells[1] == 22 && cells[2] == 31);
    trace = 4;
    trace += note(1);
    expect(trace == 5);
    expect(trace + note(2) + trace == 59);
    expect(!(false && 1 / 0 == 0));
}

fn loops() {
    var total = 0;
    for (var i = int(0); i < 10; i++) {
        var fresh: i32;
        var fresh_array: array<i32, 3>;
        fresh += i;
        fresh_array[i % 3] += 1;
        if i == 2 { continue; }
        if i == 7 { break; }
        total += fresh + fresh_array[0] + fresh_array[1] + fresh_array[2];
    }
    expect(total == 25);
    var rounds = uint(0);
    while rounds < 5 { rounds += 2; }
    expect(rounds == 6);
    loop {
        let doubled = rounds * 2;
        if doubled == 14 { continue; }
        total--;
        continuing {
            rounds++;
            break if doubled >= 18;
        }
    }
    expect(rounds == 10 && total == 22);
    for (var i = uint(0); ; i++) {
        switch i {
            case 0 { continue; }
            case 1 { break; }
            default {
                loop { break; }
                total = 0;
            }
        }
        total += 5;
        if i == 2 { break; }
    }
    expect(total == 5);
    expect(first_square_above(uint(50)) == 8);
}

fn scopes() {
    let x = int(1);
    {
        let x = x + 1;
        { var x = x * 5; x -= 1; expect(x == 9); }
        expect(x == 2);
    }
    let min = max(x, 4);
    let vec3 = vec2(min, 2);
    let i32 = vec3.x;
    expect(i32 == 4 && x--1 == 2);
    let größe = x;
    let 長さ = größe << 2;
    expect(長さ == 4 /* nested /* comments */ too */);
    expect(all(array<vec2<bool>, 1 << 1>(vec2(x < 2, (x > 0)), vec2<bool>())[0]));
    expect(array<bool, select(1, 2, (3 > 2))>(x < 4 || x > 5, x >= 1)[1]);
}

@compute @workgroup_size(1)
fn main() {
    order();
    loops();
    scopes();
    expect(classify(int(2)) == 12 && classify(int(-3)) == -3);
    expect(classify(int(4)) == 99 && classify(int(40)) == 99);
    expect(sign_of(int(-5)) == -1 && sign_of(int(0)) == 0 && sign_of(int(9)) == 1);
    counted.pair.y <<= uint(2);
    counted.pair *= 3;
    counted.count ^= 1;
    expect(counted.count == 2 && all(counted.pair == vec2(12, 60)));
}

struct Counter { count: Count, pair: vec2<Count> }
alias Count = u32;
const LAST = FIRST + 3;
const FIRST = 1;
const_assert LAST == 4;
