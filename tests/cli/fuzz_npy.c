// Feeds the .npy parser. Whatever it accepts must be written and read back as the same array.
//
// As a test it runs seeded mutations of a few files: `test_fuzz_npy [ROUNDS]`. With LIBFUZZER
// defined, and -fsanitize=fuzzer, it is a target for libFuzzer.
#include "npy.h"

#include <stdlib.h>
#include <string.h>

static size_t accepted;

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s\n", what);
        abort();
    }
}

static Bytes joined(Bytes head, const void *tail, size_t size) {
    Bytes whole = {allocate(head.size + size, 1), head.size + size};
    memcpy(whole.data, head.data, head.size);
    memcpy(whole.data + head.size, tail, size);
    return whole;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Array array, again;
    if (!npy_parse(joined((Bytes){"", 0}, data, size), &array)) {
        accepted++;
        Bytes file = joined(npy_header(&array), array.data, array_size(&array));
        require(!npy_parse(file, &again), "what was written cannot be read");
        require(!strcmp(shape_text(array.shape), shape_text(again.shape)), "the shape changed");
        require(array.dtype.size == again.dtype.size, "the dtype changed");
        require(!memcmp(array.data, again.data, array_size(&array)), "the data changed");
    }
    release_all();
    return 0;
}

#ifndef LIBFUZZER

static uint32_t below(uint32_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % limit;
}

// Replaces a few characters with a piece of the header's grammar, or any byte.
static void mutate(char *text) {
    static const char *const pieces[] = {"",  "(",    ")",  "[",  "]", ",",
                                         "'", "\\",   "0",  "1",  "2", "V",
                                         ">", "True", "[(", "''", "L", "18446744073709551615"};
    size_t length = strlen(text), at = below(length + 1), cut = below(3);
    char byte[2] = {(char)(1 + below(255))};
    const char *piece = below(8) ? pieces[below(COUNT_OF(pieces))] : byte;
    cut = at + cut > length ? length - at : cut;
    memmove(text + at + strlen(piece), text + at + cut, length - at - cut + 1);
    for (; *piece; piece++)
        text[at++] = *piece;
}

int main(int count, char **words) {
    enum { DATA_SIZE = 96, START = 10 };
    static const char *const headers[] = {
        "{'descr': '<f4', 'fortran_order': False, 'shape': (24,), }",
        "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3, 2, 4), }",
        ("{'descr': [('a', '>f8'), ('', '|V4'), (('t', 'b'), [('c', '|u1', (2, 2))], (3,))], "
         "'fortran_order': True, 'shape': (2, 2)}")};
    long rounds = count > 1 ? strtol(words[1], NULL, 10) : 100000;
    for (long round = 0; round < rounds; round++) {
        char file[512] = "\x93NUMPY\1", *text = file + START;
        snprintf(text, 256, "%s", headers[below(COUNT_OF(headers))]);
        for (uint32_t changes = below(4); changes--;)
            mutate(text);
        size_t length = strlen(text), size = START + length + DATA_SIZE;
        file[8] = (char)length;
        for (size_t i = START + length; i < size; i++)
            file[i] = (char)i;
        LLVMFuzzerTestOneInput((const uint8_t *)file, below(8) ? size : below(size));
    }
    require(accepted > (size_t)rounds / 8, "too few files were accepted to test anything");
    return 0;
}

#endif
