// The limits of control groups, read from folders that stand for the system's.
#include "device/harness.h"
#include "os/machine.h"

#include <string.h>
#include <sys/stat.h>

static void write_file(const char *name, const char *text) {
    test_file(name, text, strlen(text));
}

static void make_folder(const char *name) {
    assert_int_equal(mkdir(test_path(name), 0700), 0);
}

TEST(the_tightest_limit_above_a_process_counts) {
    make_folder("v2");
    make_folder("v2/jobs");
    make_folder("v2/jobs/ours");
    write_file("v2/jobs/cpu.max", "150000 100000\n");
    write_file("v2/jobs/memory.max", "max\n");
    write_file("v2/jobs/ours/cpu.max", "max 100000\n");
    write_file("v2/jobs/ours/memory.max", "4096\n");
    GroupLimits limits = control_group_limits(test_path("v2"), "0::/jobs/ours\n");
    assert_true(limits.processors == 1.5);
    assert_int_equal(limits.memory, 4096);
    limits = control_group_limits(test_path("v2"), "0::/\n");
    assert_true(limits.processors == 0 && limits.memory == 0);
}

TEST(a_container_sees_its_own_group_at_the_top) {
    make_folder("v1");
    make_folder("v1/cpu,cpuacct");
    make_folder("v1/memory");
    write_file("v1/cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
    write_file("v1/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    write_file("v1/memory/memory.limit_in_bytes", "8192\n");
    const char *membership = "7:pids:/docker/1\n4:cpu,cpuacct:/docker/1\n2:memory:/docker/1";
    GroupLimits limits = control_group_limits(test_path("v1"), membership);
    assert_true(limits.processors == 3);
    assert_int_equal(limits.memory, 8192);
    write_file("v1/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    assert_true(control_group_limits(test_path("v1"), membership).processors == 0);
    assert_true(control_group_limits(test_path("v1"), "nonsense\n:\n\n").processors == 0);
}

SUITE(CASE(the_tightest_limit_above_a_process_counts),
      CASE(a_container_sees_its_own_group_at_the_top))
