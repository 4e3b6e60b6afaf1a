// The vectorised instructions for any processor that the library itself runs on.
#define FUNCTIONS portable_functions
#include "backend/host/interpreter/vector.h"
