// The part of Vulkan's shim that plays other hardware on the real driver. These are hidden by name:
//
//   cpu           It is an integrated GPU, and so has a watchdog.
//   limits        It has only what Vulkan 1.1 requires, and complains of a use of more.
//   coherent      Its cached memory is not coherent, as on Mali and Adreno.
//   local_memory  It has 256 MiB of its own, and shares 8 GiB, as an APU does.
//   availability  There are two of it, and the first of `played_openings` fails.
//   clock         Its timestamps come from `played_clock`.
//   timestamps    It has none.
//   dispatches    It runs no kernel.
//   stability     It ends the process at the first kernel.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

// In nanoseconds.
typedef struct PlayedClock {
    uint64_t group_time; // the test sets what each workgroup takes
    uint64_t longest_submission;
    uint32_t dispatches, submissions;
} PlayedClock;

extern PlayedClock played_clock;
extern uint32_t played_invalidations, played_openings;

// The real loader's function, or one that stands in front of it.
PFN_vkVoidFunction hardware_function(VkInstance instance, const char *name);
