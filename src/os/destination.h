// Where a file that the user names is to be written. A link is followed and a file keeps its
// permissions, though it is replaced whole; a pipe or device is written directly.
//
// The library and the command both compile this, so it depends on neither.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#ifdef _WIN32
enum { DESTINATION_PATH = 8192 };
#else
enum { DESTINATION_PATH = PATH_MAX };
#endif

typedef struct Destination {
    char target[DESTINATION_PATH]; // the file that a draft will replace; "" for a pipe or device
    char draft[DESTINATION_PATH];  // beside the target; "" until it is opened
    bool exists;
    struct stat facts; // of the file, if it exists on a POSIX system
} Destination;

// False, with errno set, if the path cannot be written.
bool destination_find(Destination *destination, const char *path);
// Opens a new draft, or else the pipe or device. Gives a descriptor, or -1 with errno set.
int destination_open(Destination *destination, const char *path);
// Puts the draft, if there is one, in its target's place. False, with errno set, if it cannot.
bool destination_commit(Destination *destination);
// Removes the draft, if there is one. A signal handler may call it.
void destination_discard(const Destination *destination);
