// Where a file that the user names is to be written. A link is followed and a file keeps its
// permissions, though it is replaced whole; a pipe or device is written directly.
//
// The library and the command both compile this, so it depends on neither.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct Destination {
    char target[PATH_MAX]; // the file that a draft will replace; "" for a pipe or device
    char draft[PATH_MAX];  // beside the target; "" until it is opened
    bool exists;
    struct stat facts; // of the file, if it exists
} Destination;

// False, with errno set, if the path cannot be written.
bool destination_find(Destination *destination, const char *path);
// Opens a new draft, or else the pipe or device. Gives a descriptor, or -1 with errno set.
int destination_open(Destination *destination, const char *path);
