#include "engine/base/memory.h"
#include "engine/run/cgroup.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_files.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define UNLIMITED UINT64_MAX
#define CGROUP "proc/self/cgroup"
#define MOUNTS "proc/self/mountinfo"
#define SYS "sys/fs/cgroup/"

static const struct {
    sb_cgroup_limits expected;
    struct {
        const char *path, *text;
    } files[7];
} cases[] = {
    {{UNLIMITED, UNLIMITED}, {{CGROUP, ""}}},
    {{UNLIMITED, UNLIMITED},
     {{CGROUP, "0::/\n"}, {SYS "memory.max", "max\n"}, {SYS "cpu.max", "max 100000\n"}}},
    /* memory.high is below memory.max; a fractional quota is rounded up. */
    {{300, 2},
     {{CGROUP, "0::/job\n"},
      {SYS "job/memory.max", "500\n"},
      {SYS "job/memory.high", "300\n"},
      {SYS "job/cpu.max", "150000 100000\n"}}},
    /* Ancestors apply, and siblings do not. */
    {{200, 3},
     {{CGROUP, "0::/a/b:c/d\n"},
      {SYS "a/memory.high", "200\n"},
      {SYS "a/b:c/cpu.max", "30000 10000\n"},
      {SYS "a/b:c/d/memory.high", "900\n"},
      {SYS "a/b:c/d/cpu.max", "800000 100000\n"},
      {SYS "a/b/memory.max", "1\n"}}},
    /* Co-mounted version 1 controllers. */
    {{400, 1},
     {{CGROUP, "4:cpu,cpuacct:/a/b\n3:blkio,memory:/a\n0::/\n"},
      {SYS "blkio,memory/a/memory.limit_in_bytes", "400\n"},
      {SYS "cpu,cpuacct/a/b/cpu.cfs_quota_us", "-1\n"},
      {SYS "cpu,cpuacct/a/b/cpu.cfs_period_us", "100000\n"},
      {SYS "cpu,cpuacct/a/cpu.cfs_quota_us", "50000\n"},
      {SYS "cpu,cpuacct/a/cpu.cfs_period_us", "100000\n"}}},
    {{400, UNLIMITED},
     {{CGROUP, "3:memory,hugetlb:/a\n"}, {SYS "memory/a/memory.limit_in_bytes", "400\n"}}},
    {{600, UNLIMITED},
     {{CGROUP, "3:memory:/docker/a\n"},
      {SYS "memory/memory.limit_in_bytes", "9223372036854771712\n"},
      {SYS "memory/memory.stat", "cache 5\nhierarchical_memory_limit 600\n"}}},
    /* Mounts of a subtree, at other mount points. */
    {{700, 4},
     {{CGROUP, "3:cpu,memory:/pod/job\n0::/x\n"},
      {MOUNTS, "1 0 0:1 /pod /v\\0401 rw shared:9 - cgroup none rw,memory,cpu\n"
               "2 0 0:1 /po /other rw - cgroup none rw,memory,cpu\n"
               "3 0 0:2 / /unified rw - cgroup2 none rw\n"},
      {"v 1/job/memory.limit_in_bytes", "700\n"},
      {"other/memory.limit_in_bytes", "1\n"},
      {"unified/x/cpu.max", "400000 100000\n"}}},
};

static void create_mock_file(const char *root_directory, const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root_directory, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    sb_test_write_text_file(path, text);
}

START_TEST(test_reads_minimum_limits) {
    char root_directory[16];
    snprintf(root_directory, sizeof root_directory, "root%d", _i);
    sb_test_write_text_file("empty", ""); /* enters the temporary directory */
    for (size_t i = 0; i < countof(cases[_i].files) && cases[_i].files[i].path; i++)
        create_mock_file(root_directory, cases[_i].files[i].path, cases[_i].files[i].text);
    sb_cgroup_limits actual = sb_cgroup_read_limits(root_directory);
    ck_assert_uint_eq(actual.memory_bytes, cases[_i].expected.memory_bytes);
    ck_assert_uint_eq(actual.cpu_count, cases[_i].expected.cpu_count);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_reads_minimum_limits, 0, countof(cases));
}
