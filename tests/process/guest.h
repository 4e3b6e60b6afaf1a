// A program that processes.c starts: LIBRARY ROLE [NUMBER]. It loads Shoal as a plug-in does, and
// ends with 0 if Shoal kept its promise.
#pragma once

#include "device/kernels.h"
#include "shoal.h"

#include <dlfcn.h>
#include <pthread.h>

extern void *library;
extern int role_number;

#define CALL(function) (__extension__(__typeof__(&(function))) dlsym(library, #function))
#define REQUIRE(condition) require(condition, #condition)
void require(bool condition, const char *text);

// Launches a kernel that this process has not compiled before, and checks its result.
shoal_status run_new_kernel(void);
void run_on_thread(void *(*run)(void *), size_t stack);
bool device_has(uint64_t features);

// guest_exit.c
void leave_with_work_in_flight(void);
void leave_main_during_compile(void);
void exit_from_thread_during_compile(void);
void call_from_exit_handlers(void);
void fork_during_compile(void);

// guest_settings.c
void keep_settings(void);
void divide_by_zero(void);
void ignore_children(void);
void reap_children(void);
