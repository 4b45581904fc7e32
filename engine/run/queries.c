#include "engine/run/queries.h"

#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/hash.h"
#include "engine/base/spill_buffer.h"
#include "engine/pssm/input_pssm.h"
#include "engine/run/output/output.h"
#include "engine/run/prefetcher.h"
#include "engine/seq/reader.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int SHORT_TASK_WORD_SIZE = 7; /* of -task blastn-short */

/* When to suspend the first pass over a pipe: once no query has arrived for `idle_timeout` seconds,
 * or a query has waited for `max_delay` seconds. */
typedef struct {
    double idle_timeout, max_delay;
} read_ahead_policy;

/* A fast writer usually finishes within this, so that errors precede any output. */
static constexpr read_ahead_policy FIRST_BATCH_POLICY = {0.1, 1};
static constexpr read_ahead_policy STREAM_POLICY = {0.01, 1};
/* An output file can be resumed only after the journal has the hash of all queries. */
static constexpr read_ahead_policy FILE_POLICY = {0.1, 60};

/* A packed record is this header, the title with its NUL, the residues and any PSSM, all
 * unaligned. */
typedef struct {
    uint64_t index, pssm_size;
    uint32_t title_size, length;
} record_header;

struct sb_queries {
    const char *path;
    bool is_protein;
    sb_query_totals totals;
    sb_spill_buffer spill_buffer;
    const sb_resources *resources;
    sb_prefetcher *prefetcher; /* reads pipe_reader while totals.is_partial */
    sb_reader *pipe_reader;
    bool writes_file;           /* -out is a regular file */
    sb_reader *reader;          /* for the second pass; nullptr if the queries are buffered */
    uint64_t reader_index;      /* of the next record of `reader` */
    uint64_t second_pass_hash;  /* of the records that `reader` has read */
    uint32_t word_size;         /* 0 unless -task blastn-short has a shorter one */
    uint64_t short_query_count; /* queries shorter than word_size */
    sb_buffer record;
};

static void pack_record(const sb_sequence *sequence, const sb_pssm *pssm, sb_buffer *record) {
    record_header header = {sequence->record_index, pssm ? sb_pssm_get_size(pssm->length) : 0,
                            (uint32_t)strlen(sequence->title) + 1, sequence->length};
    record->count = 0;
    sb_put_bytes(record, &header, sizeof header);
    sb_put_bytes(record, sequence->title, header.title_size);
    sb_put_bytes(record, sequence->letters, header.length);
    sb_put_bytes(record, pssm, header.pssm_size);
}

static size_t get_body_size(record_header header) {
    return header.pssm_size + header.title_size + header.length;
}

static record_header read_header(const char *record) {
    record_header header;
    memcpy(&header, record, sizeof header);
    return header;
}

sb_sequences sb_queries_unpack_batch(const sb_buffer *batch) {
    sb_sequences sequences = {};
    for (size_t offset = 0; offset < batch->count;) {
        record_header header = read_header(batch->data + offset);
        const char *title = batch->data + offset + sizeof header;
        SB_PUSH(sequences, (sb_sequence){.title = title,
                                         .letters = (const uint8_t *)title + header.title_size,
                                         .length = header.length,
                                         .record_index = header.index});
        offset += sizeof header + get_body_size(header);
    }
    return sequences;
}

sb_pssm *sb_queries_copy_pssm(const sb_buffer *batch) {
    size_t size = read_header(batch->data).pssm_size;
    return size ? memcpy(sb_alloc(1, size), batch->data + batch->count - size, size) : nullptr;
}

/* Adds the packed `record` to the totals, and returns its size. */
static size_t count_record(sb_queries *queries, const char *record) {
    const record_header header = read_header(record);
    const size_t size = sizeof header + get_body_size(header);
    sb_query_totals *totals = &queries->totals;
    totals->count++;
    totals->cost += header.length + 1ULL;
    totals->max_length = SB_MAX(totals->max_length, header.length);
    totals->hash = sb_compute_hash(totals->hash, record, size);
    queries->short_query_count += header.length && header.length < queries->word_size;
    return size;
}

/* Packs a query into queries->record, and adds it to the totals. */
static void register_query(sb_queries *queries, const sb_sequence *sequence, const sb_pssm *pssm) {
    pack_record(sequence, pssm, &queries->record);
    count_record(queries, queries->record.data);
}

static void print_input_warnings(const sb_queries *queries, const sb_reader *reader) {
    const sb_resources *resources = queries->resources;
    sb_buffer warnings = {};
    sb_reader_append_query_warnings(reader, resources->verbose_warnings, &warnings);
    if (queries->short_query_count && resources->verbose_warnings)
        sb_put_format(&warnings,
                      "queries shorter than the word size of %u can have no hits (%" PRIu64
                      " of %" PRIu64 "); for primers use -task blastn-short\n",
                      queries->word_size, queries->short_query_count, queries->totals.count);
    sb_print_warnings(resources->log, sb_buffer_get_string(&warnings));
    free(warnings.data);
}

static sb_status read_packed_record(void *reader, sb_buffer *record, sb_error *err) {
    const sb_sequence *sequence;
    SB_TRY(sb_reader_read_record(reader, &sequence, err));
    record->count = 0;
    if (sequence) pack_record(sequence, nullptr, record);
    return SB_OK;
}

/* Moves the queries that arrive within `timeout` seconds to the spill buffer. */
static sb_status receive_piped_queries(sb_queries *queries, double timeout, sb_error *err) {
    sb_buffer *records = &queries->record;
    bool has_ended;
    SB_TRY(sb_prefetcher_take_records(queries->prefetcher, timeout, records, &has_ended, err));
    for (size_t offset = 0; offset < records->count;)
        offset += count_record(queries, records->data + offset);
    queries->totals.is_partial = !has_ended;
    if (has_ended) print_input_warnings(queries, queries->pipe_reader);
    return sb_spill_buffer_append(&queries->spill_buffer, records->data, records->count, err);
}

/* Reads the pipe until `policy` suspends it, or there are `batch_cost` more than `searched_cost`.
 */
static sb_status read_pipe(sb_queries *queries, uint64_t searched_cost, uint64_t batch_cost,
                           read_ahead_policy policy, sb_error *err) {
    const sb_query_totals *totals = &queries->totals;
    for (double deadline = sb_get_monotonic_time() + policy.max_delay;
         totals->is_partial && totals->cost - searched_cost < batch_cost &&
         !queries->resources->signal_state->stop_requested;) {
        const uint64_t previous_cost = totals->cost;
        SB_TRY(receive_piped_queries(queries, policy.idle_timeout, err));
        const double now = sb_get_monotonic_time();
        if (previous_cost == searched_cost)
            deadline = now + policy.max_delay;
        else if (totals->cost == previous_cost || now > deadline)
            break;
    }
    return SB_OK;
}

sb_status sb_queries_read_ahead(sb_queries *queries, sb_query_cursor cursor, uint64_t batch_cost,
                                sb_error *err) {
    if (cursor.offset)
        sb_spill_buffer_discard_range(&queries->spill_buffer, 0,
                                      SB_MIN(cursor.offset, queries->spill_buffer.file_size));
    return queries->writes_file ? read_pipe(queries, cursor.cost, UINT64_MAX, FILE_POLICY, err)
                                : read_pipe(queries, cursor.cost, batch_cost, STREAM_POLICY, err);
}

static sb_status open_pipe(sb_queries *queries, sb_error *err) {
    SB_TRY(sb_reader_open(queries->path, queries->is_protein, &queries->pipe_reader, err));
    SB_TRY(
        sb_prefetcher_start(read_packed_record, queries->pipe_reader, &queries->prefetcher, err));
    queries->totals.is_partial = true;
    return read_pipe(queries, 0, UINT64_MAX,
                     queries->writes_file ? FILE_POLICY : FIRST_BATCH_POLICY, err);
}

/* Whether the queries come from a pipe, socket or terminal, and nothing depends on their totals:
 * the layout of ranks, the journal to resume from, or which query's PSSM is saved. */
static bool can_search_incrementally(const sb_search_options *options,
                                     const sb_resources *resources) {
    const sb_run_options *run = &options->run;
    if (resources->under_mpi_launcher || run->resume || run->dry_run ||
        options->psi.out[SB_PSSM_ASN] || options->psi.out[SB_PSSM_ASCII])
        return false;
    const char *path = options->input.query;
    struct stat file_status;
    return !(strcmp(path, "-") ? stat(path, &file_status) : fstat(STDIN_FILENO, &file_status)) &&
           !S_ISREG(file_status.st_mode);
}

static bool is_rereadable(const char *path) {
    struct stat file_status;
    return strcmp(path, "-") != 0 && !stat(path, &file_status) && S_ISREG(file_status.st_mode);
}

/* Validates and counts all queries, and copies them to the spill buffer. Unless `must_buffer`, it
 * stops copying and clears *is_buffered when they exceed SB_SPILL_BUFFER_MEMORY. */
static sb_status run_first_pass(sb_queries *queries, sb_reader *reader, bool must_buffer,
                                bool *is_buffered, sb_error *err) {
    sb_buffer *record = &queries->record;
    for (*is_buffered = true;;) {
        const sb_sequence *sequence;
        SB_TRY(sb_reader_read_record(reader, &sequence, err));
        if (!sequence) return SB_OK;
        register_query(queries, sequence, nullptr);
        *is_buffered &=
            must_buffer || sb_spill_buffer_get_size(&queries->spill_buffer) + record->count <=
                               SB_SPILL_BUFFER_MEMORY;
        if (*is_buffered)
            SB_TRY(
                sb_spill_buffer_append(&queries->spill_buffer, record->data, record->count, err));
    }
}

static sb_status scan_query_file(sb_queries *queries, bool needs_random_access, sb_error *err) {
    sb_reader *reader;
    SB_TRY(sb_reader_open(queries->path, queries->is_protein, &reader, err));
    bool must_buffer = needs_random_access || !is_rereadable(queries->path), is_buffered;
    sb_status status = run_first_pass(queries, reader, must_buffer, &is_buffered, err);
    if (status == SB_OK) print_input_warnings(queries, reader);
    sb_reader_close(reader);
    if (status != SB_OK || is_buffered) return status;
    sb_spill_buffer_close(&queries->spill_buffer);
    return sb_reader_open(queries->path, queries->is_protein, &queries->reader, err);
}

static sb_status load_input_pssm(sb_queries *queries, const sb_scoring_model *model,
                                 const sb_psi_options *psi, const sb_resources *resources,
                                 sb_error *err) {
    sb_input_pssm input;
    sb_status status = sb_input_pssm_read(model, psi, &input, err);
    if (status == SB_OK) {
        uint8_t *residues = SB_NEW(uint8_t, input.pssm->length);
        for (uint32_t i = 0; i < input.pssm->length; i++)
            residues[i] = input.pssm->columns[i].query_residue;
        register_query(
            queries,
            &(sb_sequence){sb_buffer_get_string(&input.title), residues, input.pssm->length, 0},
            input.pssm);
        free(residues);
        status = sb_spill_buffer_append(&queries->spill_buffer, queries->record.data,
                                        queries->record.count, err);
        if (input.lacks_target_frequencies && model->options.composition)
            sb_print_warnings(resources->log,
                              "the PSSM has no freqRatios, so final scores are the standard "
                              "matrix's; -comp_based_stats 0 uses the PSSM's own");
    }
    sb_input_pssm_release(&input);
    return status;
}

static void warn_about_pssm_output(const sb_psi_options *psi, uint64_t query_count, FILE *log) {
    if (!psi->out[SB_PSSM_ASN] && !psi->out[SB_PSSM_ASCII]) return;
    if (psi->num_iterations == 1 && !psi->save_after_last_iteration && !psi->in_msa &&
        !psi->in_pssm && !psi->rpsdb)
        sb_print_warnings(log,
                          "-num_iterations 1 saves no PSSM without -save_pssm_after_last_round");
    else if (query_count > 1)
        sb_print_warnings(log, "only the last query's PSSM is saved");
}

sb_queries *sb_queries_create(const sb_search_options *options) {
    sb_queries *queries = SB_NEW(sb_queries, 1);
    queries->path = options->input.query;
    queries->is_protein = options->scoring.program->query == SB_SEQUENCE_PROTEIN;
    if (options->scoring.program->query == SB_SEQUENCE_NUCLEOTIDE && !options->seeding.exact &&
        options->seeding.word_size > SHORT_TASK_WORD_SIZE)
        queries->word_size = (uint32_t)options->seeding.word_size;
    queries->spill_buffer =
        sb_spill_buffer_create(sb_get_temporary_directory(options->run.scratch));
    return queries;
}

sb_status sb_queries_add_sequence(sb_queries *queries, const sb_sequence *sequence, sb_error *err) {
    register_query(queries, sequence, nullptr);
    return sb_spill_buffer_append(&queries->spill_buffer, queries->record.data,
                                  queries->record.count, err);
}

sb_status sb_queries_open(const sb_search_options *options, const sb_scoring_model *model,
                          const sb_resources *resources, sb_queries **out, sb_error *err) {
    sb_queries *queries = sb_queries_create(options);
    queries->resources = resources;
    sb_status status;
    if (options->psi.in_msa || options->psi.in_pssm) {
        status = load_input_pssm(queries, model, &options->psi, resources, err);
    } else if (can_search_incrementally(options, resources)) {
        queries->writes_file = sb_output_is_file(options->run.out);
        status = open_pipe(queries, err);
    } else {
        status = scan_query_file(queries, options->run.schedule == SB_SCHEDULE_STATIC, err);
    }
    if (status == SB_OK && resources->verbose_warnings)
        warn_about_pssm_output(&options->psi, queries->totals.count, resources->log);
    if (status != SB_OK) sb_queries_close(queries);
    *out = status == SB_OK ? queries : nullptr;
    return status;
}

void sb_queries_close(sb_queries *queries) {
    if (!queries) return;
    sb_prefetcher_destroy(queries->prefetcher);
    sb_reader_close(queries->pipe_reader);
    sb_reader_close(queries->reader);
    sb_spill_buffer_close(&queries->spill_buffer);
    free(queries->record.data);
    free(queries);
}

sb_query_totals sb_queries_get_totals(const sb_queries *queries) { return queries->totals; }

static sb_status read_buffered_record(sb_queries *queries, uint64_t offset, sb_error *err) {
    sb_buffer *record = &queries->record;
    record->count = 0;
    SB_TRY(
        sb_spill_buffer_read(&queries->spill_buffer, offset, sizeof(record_header), record, err));
    record_header header = read_header(record->data);
    return sb_spill_buffer_read(&queries->spill_buffer, offset + sizeof header,
                                get_body_size(header), record, err);
}

static sb_status reread_record(sb_queries *queries, sb_error *err) {
    SB_TRY(read_packed_record(queries->reader, &queries->record, err));
    if (queries->record.count) {
        queries->reader_index++;
        queries->second_pass_hash =
            sb_compute_hash(queries->second_pass_hash, queries->record.data, queries->record.count);
        if (read_header(queries->record.data).index + 1 < queries->totals.count) return SB_OK;
        if (queries->second_pass_hash == queries->totals.hash) return SB_OK;
    }
    return sb_fail(err, SB_EINPUT, "%s changed during the run", queries->path);
}

/* Reads query `index` into queries->record. */
static sb_status seek_and_reread_record(sb_queries *queries, uint64_t index, sb_error *err) {
    if (index < queries->reader_index) {
        sb_reader *reader;
        SB_TRY(sb_reader_open(queries->path, queries->is_protein, &reader, err));
        sb_reader_close(queries->reader);
        queries->reader = reader;
        queries->reader_index = queries->second_pass_hash = 0;
    }
    while (queries->reader_index <= index) SB_TRY(reread_record(queries, err));
    return SB_OK;
}

sb_status sb_queries_read_batch(sb_queries *queries, sb_query_cursor *cursor, sb_query_cursor stop,
                                sb_buffer *batch, sb_error *err) {
    stop.index = SB_MIN(stop.index, queries->totals.count);
    while (cursor->index < stop.index && cursor->cost < stop.cost && cursor->offset < stop.offset) {
        SB_TRY(queries->reader ? seek_and_reread_record(queries, cursor->index, err)
                               : read_buffered_record(queries, cursor->offset, err));
        cursor->index++;
        cursor->cost += read_header(queries->record.data).length + 1ULL;
        cursor->offset += queries->record.count;
        if (batch) sb_put_bytes(batch, queries->record.data, queries->record.count);
    }
    return SB_OK;
}
