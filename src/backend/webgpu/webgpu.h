#pragma once

#include "backend/backend.h"

extern const Backend webgpu_backend;
