// What the files for Windows share.
#pragma once

#include "os/os.h"
#include "os/windows/wide.h"
