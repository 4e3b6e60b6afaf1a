#include "os/machine.h"

#include "os/os.h"
#include "os/windows/system.h"

#include <math.h>

unsigned machine_thread_count(void) {
    enum { WHOLE_MACHINE = 10000 };
    JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate = {0};
    QueryInformationJobObject(NULL, JobObjectCpuRateControlInformation, &rate, sizeof rate, NULL);
    if (!(rate.ControlFlags & JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP))
        return cpu_count();
    double quota =
        (double)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) * rate.CpuRate / WHOLE_MACHINE;
    return MIN(cpu_count(), MAX((unsigned)ceil(quota), 1));
}

uint64_t machine_memory(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    GlobalMemoryStatusEx(&status);
    return status.ullTotalPhys;
}
