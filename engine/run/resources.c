#include "engine/run/resources.h"

#include "engine/run/cgroup.h"

#include <sys/resource.h>
#include <unistd.h>

constexpr int MEBIBYTE = 1 << 20;
constexpr int DEFAULT_MEBIBYTES = 1700;
constexpr int MEBIBYTES_PER_THREAD = 32;

static size_t get_available_memory(void) {
    size_t physical_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    uint64_t cgroup_bytes = sb_cgroup_read_limits("").memory_bytes;
    return SB_MIN(physical_bytes, cgroup_bytes);
}

int sb_limit_thread_count(int cpu_count, int process_count) {
    uint64_t quota = sb_cgroup_read_limits("").cpu_count / (uint64_t)process_count;
    return SB_MAX((int)SB_MIN((uint64_t)cpu_count, quota), 1);
}

size_t sb_compute_memory_limit(const sb_search_options *options, int thread_count,
                               int process_count) {
    if (options->run.max_memory) return (size_t)options->run.max_memory;
    size_t default_limit =
        (DEFAULT_MEBIBYTES + MEBIBYTES_PER_THREAD * (size_t)thread_count) * MEBIBYTE;
    size_t process_limit = get_available_memory() / 5 * 4 / (size_t)process_count;
    /* Some job schedulers limit the address space, which libraries, stacks and mapped files also
     * consume. */
    struct rlimit address_limit;
    if (!getrlimit(RLIMIT_AS, &address_limit))
        process_limit = SB_MIN(process_limit, address_limit.rlim_cur / 2);
    return SB_MIN(default_limit, process_limit);
}

bool sb_is_log_terminal(const sb_resources *resources) {
    return resources->log && !resources->under_mpi_launcher && isatty(fileno(resources->log));
}

bool sb_is_near_memory_limit(const sb_memory_budget *memory) {
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file) return false;
    char line[256] = "", *rest = fgets(line, sizeof line, file) ? line + strcspn(line, " ") : line;
    fclose(file);
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    size_t resident_pages = strtoull(rest, &rest, 10), mapped_pages = strtoull(rest, nullptr, 10);
    return resident_pages * page_size > memory->release_threshold &&
           mapped_pages * page_size > memory->min_released_bytes;
}

/* getrusage would include the resident size before exec, which is that of the parent process. */
uint64_t sb_get_peak_memory(void) {
    FILE *file = fopen("/proc/self/status", "re");
    if (!file) return 0;
    uint64_t kibibytes = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (!strncmp(line, "VmHWM:", 6)) kibibytes = strtoull(line + 6, nullptr, 10);
    fclose(file);
    return kibibytes << 10;
}
