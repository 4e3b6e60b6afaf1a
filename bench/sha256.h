// SHA-256 of a message of 32 bytes, for checking results and as plain C.
#pragma once

#include <stdint.h>

typedef struct Sha256Constants {
    uint32_t rounds[64], start[8];
} Sha256Constants;

static inline uint32_t rotate(uint32_t x, int n) {
    return x >> n | x << (32 - n);
}

static inline void sha256_digest(const Sha256Constants *constants, const uint32_t message[8],
                                 uint32_t digest[8]) {
    uint32_t w[64] = {[8] = 0x80000000, [15] = 256};
    for (int t = 0; t < 8; t++)
        w[t] = message[t];
    for (int t = 16; t < 64; t++)
        w[t] = w[t - 16] + (rotate(w[t - 15], 7) ^ rotate(w[t - 15], 18) ^ w[t - 15] >> 3) +
               w[t - 7] + (rotate(w[t - 2], 17) ^ rotate(w[t - 2], 19) ^ w[t - 2] >> 10);
    const uint32_t *start = constants->start;
    uint32_t a = start[0], b = start[1], c = start[2], d = start[3];
    uint32_t e = start[4], f = start[5], g = start[6], h = start[7];
    for (int t = 0; t < 64; t++) {
        uint32_t first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) | (~e & g)) +
                         constants->rounds[t] + w[t];
        uint32_t second =
            (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) | (c & (a | b)));
        h = g;
        g = f;
        f = e;
        e = d + first;
        d = c;
        c = b;
        b = a;
        a = first + second;
    }
    const uint32_t state[8] = {a, b, c, d, e, f, g, h};
    for (int t = 0; t < 8; t++)
        digest[t] = start[t] + state[t];
}
