// What the processor says of itself.
#include "os/machine.h"

#include <stdio.h>
#include <string.h>

#if defined(__x86_64__) && defined(__GNUC__)
#include <cpuid.h>

void machine_processor_name(char *name, size_t capacity) {
    const unsigned first_leaf = 0x80000002;
    unsigned words[13] = {0};
    for (unsigned i = 0; i < 3; i++)
        __get_cpuid(first_leaf + i, &words[4 * i], &words[4 * i + 1], &words[4 * i + 2],
                    &words[4 * i + 3]);
    const char *text = (const char *)words + strspn((const char *)words, " ");
    int size = (int)strlen(text);
    while (size && text[size - 1] == ' ')
        size--;
    snprintf(name, capacity, "%.*s%s", size, text, size ? "" : "x86-64 CPU");
}

uint32_t machine_vector_size(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return 16;
    bool avx512 = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512vl");
    return avx512 ? 64 : 32;
}

#else

void machine_processor_name(char *name, size_t capacity) {
#ifdef __aarch64__
    snprintf(name, capacity, "AArch64 CPU");
#else
    snprintf(name, capacity, "CPU");
#endif
}

uint32_t machine_vector_size(void) {
    return 16;
}

#endif
