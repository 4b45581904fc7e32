#include "engine/run/cgroup.h"

#include "engine/base/bytes.h"

#include <limits.h>
#include <stdio.h>

/* One line of /proc/self/cgroup. */
typedef struct {
    sb_bytes controllers; /* comma-separated; empty for version 2 */
    sb_bytes path;
} cgroup_entry;

/* Returns the contents, which the caller frees; they are empty if the file cannot be read. */
static sb_buffer read_file(const char *directory, const char *name) {
    char path[PATH_MAX], block[4096];
    sb_buffer contents = {};
    if (snprintf(path, sizeof path, "%s/%s", directory, name) >= PATH_MAX) return contents;
    FILE *file = fopen(path, "re");
    if (!file) return contents;
    while (!feof(file) && !ferror(file))
        sb_put_bytes(&contents, block, fread(block, 1, sizeof block, file));
    fclose(file);
    return contents;
}

/* Returns the positive integer after the first `key` in the file, or 0, as for "max" and -1. */
static uint64_t read_value(const char *directory, const char *name, const char *key) {
    sb_buffer contents = read_file(directory, name);
    const char *match = strstr(sb_buffer_get_string(&contents), key);
    long long value = match ? strtoll(match + strlen(key), nullptr, 10) : 0;
    free(contents.data);
    return value > 0 ? (uint64_t)value : 0;
}

static void apply_memory_limit(sb_cgroup_limits *limits, uint64_t byte_count) {
    if (byte_count) limits->memory_bytes = SB_MIN(limits->memory_bytes, byte_count);
}

static void apply_cpu_quota(sb_cgroup_limits *limits, uint64_t quota, uint64_t period) {
    if (quota && period) limits->cpu_count = SB_MIN(limits->cpu_count, (quota - 1) / period + 1);
}

static bool contains_item(sb_bytes list, sb_bytes item) {
    while (list.size)
        if (sb_bytes_equal(sb_bytes_split(&list, ','), item)) return true;
    return false;
}

static bool has_controller(cgroup_entry entry, const char *name) {
    return contains_item(entry.controllers, sb_bytes_from_string(name));
}

static void apply_directory_limits(sb_cgroup_limits *limits, cgroup_entry entry,
                                   const char *directory) {
    if (!entry.controllers.size) {
        apply_memory_limit(limits, read_value(directory, "memory.max", ""));
        apply_memory_limit(limits, read_value(directory, "memory.high", ""));
        apply_cpu_quota(limits, read_value(directory, "cpu.max", ""),
                        read_value(directory, "cpu.max", " "));
    }
    if (has_controller(entry, "memory")) {
        apply_memory_limit(limits, read_value(directory, "memory.limit_in_bytes", ""));
        /* This includes the ancestors that a container's mount hides. */
        apply_memory_limit(limits,
                           read_value(directory, "memory.stat", "hierarchical_memory_limit "));
    }
    if (has_controller(entry, "cpu"))
        apply_cpu_quota(limits, read_value(directory, "cpu.cfs_quota_us", ""),
                        read_value(directory, "cpu.cfs_period_us", ""));
}

/* Applies the limits of every directory from entry.path, relative to mount_point, up to mount_point
 * itself. */
static void apply_ancestor_limits(sb_cgroup_limits *limits, cgroup_entry entry,
                                  sb_buffer *mount_point) {
    size_t mount_length = mount_point->count;
    sb_put_bytes(mount_point, entry.path.data, entry.path.size);
    sb_put_char(mount_point, '/');
    while (mount_point->count > mount_length)
        if (mount_point->data[--mount_point->count] == '/')
            apply_directory_limits(limits, entry, sb_buffer_get_string(mount_point));
}

/* mountinfo writes whitespace and backslashes as \ooo, in octal. */
static void append_unescaped(sb_buffer *out, sb_bytes path) {
    while (path.size) {
        int byte = *sb_bytes_take_prefix(&path, 1).data;
        if (byte == '\\' && path.size >= 3) {
            const uint8_t *digits = sb_bytes_take_prefix(&path, 3).data;
            byte = (digits[0] & 3) << 6 | (digits[1] & 7) << 3 | (digits[2] & 7);
        }
        sb_put_char(out, (char)byte);
    }
}

/* Makes *path relative to mount_root. Returns false if the mount does not contain it. */
static bool strip_mount_root(sb_bytes *path, sb_bytes mount_root) {
    if (sb_bytes_equal_string(mount_root, "/")) return true;
    return path->size >= mount_root.size &&
           sb_bytes_equal(sb_bytes_take_prefix(path, mount_root.size), mount_root) &&
           (!path->size || *path->data == '/');
}

/* `line` is: ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS */
static void apply_mount_limits(sb_cgroup_limits *limits, cgroup_entry entry, sb_bytes line,
                               const char *root_directory) {
    enum { ROOT = 3, MOUNT_POINT, FIELD_COUNT };
    sb_bytes fields[FIELD_COUNT], controllers = entry.controllers;
    for (size_t i = 0; i < FIELD_COUNT; i++) fields[i] = sb_bytes_split(&line, ' ');
    while (line.size && !sb_bytes_equal_string(sb_bytes_split(&line, ' '), "-")) continue;
    if (!sb_bytes_equal_string(sb_bytes_split(&line, ' '), controllers.size ? "cgroup" : "cgroup2"))
        return;
    sb_bytes_split(&line, ' ');
    if (controllers.size && !contains_item(line, sb_bytes_split(&controllers, ','))) return;

    sb_buffer mount_root = {}, mount_point = {};
    append_unescaped(&mount_root, fields[ROOT]);
    sb_put_text(&mount_point, root_directory);
    append_unescaped(&mount_point, fields[MOUNT_POINT]);
    if (strip_mount_root(&entry.path, sb_bytes_from_buffer(&mount_root)))
        apply_ancestor_limits(limits, entry, &mount_point);
    free(mount_root.data);
    free(mount_point.data);
}

/* A sandbox may hide mountinfo, or list the host's mounts in it. */
static void apply_standard_mount_limits(sb_cgroup_limits *limits, cgroup_entry entry,
                                        const char *root_directory, sb_bytes name) {
    sb_buffer mount_point = {};
    sb_put_format(&mount_point, "%s/sys/fs/cgroup/", root_directory);
    sb_put_bytes(&mount_point, name.data, name.size);
    apply_ancestor_limits(limits, entry, &mount_point);
    free(mount_point.data);
}

sb_cgroup_limits sb_cgroup_read_limits(const char *root_directory) {
    sb_cgroup_limits limits = {UINT64_MAX, UINT64_MAX};
    sb_buffer cgroups = read_file(root_directory, "proc/self/cgroup");
    sb_buffer mounts = read_file(root_directory, "proc/self/mountinfo");
    for (sb_bytes lines = sb_bytes_from_buffer(&cgroups); lines.size;) {
        sb_bytes line = sb_bytes_split(&lines, '\n');
        sb_bytes_split(&line, ':'); /* the hierarchy's id */
        sb_bytes controllers = sb_bytes_split(&line, ':');
        cgroup_entry entry = {controllers, line};
        for (sb_bytes rest = sb_bytes_from_buffer(&mounts); rest.size;)
            apply_mount_limits(&limits, entry, sb_bytes_split(&rest, '\n'), root_directory);
        apply_standard_mount_limits(&limits, entry, root_directory, controllers);
        if (controllers.size && memchr(controllers.data, ',', controllers.size))
            while (controllers.size) /* each co-mounted controller has a symbolic link */
                apply_standard_mount_limits(&limits, entry, root_directory,
                                            sb_bytes_split(&controllers, ','));
    }
    free(cgroups.data);
    free(mounts.data);
    return limits;
}
