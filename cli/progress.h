// One line on standard error that says what is going on. It shows only on a terminal, and only
// once the work has taken half a second.
#pragma once

#include <stdint.h>

// Starts a stage, such as "reading", "a.npy". The strings are borrowed.
void progress_stage(const char *action, const char *subject);
// How far the stage is, where that is known.
void progress_part(uint64_t done, uint64_t total);
// Erases the line.
void progress_end(void);
