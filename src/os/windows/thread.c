#include "os/windows/system.h"

#include <process.h>

_Static_assert(sizeof(SRWLOCK) == sizeof(Mutex), "a Mutex holds an SRWLOCK");
_Static_assert(sizeof(CONDITION_VARIABLE) == sizeof(Condition), "and a Condition its like");

static DWORD to_milliseconds(uint64_t nanoseconds) {
    return (DWORD)MIN(divide_up(nanoseconds, 1000000), INFINITE);
}

void mutex_init(Mutex *mutex) {
    InitializeSRWLock((SRWLOCK *)mutex);
}

void mutex_destroy(Mutex *mutex) {
    (void)mutex;
}

void mutex_lock(Mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

bool mutex_try_lock(Mutex *mutex) {
    return TryAcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void mutex_unlock(Mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void condition_init(Condition *condition) {
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void condition_destroy(Condition *condition) {
    (void)condition;
}

void condition_wait(Condition *condition, Mutex *mutex, uint64_t nanoseconds) {
    // Its time limit is as coarse as Sleep's. Missing a wake-up in so short a wait costs far less.
    if (nanoseconds <= 1000000) {
        mutex_unlock(mutex);
        thread_sleep(nanoseconds);
        mutex_lock(mutex);
        return;
    }
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex,
                              to_milliseconds(nanoseconds), 0);
}

void condition_wake_all(Condition *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

static unsigned __stdcall enter_thread(void *argument) {
    Thread *thread = argument;
    thread->run(thread->state);
    return 0;
}

shoal_status thread_start_on_stack(Thread *thread, size_t stack, void (*run)(void *), void *state) {
    thread->run = run;
    thread->state = state;
    thread->native = (void *)_beginthreadex(NULL, (unsigned)stack, enter_thread, thread,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->native ? SHOAL_OK
                          : FAIL(SHOAL_ERROR_OUT_OF_MEMORY, "the system refused to start a thread");
}

void thread_join(Thread *thread) {
    WaitForSingleObject(thread->native, INFINITE);
    CloseHandle(thread->native);
}

size_t thread_stack_left(void) {
    MEMORY_BASIC_INFORMATION stack = {0};
    return VirtualQuery(&stack, &stack, sizeof stack)
               ? (uintptr_t)&stack - (uintptr_t)stack.AllocationBase
               : 0;
}

// Sleep waits for the system's clock tick, which may be 15.6 ms away. Since Windows 10 1803 a timer
// can do better, without changing that tick for the whole process.
void thread_sleep(uint64_t nanoseconds) {
    enum { HIGH_RESOLUTION = 2 }; // CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which older headers lack
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    LARGE_INTEGER from_now = {.QuadPart = -(LONGLONG)divide_up(nanoseconds, 100)};
    if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep(to_milliseconds(nanoseconds));
    if (timer)
        CloseHandle(timer);
}

void thread_yield(void) {
    SwitchToThread();
}

unsigned cpu_count(void) {
    DWORD_PTR allowed = 0, all;
    unsigned count = 0;
    for (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all); allowed; allowed >>= 1)
        count += allowed & 1;
    // A process that spans processor groups has no one mask.
    return count ? count : MAX(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}
