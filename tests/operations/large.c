// Arrays that go in several pieces. With SHOAL_TEST_LONG, a device with room for it gets more than
// 2^31 elements.
#include "operations/numbers.h"

#include <stdlib.h>

enum { CHUNK = 1 << 22 };

static size_t length(void) {
    bool has_room = test_info()->type != SHOAL_DEVICE_CPU && test_info()->memory >> 30 >= 40;
    return getenv("SHOAL_TEST_LONG") && has_room ? ((size_t)1 << 31) + 4099 : 200003;
}

static uint8_t byte_at(size_t i) {
    return (uint32_t)i * 0x9e3779b1U >> 24;
}

static shoal_arg room_for(shoal_type type, size_t count) {
    return as_buffer((Numbers){type, count});
}

static shoal_arg bytes(void) {
    shoal_arg x = room_for(SHOAL_TYPE_U8, length());
    uint8_t *chunk = TEST_ARRAY(uint8_t, CHUNK);
    for (size_t first = 0, n = length(); first < n; first += CHUNK) {
        size_t count = n - first < CHUNK ? n - first : CHUNK;
        for (size_t i = 0; i < count; i++)
            chunk[i] = byte_at(first + i);
        assert_ok(shoal_buffer_write((shoal_buffer *)x.data, first, chunk, count, NULL));
    }
    return x;
}

// Reads a buffer of u8 or u32 from its start, a chunk at a time.
typedef struct Reader {
    shoal_arg buffer;
    size_t next;
    uint32_t *chunk;
} Reader;

static Reader reader_of(shoal_arg buffer) {
    return (Reader){buffer, 0, TEST_ARRAY(uint32_t, CHUNK)};
}

static inline uint32_t read_next(Reader *reader) {
    size_t size = reader->buffer.type == SHOAL_TYPE_U8 ? 1 : 4, place = reader->next++ % CHUNK;
    if (!place) {
        shoal_buffer *buffer = (shoal_buffer *)reader->buffer.data;
        uint64_t offset = (reader->next - 1) * size, left = shoal_buffer_size(buffer) - offset;
        assert_ok(shoal_buffer_read(buffer, offset, reader->chunk,
                                    left < CHUNK * size ? left : CHUNK * size, NULL));
    }
    return size == 1 ? ((const uint8_t *)reader->chunk)[place] : reader->chunk[place];
}

TEST(scan_and_reduce) {
    shoal_arg x = bytes(), sums = room_for(SHOAL_TYPE_U32, length());
    assert_ok(shoal_scan("+", NULL, SHOAL_ARGS(x, sums)));
    Reader reader = reader_of(sums);
    uint64_t sum = 0, wrong = 0, got;
    for (size_t i = 0, n = length(); i < n; i++)
        wrong += read_next(&reader) != (uint32_t)(sum += byte_at(i));
    assert_int_equal(wrong, 0);
    if (test_device_has(SHOAL_FEATURE_I64)) {
        assert_ok(shoal_reduce("+", NULL, SHOAL_ARGS(x, SHOAL_OUT(&got, 1))));
        assert_int_equal(got, sum);
    }

    uint32_t greatest = UINT32_MAX, place;
    assert_ok(shoal_buffer_fill((shoal_buffer *)sums.data, 0, 7, length() * 4, NULL));
    assert_ok(
        shoal_buffer_write((shoal_buffer *)sums.data, (length() - 3) * 4, &greatest, 4, NULL));
    assert_ok(shoal_reduce("argmax", NULL, SHOAL_ARGS(sums, SHOAL_OUT(&place, 1))));
    assert_int_equal(place, length() - 3);
}

TEST(select_most) {
    shoal_arg kept = room_for(SHOAL_TYPE_U8, length());
    uint64_t count, wanted = 0, wrong = 0;
    assert_ok(shoal_select("x[i] != 7", NULL, SHOAL_ARGS(bytes(), kept, SHOAL_OUT(&count, 1))));
    Reader reader = reader_of(kept);
    for (size_t i = 0, n = length(); i < n; i++) {
        wanted += byte_at(i) != 7;
        wrong += byte_at(i) != 7 && read_next(&reader) != byte_at(i);
    }
    assert_int_equal(count, wanted);
    assert_int_equal(wrong, 0);
}

TEST(histogram_and_sort) {
    shoal_arg x = bytes();
    uint32_t counts[256], wanted[256] = {0};
    for (size_t i = 0, n = length(); i < n; i++)
        wanted[byte_at(i)]++;
    assert_ok(shoal_histogram(0, 256, NULL, SHOAL_ARGS(x, SHOAL_OUT(counts, 256))));
    assert_memory_equal(counts, wanted, sizeof counts);

    if (length() * 4 > test_info()->max_binding) {
        assert_fails(shoal_sort(NULL, SHOAL_ARGS(x, x)), SHOAL_ERROR_LIMIT, "sorts at most");
        return;
    }
    assert_ok(shoal_sort(NULL, SHOAL_ARGS(x, x)));
    Reader reader = reader_of(x);
    uint64_t wrong = 0;
    for (uint32_t byte = 0; byte < 256; byte++)
        for (uint32_t i = 0; i < wanted[byte]; i++)
            wrong += read_next(&reader) != byte;
    assert_int_equal(wrong, 0);
}

TEST(random_to_the_end) {
    shoal_arg numbers = room_for(SHOAL_TYPE_U32, length());
    assert_ok(shoal_random(5, NULL, SHOAL_ARGS(numbers)));
    for (size_t i = length() - 1; i; i = i * 0.9) {
        uint32_t got;
        assert_ok(shoal_buffer_read((shoal_buffer *)numbers.data, i * 4, &got, 4, NULL));
        assert_int_equal(got, threefry(5, i) >> 32);
    }
}

DEVICE_SUITE(CASE(scan_and_reduce), CASE(select_most), CASE(histogram_and_sort),
             CASE(random_to_the_end))
