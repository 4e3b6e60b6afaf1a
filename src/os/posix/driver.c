#include "os/driver.h"

#include <sys/mman.h>
#include <sys/resource.h>

#define HUGE_PAGE MIB(2)

static size_t mapped_size(size_t size) {
    return size < HUGE_PAGE ? size : round_up(size, HUGE_PAGE);
}

void *pages_allocate(size_t size, bool to_pin) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size = mapped_size(size);
    size_t slack = size < HUGE_PAGE ? 0 : HUGE_PAGE;
    char *start =
        mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t lead = slack ? -(uintptr_t)start % HUGE_PAGE : 0;
    if (lead)
        munmap(start, lead);
    if (slack)
        munmap(start + lead + size, slack - lead);
#ifdef __linux__
    madvise(start + lead, size, MADV_HUGEPAGE);
    if (to_pin)
        madvise(start + lead, size, MADV_DONTFORK);
#else
    (void)to_pin;
#endif
    return start + lead;
}

void pages_free(void *pages, size_t size) {
    if (pages)
        munmap(pages, mapped_size(size));
}

bool address_space_has(uint64_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return true;
    void *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start != MAP_FAILED && munmap(start, size) == 0;
}
