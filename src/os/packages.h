// The folders of installed packages that the program has named, such as Python's site-packages.
// They belong to the process, as the libraries found in them do. Any thread may call.
#pragma once

#include "base/arena.h"

typedef LIST(const char *) FolderList;

// A folder that is already there is left where it is.
shoal_status package_folders_add(const char *folder);
// Those in the order that they were added, and then the folders that an activated environment may
// have.
FolderList site_folders(Arena *arena);
