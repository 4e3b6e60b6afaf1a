// The back end that runs kernels on the CPU, with no driver.
#pragma once

#include "backend/backend.h"

extern const Backend host_backend;
