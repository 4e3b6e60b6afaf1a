// src/os, on any system. It does without cmocka, so that it can be cross-compiled.
#include "os/os.h"
#include "base/siphash.h"
#include "os/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define EXPECT(condition) expect(condition, #condition)

static void expect(bool holds, const char *text) {
    if (!holds) {
        fprintf(stderr, "failed: %s (%s)\n", text, shoal_error());
        exit(1);
    }
}

#define FOLDER "os-test/gr\xc3\xbc\xc3\x9f/\xe9\xad\x9a"
#define NAME "\xf0\x9f\x90\x9f.bin"

static void read_six_bytes(Arena *arena, void *content) {
    *(Bytes *)content = file_read(arena, FOLDER "/" NAME, 6);
}

static void test_files(Arena *arena, void *unused) {
    (void)unused;
    const char *path = FOLDER "/" NAME;
    Bytes parts[] = {{"a\r\n", 3}, {"\x1a\0z", 3}, {"!", 1}}, content;
    EXPECT(folder_make_private(arena, FOLDER) && !file_exists(FOLDER));
    EXPECT(!file_replace(path, parts, 3));
    EXPECT(arena_try(arena, read_six_bytes, &content) == SHOAL_ERROR_LIMIT);
    EXPECT(!file_replace(path, parts, 2) && file_exists(path));
    read_six_bytes(arena, &content);
    EXPECT(content.size == 6 && !memcmp(content.data, "a\r\n\x1a\0z", 7));

    file_touch(path);
    FileList files = folder_list(arena, FOLDER);
    EXPECT(files.count == 1 && !strcmp(files.items[0].name, NAME) && files.items[0].size == 6);
    EXPECT(llabs((long long)files.items[0].modified - time(NULL)) < 1000);
    EXPECT(file_replace(FOLDER "/none/" NAME, parts, 1) == SHOAL_ERROR_FILE);
    EXPECT(file_create_private(path, parts[2]) == SHOAL_ERROR_FILE);
    EXPECT(!file_save(path, parts[0]));
    read_six_bytes(arena, &content);
    EXPECT(content.size == 3 && folder_list(arena, FOLDER).count == 1);
    file_remove(path);
    EXPECT(arena_try(arena, read_six_bytes, &content) == SHOAL_ERROR_FILE);
    EXPECT(strstr(shoal_error(), NAME));
}

typedef struct Turns {
    Mutex mutex;
    Condition changed;
    int count;
} Turns;

static void take_turns(Turns *turns, int parity) {
    mutex_lock(&turns->mutex);
    for (int round = 0; round < 100; round++) {
        while (turns->count % 2 != parity)
            condition_wait(&turns->changed, &turns->mutex, UINT64_MAX);
        turns->count++;
        condition_wake_all(&turns->changed);
    }
    mutex_unlock(&turns->mutex);
}

static void take_odd_turns(void *turns) {
    take_turns(turns, 1);
}

static void test_threads(void) {
    Turns turns = {0};
    Thread thread;
    mutex_init(&turns.mutex);
    condition_init(&turns.changed);
    EXPECT(!thread_start(&thread, take_odd_turns, &turns));
    take_turns(&turns, 0);
    thread_join(&thread);
    EXPECT(turns.count == 200 && mutex_try_lock(&turns.mutex));
    uint64_t start = clock_nanoseconds();
    condition_wait(&turns.changed, &turns.mutex, 1000);
    thread_sleep(20000000);
    EXPECT(clock_nanoseconds() - start >= 10000000 && cpu_count() >= 1);
    mutex_unlock(&turns.mutex);
}

static void test_memory(void) {
    char pattern[1000], *pages = pages_allocate(MIB(3), true);
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (char)(i % 101 + 1);
    EXPECT(pages);
    memcpy(pages + 3, pattern, sizeof pattern);
    EXPECT(!pages[2] && !memcmp(pages + 3, pattern, sizeof pattern) && !pages[3 + sizeof pattern]);
    pages_free(pages, MIB(3));
}

// The example in the appendix of the paper that defines it.
static void test_siphash(void) {
    SipKey key;
    for (size_t i = 0; i < sizeof key.bytes; i++)
        key.bytes[i] = (uint8_t)i;
    EXPECT(siphash(&key, key.bytes, 15) == 0xa129ca6149be45e5);
    EXPECT(system_random(&key, sizeof key) && siphash(&key, key.bytes, 15) != 0xa129ca6149be45e5);
}

int main(void) {
    Arena arena = {0};
    EXPECT(!arena_try(&arena, test_files, NULL));
    arena_free(&arena);
    test_threads();
    test_memory();
    test_siphash();
    return 0;
}
