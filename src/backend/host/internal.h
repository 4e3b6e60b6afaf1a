// The CPU device, which needs no driver. docs/cpu.md has its design.
#pragma once

#include "backend/host/compiled.h"
#include "backend/host/host.h"
#include "backend/host/interpreter/interpreter.h"
#include "backend/host/workers.h"

typedef struct HostPipeline {
    _Atomic(const HostCode *) code; // the fastest that is ready
    const Interpreted *interpreted;
    Compilation *compilation; // or NULL
    // What a workgroup took in the last dispatch, and all the time spent in the interpreter.
    _Atomic uint64_t workgroup_picoseconds, interpreted_nanoseconds;
    Arena arena;
} HostPipeline;

typedef struct Task Task;

// Commands run one after another. The core's lock makes whoever holds it the only one who adds any.
typedef struct HostQueue {
    Counter added, finished; // tasks
    Counter timeline;
    Task *oldest, *newest;
    uint64_t freed; // tasks
    Thread thread;  // which runs them, and leads the workers
    bool started;
    atomic_bool closing;
    uint64_t undone; // commands that the stop flag has cut short or dropped
    // The leader's. It is also the calling thread's, when that runs a command with the queue empty.
    Scratch scratch;
    size_t scratch_promised; // its size once the tasks so far have run
} HostQueue;

typedef struct HostDevice {
    HostQueue queue;
    Workers workers;
    uint32_t threads; // that may run a dispatch at once
    HostCompiler *compiler;
    void *allocation; // that holds this
    _Alignas(64) atomic_uint stop;
    _Alignas(64) uint64_t timestamps[TIMESTAMP_SLOTS];
} HostDevice;

// pipeline.c
void host_translate(Arena *arena, void *device, Program *program);
void *host_pipeline_create(Arena *arena, void *device, const Program *program, Bytes *binary);
void host_pipeline_destroy(void *device, void *state);
bool host_pipeline_is_improving(const void *pipeline);

// commands.c
// Whether it is sure to take less time than handing it to another thread would.
bool host_command_is_brief(const Command *command);
// The scratch memory that it cannot run without.
size_t host_command_scratch(const Command *command);
// Runs it on this thread, with the workers' help if that pays.
void host_command_run(HostDevice *device, const Command *command, Scratch *scratch);

// queue.c
void host_queue_init(HostQueue *queue);
void host_queue_destroy(HostQueue *queue);
shoal_status host_execute(void *state, const Command *command);
shoal_status host_submit(void *state, uint64_t tick);
shoal_status host_completed(void *device, uint64_t *tick);
shoal_status host_wait(void *device, uint64_t tick, uint64_t nanoseconds);
uint64_t host_cancel(void *state);
