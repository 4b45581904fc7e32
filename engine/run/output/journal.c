#include "engine/run/output/journal.h"

#include "engine/base/file.h"
#include "engine/base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define BANNER "scatterblast journal 1: the file beside this one is unfinished; see -resume\n"
#define INLINE_TEXT UINT64_MAX /* as an offset: the text follows the entry in the journal */

constexpr int MAX_LOCK_RETRIES = 100;
constexpr int LOCK_RETRY_MICROSECONDS = 50000;

typedef struct {
    char banner[80];
    sb_journal_header fields;
} stored_header;

/* The header fields before this offset are the same in all builds. */
constexpr int MIN_HEADER_SIZE = offsetof(stored_header, fields.identity.content);

typedef struct {
    sb_output_chunk chunk;
    uint64_t offset, checksum;
} stored_entry;

static uint64_t compute_checksum(const stored_entry *entry) {
    return sb_compute_hash(0, entry, offsetof(stored_entry, checksum));
}

char *sb_journal_build_path(const char *output_path) {
    sb_buffer path = {};
    sb_put_format(&path, "%s.incomplete", output_path);
    return path.data;
}

/* Returns false only if another process holds the lock: a file system without flock support is not
 * an error. */
static bool lock_file(int fd, bool should_retry) {
    for (int retries_left = should_retry ? MAX_LOCK_RETRIES : 0;
         flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;) {
        if (!retries_left--) return false;
        usleep(LOCK_RETRY_MICROSECONDS);
    }
    return true;
}

/* Returns the descriptor, or -1 with errno set: to EWOULDBLOCK if another run holds the lock. */
static int open_locked(const char *path, bool should_retry, struct stat *file_status) {
    for (;;) {
        int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (fd < 0) return fd;
        bool is_locked = lock_file(fd, should_retry) && !fstat(fd, file_status);
        if (is_locked && file_status->st_nlink) return fd;
        int saved_errno = errno;
        close(fd);
        errno = saved_errno;
        if (!is_locked) return -1; /* else retry: the previous lock holder has unlinked the file */
    }
}

sb_status sb_journal_open(sb_journal *journal, const char *output_path,
                          const char *scratch_directory, bool resume, sb_error *err) {
    *journal = (sb_journal){.storage = sb_spill_buffer_create(scratch_directory)};
    if (!output_path) return SB_OK;
    char *path = sb_journal_build_path(output_path);
    struct stat file_status;
    int fd = open_locked(path, resume, &file_status);
    if (fd >= 0) {
        *journal = (sb_journal){
            {.path = path, .fd = fd, .file_size = (uint64_t)file_status.st_size}, path};
        return SB_OK;
    }
    /* The output may be writable although its directory is not: then run without a journal file. */
    int saved_errno = errno;
    bool is_ignorable = saved_errno != EWOULDBLOCK && saved_errno != ENOSPC &&
                        saved_errno != EDQUOT && access(path, F_OK);
    errno = saved_errno;
    if (saved_errno == EWOULDBLOCK)
        sb_error_set(err, "another run is writing %s", output_path);
    else if (!is_ignorable)
        (void)sb_set_write_error(path, SB_EOUTPUT, err);
    free(path);
    return is_ignorable ? SB_OK : SB_EOUTPUT;
}

void sb_journal_close(sb_journal *journal, bool should_remove) {
    if (should_remove && journal->path) unlink(journal->path);
    sb_spill_buffer_close(&journal->storage);
    free(journal->path);
    journal->path = nullptr;
}

bool sb_journal_has_header(const sb_journal *journal) {
    return journal->path && journal->storage.file_size >= MIN_HEADER_SIZE;
}

static sb_status truncate_journal(sb_journal *journal, uint64_t size, sb_error *err) {
    if (ftruncate(journal->storage.fd, (off_t)size))
        return sb_set_write_error(journal->path, SB_EOUTPUT, err);
    journal->storage.file_size = size;
    return SB_OK;
}

sb_status sb_journal_reset(sb_journal *journal, const sb_journal_header *header, sb_error *err) {
    if (!journal->path) return SB_OK;
    stored_header on_disk = {BANNER, *header};
    SB_TRY(truncate_journal(journal, 0, err));
    SB_TRY(sb_spill_buffer_append(&journal->storage, &on_disk, sizeof on_disk, err));
    return sb_spill_buffer_flush(&journal->storage, err);
}

sb_status sb_journal_set_query_hash(sb_journal *journal, uint64_t hash, sb_error *err) {
    if (!journal->path || sb_pwrite_all(journal->storage.fd, &hash, sizeof hash,
                                        offsetof(stored_header, fields.identity.queries)))
        return SB_OK;
    return sb_set_write_error(journal->path, SB_EOUTPUT, err);
}

sb_status sb_journal_read_header(const sb_journal *journal, const sb_run_identity *identity,
                                 sb_journal_header *header, sb_error *err) {
    stored_header on_disk = {};
    size_t size = journal->storage.file_size < sizeof on_disk ? MIN_HEADER_SIZE : sizeof on_disk;
    bool is_readable = sb_pread_all(journal->storage.fd, &on_disk, size, 0);
    *header = on_disk.fields;
    const sb_run_identity *stored = &header->identity;
    const char *problem = nullptr;
    if (!is_readable || memcmp(on_disk.banner, BANNER, sizeof BANNER) != 0)
        problem = "is not a journal of scatterblast";
    else if (stored->version != identity->version)
        problem = "was written by another version or build of scatterblast";
    else if (stored->queries != identity->queries)
        problem = stored->queries
                      ? "is from a search with other queries"
                      : "is from a search that stopped before the end of its piped queries";
    else if (stored->database != identity->database)
        problem = "is from a search of another database";
    else if (stored->options != identity->options)
        problem = "is from a search with other options";
    else if (stored->content && stored->content != identity->content)
        problem = "is from a search of another database or taxdb";
    if (!problem) return SB_OK;
    return sb_fail(err, SB_EINPUT, "cannot resume: %s %s; omit -resume to start again",
                   journal->path, problem);
}

sb_status sb_journal_recover_entries(sb_journal *journal, sb_journal_entries *entries,
                                     sb_error *err) {
    uint64_t end = sizeof(stored_header);
    for (stored_entry entry; sb_pread_all(journal->storage.fd, &entry, sizeof entry, end);) {
        uint64_t entry_end = end + sizeof entry;
        bool is_in_output = entry.offset != INLINE_TEXT;
        if (entry.checksum != compute_checksum(&entry)) break;
        if (!is_in_output && entry.chunk.size > journal->storage.file_size - entry_end) break;
        SB_PUSH(*entries, (sb_journal_entry){entry.chunk, is_in_output ? entry.offset : entry_end,
                                             is_in_output});
        end = entry_end + (is_in_output ? 0 : entry.chunk.size);
    }
    return truncate_journal(journal, end, err);
}

static sb_status append_entry(sb_journal *journal, sb_output_chunk chunk, uint64_t offset,
                              sb_error *err) {
    stored_entry entry = {.chunk = chunk, .offset = offset};
    entry.checksum = compute_checksum(&entry);
    return sb_spill_buffer_append(&journal->storage, &entry, sizeof entry, err);
}

sb_status sb_journal_record_chunk(sb_journal *journal, sb_output_chunk chunk, uint64_t offset,
                                  sb_error *err) {
    if (!journal->path) return SB_OK;
    SB_TRY(append_entry(journal, chunk, offset, err));
    return sb_spill_buffer_flush(&journal->storage, err);
}

sb_status sb_journal_store_chunk(sb_journal *journal, sb_output_chunk chunk, const char *text,
                                 uint64_t *offset, sb_error *err) {
    SB_TRY(append_entry(journal, chunk, INLINE_TEXT, err));
    *offset = sb_spill_buffer_get_size(&journal->storage);
    SB_TRY(sb_spill_buffer_append(&journal->storage, text, chunk.size, err));
    return journal->path ? sb_spill_buffer_flush(&journal->storage, err) : SB_OK;
}
