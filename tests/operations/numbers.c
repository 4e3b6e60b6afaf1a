#include "operations/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const size_t awkward_sizes[] = {1,    2,    3,    63,    257,   1023,  1024,   2049,
                                4097, 5888, 5889, 16385, 40001, 65536, 131073, 300007};

bool is_real(shoal_type type) {
    return type >= SHOAL_TYPE_F16;
}

Numbers new_numbers(shoal_type type, size_t count) {
    return (Numbers){type, count, test_array(count, shoal_type_size(type))};
}

static Number from_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static uint16_t to_half(double value) {
    int exponent, sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value) || value == 0)
        return sign | (isnan(value) ? 0x7e00 : value == 0 ? 0 : 0x7c00);
    double fraction = frexp(fabs(value), &exponent);
    return sign | (exponent + 14) << 10 | ((int)(fraction * 2048) - 1024);
}

Number get(Numbers numbers, size_t index) {
    const void *data = numbers.data;
    switch (numbers.type) {
    case SHOAL_TYPE_I8:
        return ((const int8_t *)data)[index];
    case SHOAL_TYPE_I16:
        return ((const int16_t *)data)[index];
    case SHOAL_TYPE_U16:
        return ((const uint16_t *)data)[index];
    case SHOAL_TYPE_I32:
        return ((const int32_t *)data)[index];
    case SHOAL_TYPE_U32:
        return ((const uint32_t *)data)[index];
    case SHOAL_TYPE_I64:
        return ((const int64_t *)data)[index];
    case SHOAL_TYPE_U64:
        return ((const uint64_t *)data)[index];
    case SHOAL_TYPE_F16:
        return from_half(((const uint16_t *)data)[index]);
    case SHOAL_TYPE_F32:
        return ((const float *)data)[index];
    case SHOAL_TYPE_F64:
        return ((const double *)data)[index];
    default:
        return ((const uint8_t *)data)[index];
    }
}

static void set_bits(Numbers numbers, size_t index, uint64_t bits) {
    size_t size = shoal_type_size(numbers.type);
    memcpy((char *)numbers.data + index * size, &bits, size);
}

void set(Numbers numbers, size_t index, Number value) {
    if (numbers.type == SHOAL_TYPE_F64)
        ((double *)numbers.data)[index] = (double)value;
    else if (numbers.type == SHOAL_TYPE_F32)
        ((float *)numbers.data)[index] = (float)value;
    else if (numbers.type == SHOAL_TYPE_F16)
        set_bits(numbers, index, to_half((double)value));
    else if (numbers.type == SHOAL_TYPE_BOOL)
        set_bits(numbers, index, value != 0);
    else
        set_bits(numbers, index, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
}

Numbers random_numbers(shoal_type type, size_t count, int low, int high) {
    Numbers numbers = new_numbers(type, count);
    for (size_t i = 0; i < count; i++)
        set(numbers, i, low + (int)(test_random() % (uint32_t)(high - low + 1)));
    return numbers;
}

Numbers random_bits(shoal_type type, size_t count) {
    Numbers numbers = new_numbers(type, count);
    Number least = type == SHOAL_TYPE_F16 ? 0x1p-14 : type == SHOAL_TYPE_F32 ? 0x1p-126 : 0x1p-1022;
    for (size_t i = 0; i < count; i++) {
        uint64_t high = test_random(), bits = high << 32 | test_random();
        set_bits(numbers, i, type == SHOAL_TYPE_BOOL ? high >> 16 & 1 : bits);
        if (is_real(type) && fabsl(get(numbers, i)) < least)
            set(numbers, i, i % 2 ? 0.0 : -0.0);
    }
    return numbers;
}

shoal_arg as_input(Numbers numbers) {
    return shoal_make_arg(SHOAL_ARG_IN, numbers.type, numbers.data, numbers.count,
                          shoal_type_size(numbers.type));
}

shoal_arg as_output(Numbers numbers) {
    shoal_arg arg = as_input(numbers);
    arg.kind = SHOAL_ARG_OUT;
    return arg;
}

shoal_arg as_buffer(Numbers numbers) {
    uint64_t size = numbers.count * shoal_type_size(numbers.type);
    shoal_arg arg = SHOAL_BUFFER(test_buffer(numbers.data, size));
    arg.type = numbers.type;
    return arg;
}

Numbers read_numbers(shoal_arg buffer) {
    return (Numbers){buffer.type, shoal_buffer_size(buffer.data) / shoal_type_size(buffer.type),
                     test_read((shoal_buffer *)buffer.data)};
}

void check_same(Numbers got, Numbers wanted, const char *file, int line) {
    for (size_t i = 0; i < wanted.count; i++) {
        Number a = get(got, i), b = get(wanted, i);
        if (a != b && !(isnan(a) && isnan(b))) {
            print_error("element %zu of %zu, of %s, is %.21Lg, not %.21Lg\n", i, wanted.count,
                        shoal_type_name(got.type), a, b);
            _fail(file, line);
        }
    }
}

bool is_this_devices_turn(size_t index) {
    enum { BACKENDS_WITH_DRIVERS = 3 };
    shoal_backend backend = test_info()->backend;
    size_t turn = backend == SHOAL_BACKEND_VULKAN ? 0 : backend == SHOAL_BACKEND_OPENGL ? 1 : 2;
    return backend == SHOAL_BACKEND_HOST || test_info()->type != SHOAL_DEVICE_CPU ||
           getenv("SHOAL_TEST_SEEDS") || index % BACKENDS_WITH_DRIVERS == turn;
}

uint64_t threefry(uint64_t key, uint64_t counter) {
    static const int turns[] = {13, 15, 26, 6, 17, 29, 16, 24};
    uint32_t keys[] = {(uint32_t)key, key >> 32, (uint32_t)(key ^ key >> 32 ^ 0x1bd11bda)};
    uint32_t a = (uint32_t)counter + keys[0], b = (uint32_t)(counter >> 32) + keys[1];
    for (uint32_t round = 0; round < 20; round++) {
        a += b;
        b = (b << turns[round % 8] | b >> (32 - turns[round % 8])) ^ a;
        if (round % 4 == 3) {
            a += keys[(round / 4 + 1) % 3];
            b += keys[(round / 4 + 2) % 3] + round / 4 + 1;
        }
    }
    return (uint64_t)a << 32 | b;
}
