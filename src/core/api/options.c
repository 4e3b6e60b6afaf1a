// Structs that callers built against another version of the header can still pass.
#include "core/api/api.h"

#include <string.h>

enum { LARGEST_OPTIONS = 4096 };

shoal_status options_read(void *ours, size_t our_size, size_t first_size, const void *theirs) {
    size_t size = theirs ? *(const size_t *)theirs : 0;
    if (theirs && !size)
        size = first_size;
    if (theirs && (size < sizeof size || size > LARGEST_OPTIONS))
        return FAIL(SHOAL_ERROR_USAGE, "an option struct gives its size as %zu; use sizeof", size);
    for (size_t i = our_size; i < size; i++)
        if (((const char *)theirs)[i])
            return FAIL(SHOAL_ERROR_UNSUPPORTED, "an option is newer than this Shoal, %s",
                        SHOAL_VERSION);
    size = MIN(size, our_size);
    if (size)
        memcpy(ours, theirs, size);
    memset((char *)ours + size, 0, our_size - size);
    return SHOAL_OK;
}

shoal_status options_write(void *theirs, const void *ours, size_t our_size) {
    if (!theirs)
        return FAIL_NULL("the result");
    size_t size = *(size_t *)theirs ? MIN(*(size_t *)theirs, our_size) : our_size;
    if (size < sizeof size)
        return FAIL(SHOAL_ERROR_USAGE, "the result gives its size as %zu; use sizeof", size);
    memcpy((size_t *)theirs + 1, (const size_t *)ours + 1, size - sizeof size);
    return SHOAL_OK;
}
