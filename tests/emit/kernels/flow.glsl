// Control flow that is both GLSL and C, so that the host computes what to expect. Threads part ways
// on `x`, and agree on `n`. VISIT marks a place where a test can ask which of them are together.

uint nested_exits(uint x, uint n) {
    uint sum = 0u, last = 0u;
    for (uint i = 0u; i < n; i++) {
        VISIT(0u, i);
        if ((x >> i & 3u) == 0u)
            continue;
        uint j = 0u;
        while (true) {
            last = i * 7u + j;
            if (j >= (x + i) % 5u)
                break;
            if (x % 11u == j + i + 2u)
                return sum + 1000u;
            VISIT(1u, i * 8u + j);
            sum += j++ * i;
        }
        VISIT(2u, i);
        sum += j * last;
        if (sum > x % 200u) {
            if (n > 3u)
                break;
            sum++;
        }
    }
    VISIT(3u, 0u);
    return sum + last;
}

uint cases(uint x, uint n) {
    uint sum = 0u;
    for (uint i = 0u; i < 4u; i++) {
        switch ((x >> 2u * i) % 8u) {
        case 5u:
            sum += 1u;
            // fall through
        default:
            sum *= 3u;
            if (x % 3u == 0u)
                break;
            // fall through
        case 1u:
        case 2u:
            sum += 7u;
            break;
        case 3u:
            continue;
        case 4u:
            if (i == 2u)
                return sum;
            VISIT(4u, i);
            sum ^= x;
            break;
        }
        VISIT(5u, i);
        switch (n + i) {
        case 6u:
            if (x % 2u == 1u)
                break;
            sum += 100u;
            // fall through
        case 7u:
            sum += 10u;
        }
    }
    return sum;
}

// Each round's values come from one another.
uint rotation(uint x, uint n) {
    uint a = x, b = 1u, c = 2u, d = n, rounds = 0u;
    do {
        uint first = a;
        a = b;
        b = c;
        c = d;
        d = first;
        VISIT(6u, rounds);
    } while (++rounds < x % 7u);
    return ((a * 31u + b) * 31u + c) * 31u + d + rounds;
}

uint own_array(uint x, uint n) {
    uint heap[40];
    for (uint i = 0u; i < 40u; i++)
        heap[i] = i;
    for (uint i = 0u; i < x % 9u; i++) {
        heap[(x + i * i) % 40u] += heap[n + i] * x;
        if (x % 4u == i)
            heap[n] = 77u;
    }
    uint sum = 0u;
    for (uint i = 0u; i < 40u; i++)
        sum = sum * 3u + heap[i];
    return sum;
}

uint short_circuits(uint x, uint n) {
    uint steps = 0u;
    bool odd = false;
    while (x > 1u && (steps < n * 4u || (x % 3u == 0u && ++steps < 40u))) {
        odd = x % 2u == 1u;
        x = odd ? x * 3u + 1u : x / 2u;
        steps++;
    }
    VISIT(7u, 0u);
    return odd ? steps : x;
}

uint all_flow(uint x, uint n) {
    uint sum = nested_exits(x, n);
    sum = sum * 33u + cases(x, n);
    if (x % 5u != 0u)
        sum = sum * 33u + rotation(x, n);
    else
        sum = sum * 33u + own_array(x, n);
    return sum * 33u + short_circuits(x, n);
}
