#include "engine/run/output/output.h"

#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int IN_JOURNAL = -1;
constexpr int VERIFY_BLOCK_SIZE = 1 << 16;
constexpr int LONG_RUN_SECONDS = 60;

typedef struct {
    sb_output_chunk chunk;
    int writer_rank; /* the rank that has the text, or IN_JOURNAL */
    uint64_t offset; /* in the journal */
} pending_chunk;

struct sb_output {
    const char *name;
    int fd;
    int final_fd;            /* the output itself if fd is the intermediate file; else -1 */
    char *intermediate_path; /* nullptr unless the intermediate file has a name */
    sb_postprocessor *assemble_output;
    const char *warning;
    bool is_file;
    double open_time;
    sb_journal journal;
    sb_transport *transport;
    uint64_t query_count, next_query_index, size;
    SB_ARRAY(pending_chunk) reorder_buffer; /* sorted by descending query index */
};

bool sb_output_is_file(const char *path) {
    /* These paths may resolve to a regular file, but no journal can be created next to them. */
    static const char *const descriptor_prefixes[] = {"/dev/std", "/dev/fd/", "/proc/"};
    for (size_t i = 0; i < countof(descriptor_prefixes); i++)
        if (!strncmp(path, descriptor_prefixes[i], strlen(descriptor_prefixes[i]))) return false;
    struct stat file_status;
    return strcmp(path, "-") != 0 && (stat(path, &file_status) || S_ISREG(file_status.st_mode));
}

char *sb_output_build_intermediate_path(const char *output_path) {
    sb_buffer path = {};
    sb_put_format(&path, "%s.incomplete.draft", output_path);
    return (char *)sb_buffer_get_string(&path);
}

static sb_status set_write_error(const sb_output *output, sb_status status, sb_error *err) {
    return sb_set_write_error(output->name, status, err);
}

static sb_status write_text(sb_output *output, const char *text, size_t size, uint64_t offset,
                            sb_error *err) {
    bool is_written = output->is_file ? sb_pwrite_all(output->fd, text, size, offset)
                                      : sb_write_all(output->fd, text, size);
    return is_written ? SB_OK : set_write_error(output, SB_EOUTPUT, err);
}

/* Returns the number of chunks in the reorder buffer that end after `query_index`. */
static size_t count_chunks_after(const sb_output *output, uint64_t query_index) {
    size_t low = 0, high = output->reorder_buffer.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (output->reorder_buffer.data[middle].chunk.end > query_index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

sb_query_range sb_output_find_missing_queries(const sb_output *output, uint64_t first) {
    first = SB_MAX(first, output->next_query_index);
    size_t remaining_count = count_chunks_after(output, first);
    while (remaining_count && output->reorder_buffer.data[remaining_count - 1].chunk.first <= first)
        first = output->reorder_buffer.data[--remaining_count].chunk.end;
    return (sb_query_range){
        first, remaining_count ? output->reorder_buffer.data[remaining_count - 1].chunk.first
                               : output->query_count};
}

static void buffer_chunk(sb_output *output, pending_chunk pending) {
    size_t index = count_chunks_after(output, pending.chunk.first);
    SB_PUSH(output->reorder_buffer, pending);
    pending_chunk *slot = output->reorder_buffer.data + index;
    memmove(slot + 1, slot, (output->reorder_buffer.count - 1 - index) * sizeof *slot);
    *slot = pending;
}

static sb_status commit_chunk(sb_output *output, sb_output_chunk chunk, sb_error *err) {
    SB_TRY(sb_journal_record_chunk(&output->journal, chunk, output->size, err));
    output->next_query_index = chunk.end;
    output->size += chunk.size;
    return SB_OK;
}

static sb_status write_stored_chunk(sb_output *output, pending_chunk pending, sb_error *err) {
    sb_buffer text = {};
    sb_spill_buffer *storage = &output->journal.storage;
    sb_status status = SB_OK;
    for (uint64_t position = 0; position < pending.chunk.size && status == SB_OK;
         position += text.count) {
        status = sb_spill_buffer_read_chunk(storage, pending.offset + position,
                                            pending.chunk.size - position, &text, err);
        if (status == SB_OK)
            status = write_text(output, text.data, text.count, output->size + position, err);
    }
    if (status == SB_OK) status = commit_chunk(output, pending.chunk, err);
    if (status == SB_OK) sb_spill_buffer_discard_range(storage, pending.offset, pending.chunk.size);
    free(text.data);
    return status;
}

static sb_status flush_ready_chunks(sb_output *output, sb_error *err) {
    while (output->reorder_buffer.count &&
           output->reorder_buffer.data[output->reorder_buffer.count - 1].chunk.first ==
               output->next_query_index) {
        pending_chunk ready = output->reorder_buffer.data[--output->reorder_buffer.count];
        if (ready.writer_rank == IN_JOURNAL) {
            SB_TRY(write_stored_chunk(output, ready, err));
        } else {
            sb_transport_send(
                output->transport, ready.writer_rank,
                (sb_message_header){SB_MESSAGE_CHUNK_OFFSET, output->size, ready.chunk}, nullptr);
            SB_TRY(commit_chunk(output, ready.chunk, err));
        }
    }
    if (!output->reorder_buffer.count && !output->journal.path)
        sb_spill_buffer_close(&output->journal.storage);
    return SB_OK;
}

sb_status sb_output_add_chunk(sb_output *output, sb_output_chunk chunk, const char *text,
                              sb_error *err) {
    if (chunk.first != output->next_query_index) {
        pending_chunk pending = {.chunk = chunk, .writer_rank = IN_JOURNAL};
        SB_TRY(sb_journal_store_chunk(&output->journal, chunk, text, &pending.offset, err));
        buffer_chunk(output, pending);
        return SB_OK;
    }
    SB_TRY(write_text(output, text, chunk.size, output->size, err));
    SB_TRY(commit_chunk(output, chunk, err));
    return flush_ready_chunks(output, err);
}

sb_status sb_output_add_remote_chunk(sb_output *output, sb_output_chunk chunk, int writer_rank,
                                     sb_error *err) {
    buffer_chunk(output, (pending_chunk){.chunk = chunk, .writer_rank = writer_rank});
    return flush_ready_chunks(output, err);
}

static bool is_text_intact(int fd, const sb_journal_entry *entry) {
    sb_hasher *hasher = sb_hasher_create(0);
    char block[VERIFY_BLOCK_SIZE];
    bool is_readable = true;
    for (uint64_t position = 0; is_readable && position < entry->chunk.size;
         position += sizeof block) {
        size_t size = SB_MIN(sizeof block, entry->chunk.size - position);
        is_readable = sb_pread_all(fd, block, size, entry->offset + position);
        if (is_readable) sb_hasher_update(hasher, block, size);
    }
    return sb_hasher_finalize(hasher) == entry->chunk.hash && is_readable;
}

/* Returns whether `entry` continues the output that is restored so far. Resumed runs divide the
 * same text at different queries, so chunks may overlap. */
static bool extends_output(const sb_output *output, const sb_journal_entry *entry) {
    sb_output_chunk chunk = entry->chunk;
    if (chunk.end <= output->next_query_index || chunk.end > output->query_count) return false;
    return chunk.first == output->next_query_index
               ? entry->offset == output->size
               : chunk.first < output->next_query_index && entry->offset <= output->size;
}

static void restore_intact_chunks(sb_output *output, const sb_journal_entries *entries) {
    for (size_t i = 0; i < entries->count; i++) {
        const sb_journal_entry *entry = &entries->data[i];
        if (entry->is_in_output && extends_output(output, entry) &&
            is_text_intact(output->fd, entry)) {
            output->next_query_index = entry->chunk.end;
            output->size = entry->offset + entry->chunk.size;
        }
    }
    for (size_t i = 0; i < entries->count; i++) {
        const sb_journal_entry *entry = &entries->data[i];
        sb_output_chunk chunk = entry->chunk;
        sb_query_range gap = sb_output_find_missing_queries(output, chunk.first);
        bool fits_gap = gap.first == chunk.first && chunk.first < chunk.end && chunk.end <= gap.end;
        if (!entry->is_in_output && fits_gap && is_text_intact(output->journal.storage.fd, entry))
            buffer_chunk(output, (pending_chunk){chunk, IN_JOURNAL, entry->offset});
    }
}

static sb_status recover_from_journal(sb_output *output, sb_error *err) {
    sb_journal_entries entries = {};
    sb_status status = sb_journal_recover_entries(&output->journal, &entries, err);
    restore_intact_chunks(output, &entries);
    free(entries.data);
    return status;
}

/* Moves output->fd to final_fd, and opens the intermediate file as fd. That file has a name only if
 * there is a journal file. */
static sb_status open_intermediate(sb_output *output, const char *scratch_directory,
                                   sb_error *err) {
    output->final_fd = output->fd;
    struct stat file_status;
    if (output->journal.path && !fstat(output->final_fd, &file_status)) {
        char *path = sb_output_build_intermediate_path(output->name);
        mode_t mode = (file_status.st_mode & DEFFILEMODE) | S_IRUSR | S_IWUSR;
        output->fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode);
        if (output->fd >= 0) {
            output->intermediate_path = path;
            return SB_OK;
        }
        free(path);
    }
    return sb_create_temporary_file(scratch_directory, &output->fd, err);
}

static void remove_intermediate(const sb_output *output) {
    char *path = sb_output_build_intermediate_path(output->name);
    unlink(path);
    free(path);
}

/* Opens the output and any intermediate file without modifying them, and resets or recovers the
 * journal. */
static sb_status start_or_resume_output(sb_output *output, const sb_output_request *request,
                                        sb_error *err) {
    sb_journal_header header = {request->identity, .is_in_place = !request->assemble_output};
    bool should_recover = false;
    struct stat file_status;
    if (request->resume && sb_journal_has_header(&output->journal)) {
        sb_journal_header stored;
        SB_TRY(sb_journal_read_header(&output->journal, &request->identity, &stored, err));
        header.is_in_place &= stored.is_in_place == 1;
        should_recover = stored.identity.content == request->identity.content;
        if (!should_recover)
            output->warning = "the journal of -out has no checksum of the database, as its search "
                              "was short and ran without -resume: starting again";
    } else if (request->resume && !stat(request->path, &file_status) && file_status.st_size) {
        header.is_in_place = false;
        output->warning = "-out has no journal to resume from: starting again, and replacing it "
                          "when the search is complete";
    }
    int mode = should_recover && header.is_in_place ? O_RDWR : O_WRONLY;
    output->fd = open(request->path, mode | O_CREAT | O_CLOEXEC, 0666);
    if (output->fd < 0) return set_write_error(output, SB_EINPUT, err);
    if (!header.is_in_place) SB_TRY(open_intermediate(output, request->scratch_directory, err));
    return should_recover ? recover_from_journal(output, err)
                          : sb_journal_reset(&output->journal, &header, err);
}

static sb_status open_file(sb_output *output, const sb_output_request *request, sb_error *err) {
    SB_TRY(sb_journal_open(&output->journal, request->path, request->scratch_directory,
                           request->resume, err));
    bool had_header = sb_journal_has_header(&output->journal);
    sb_status status = start_or_resume_output(output, request, err);
    if (status != SB_OK) {
        if (!had_header && output->intermediate_path) remove_intermediate(output);
        sb_journal_close(&output->journal, !had_header);
        return status;
    }
    bool has_intermediate = output->final_fd >= 0;
    if (had_header && !has_intermediate) remove_intermediate(output);
    off_t retained_size = output->next_query_index ? (off_t)output->size : 0;
    bool has_failed = ftruncate(output->fd, retained_size) ||
                      (has_intermediate && !request->resume && ftruncate(output->final_fd, 0));
    return has_failed ? set_write_error(output, SB_EOUTPUT, err) : SB_OK;
}

static sb_status open_stream(sb_output *output, const sb_output_request *request, sb_error *err) {
    SB_TRY(sb_journal_open(&output->journal, nullptr, request->scratch_directory, false, err));
    bool is_stdout = !strcmp(request->path, "-");
    if (is_stdout) output->name = "standard output";
    output->fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                           : open(request->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (output->fd < 0) return set_write_error(output, SB_EINPUT, err);
    return request->assemble_output ? open_intermediate(output, request->scratch_directory, err)
                                    : SB_OK;
}

sb_status sb_output_open(const sb_output_request *request, sb_output **out, sb_error *err) {
    const sb_buffer *prologue = request->prologue;
    sb_output *output = SB_NEW(sb_output, 1);
    *output = (sb_output){.name = request->path,
                          .fd = -1,
                          .final_fd = -1,
                          .assemble_output = request->assemble_output ? request->assemble_output
                                                                      : sb_copy_intermediate,
                          .warning = "",
                          .is_file = sb_output_is_file(request->path),
                          .open_time = sb_get_monotonic_time(),
                          .transport = request->transport,
                          .query_count = request->query_count,
                          .size = prologue->count};
    sb_status status = (output->is_file ? open_file : open_stream)(output, request, err);
    if (status == SB_OK) status = write_text(output, prologue->data, prologue->count, 0, err);
    if (status == SB_OK) status = flush_ready_chunks(output, err);
    if (status != SB_OK) sb_output_close(output);
    *out = status == SB_OK ? output : nullptr;
    return status;
}

void sb_output_close(sb_output *output) {
    if (!output) return;
    if (output->fd >= 0) close(output->fd);
    if (output->final_fd >= 0) close(output->final_fd);
    sb_journal_close(&output->journal, false);
    free(output->intermediate_path);
    free(output->reorder_buffer.data);
    free(output);
}

sb_status sb_output_set_query_hash(sb_output *output, uint64_t hash, sb_error *err) {
    return sb_journal_set_query_hash(&output->journal, hash, err);
}

const char *sb_output_get_chunk_path(const sb_output *output) {
    return output->final_fd >= 0 ? output->intermediate_path : output->name;
}

const char *sb_output_get_warning(const sb_output *output) { return output->warning; }
bool sb_output_can_resume(const sb_output *output) { return output->journal.path; }
uint64_t sb_output_get_next_query_index(const sb_output *output) {
    return output->next_query_index;
}

/* An output without a journal counts as complete, so a long run syncs it before the journal is
 * removed. Short runs skip the sync, as pipelines start thousands of them. NFS may report a full
 * disk only at this point. */
static sb_status sync_and_close_file(const sb_output *output, int *fd, sb_error *err) {
    bool is_long_run = sb_get_monotonic_time() - output->open_time > LONG_RUN_SECONDS;
    if (output->is_file && is_long_run && fdatasync(*fd) && errno != EINVAL)
        return set_write_error(output, SB_EOUTPUT, err);
    bool has_failed = close(*fd);
    *fd = -1;
    return has_failed ? set_write_error(output, SB_EOUTPUT, err) : SB_OK;
}

/* Builds the output from the intermediate file. It preallocates first and truncates last, so an
 * identical earlier result stays intact throughout, and a full disk is detected before a different
 * one is overwritten. */
static bool assemble_final_output(const sb_output *output, uint64_t intermediate_size) {
    int fd = output->final_fd;
    if (!output->is_file) return output->assemble_output(output->fd, fd, output->name);
    if (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)intermediate_size) &&
        (errno == ENOSPC || errno == EDQUOT))
        return false;
    return output->assemble_output(output->fd, fd, output->name) &&
           !ftruncate(fd, lseek(fd, 0, SEEK_CUR));
}

sb_status sb_output_finish(sb_output *output, const sb_buffer *epilogue, sb_error *err) {
    SB_TRY(write_text(output, epilogue->data, epilogue->count, output->size, err));
    if (output->final_fd >= 0 && !assemble_final_output(output, output->size + epilogue->count))
        return set_write_error(output, SB_EOUTPUT, err);
    SB_TRY(
        sync_and_close_file(output, output->final_fd >= 0 ? &output->final_fd : &output->fd, err));
    sb_journal_close(&output->journal, true);
    if (output->intermediate_path) unlink(output->intermediate_path);
    return SB_OK;
}
