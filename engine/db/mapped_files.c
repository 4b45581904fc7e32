#include "engine/db/mapped_files.h"

#include "engine/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static sb_status map_open_file(int descriptor, sb_mapped_file *file, const char *path,
                               sb_error *err) {
    if (fstat(descriptor, &file->status) != 0 || !S_ISREG(file->status.st_mode))
        return sb_fail(err, SB_EDATABASE, "%s is not a regular file", path);
    size_t size = (size_t)file->status.st_size;
    file->mapping = sb_bytes_from_string("");
    if (!size) return SB_OK;
    const void *address = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (address == MAP_FAILED) {
        sb_status status = errno == ENOMEM ? SB_EMEMORY : SB_EDATABASE;
        return sb_fail(err, status, "cannot map %s: %s", path, strerror(errno));
    }
    file->mapping = (sb_bytes){address, size};
    return SB_OK;
}

sb_status sb_file_set_map_file(sb_file_set *files, const char *path, sb_bytes *bytes,
                               sb_error *err) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* O_NONBLOCK for FIFOs */
    if (descriptor < 0)
        return sb_fail(err, SB_EDATABASE, "cannot open %s: %s", path, strerror(errno));
    sb_mapped_file file = {};
    sb_status status = map_open_file(descriptor, &file, path, err);
    close(descriptor);
    SB_TRY(status);
    file.path = sb_copy_string(path, strlen(path));
    SB_PUSH(*files, file);
    *bytes = file.mapping;
    return SB_OK;
}

void sb_file_set_add_path(sb_file_set *files, const char *path) {
    sb_mapped_file file = {};
    if (stat(path, &file.status) != 0 || !S_ISREG(file.status.st_mode)) return;
    file.path = sb_copy_string(path, strlen(path));
    SB_PUSH(*files, file);
}

void sb_file_set_release(sb_file_set *files) {
    for (size_t i = 0; i < files->count; i++) {
        sb_mapped_file *file = &files->data[i];
        if (file->mapping.size) munmap((void *)file->mapping.data, file->mapping.size);
        free(file->path);
    }
    free(files->data);
}

void sb_release_mapped_pages(sb_bytes range) {
    if (!range.size) return;
    const size_t page_offset = (uintptr_t)range.data % (size_t)sysconf(_SC_PAGESIZE);
    madvise((void *)(range.data - page_offset), range.size + page_offset, MADV_DONTNEED);
}

bool sb_file_set_contains(const sb_file_set *files, const char *path) {
    struct stat file_status;
    if (stat(path, &file_status) != 0) return false;
    for (size_t i = 0; i < files->count; i++)
        if (sb_is_same_file(&file_status, &files->data[i].status)) return true;
    return false;
}

sb_status sb_file_set_check_unchanged(const sb_file_set *files, sb_error *err) {
    for (size_t i = 0; i < files->count; i++) {
        const sb_mapped_file *file = &files->data[i];
        struct stat current_status;
        /* The mapping of a removed or replaced file stays valid, so only in-place changes are
         * errors. */
        if (!file->mapping.size || stat(file->path, &current_status) != 0 ||
            !sb_is_same_file(&current_status, &file->status))
            continue;
        if (current_status.st_size != file->status.st_size ||
            current_status.st_mtim.tv_sec != file->status.st_mtim.tv_sec ||
            current_status.st_mtim.tv_nsec != file->status.st_mtim.tv_nsec)
            return sb_fail(err, SB_EDATABASE, "%s changed during the run", file->path);
    }
    return SB_OK;
}
