/* Writes -outfmt 11, the archive that blast_formatter reads, as the sections that
 * archive_assembler.h describes. */
#include "engine/base/hash.h"
#include "engine/format/archive_assembler.h"
#include "engine/format/archive_reader.h"
#include "engine/format/request.h"
#include "engine/format/seq_align.h"
#include "engine/format/summary.h"
#include "engine/format/titles.h"

#include <inttypes.h>

/* Nesting depths. */
constexpr int RESULTS_DEPTH = 2;
constexpr int QUERY_DEPTH = SB_ARCHIVE_REQUEST_DEPTH + 2;

/* Starts a section, and returns a writer for its text. */
static sb_writer begin_section(sb_buffer *out, sb_archive_section section, size_t depth) {
    sb_put_char(out, section);
    return (sb_writer){out, SB_ENCODING_ASN_TEXT, .depth = depth};
}

static void end_section(sb_buffer *out) { sb_put_char(out, SB_ARCHIVE_SECTION_END); }

static void put_prologue(const sb_report *report, sb_buffer *out) {
    sb_writer writer = begin_section(out, SB_SECTION_HEAD, 1);
    sb_put_text(out, SB_ARCHIVE_TYPE " ::= {");
    sb_writer_open_container(&writer, "request", SB_SEQUENCE);
    sb_write_string(&writer, "ident", SB_BLAST_RELEASE);
    sb_request_open_queries(&writer, report->search);
    end_section(out);
}

sb_status sb_report_put_request(const sb_report *report, const sb_database *database,
                                sb_buffer *out, sb_error *err) {
    if (report->formatter != &sb_archive_formatter) return SB_OK;
    sb_writer writer = begin_section(out, SB_SECTION_OPTIONS, QUERY_DEPTH);
    SB_TRY(sb_request_write_subjects(&writer, report->search, database, err));
    sb_put_text(out, report->search->formatting.archive_options);
    end_section(out);
    return SB_OK;
}

/* The totals depend on id lists, which may be gone when the archive is read. */
static void put_parameters(sb_buffer *out, const sb_query_report *query_report) {
    const sb_report *report = query_report->report;
    sb_writer writer = begin_section(out, SB_SECTION_PARAMETERS, SB_ARCHIVE_REQUEST_DEPTH + 1);
    writer.has_members = true;
    const uint64_t totals[] = {report->database.sequence_count, report->database.letter_count,
                               report->model->totals.sequence_count,
                               report->model->totals.letter_count};
    sb_request_open_parameter(&writer, SB_PARAMETER_TOTALS);
    sb_writer_open_container(&writer, "big-integer-list", SB_SEQUENCE_OF);
    for (size_t i = 0; i < countof(totals); i++)
        sb_write_integer(&writer, nullptr, (int64_t)totals[i]);
    sb_writer_close_container(&writer, SB_SEQUENCE_OF);
    sb_request_close_parameter(&writer);
    if (query_report->iteration.number)
        sb_request_write_integer_parameter(&writer, SB_PARAMETER_ITERATION,
                                           query_report->iteration.number);
    if (query_report->iteration.has_converged)
        sb_request_write_integer_parameter(&writer, SB_PARAMETER_CONVERGED, 1);
    while (writer.depth > 1) sb_writer_close_container(&writer, SB_SEQUENCE);
    sb_writer_open_container(&writer, "results", SB_SEQUENCE);
    sb_writer_open_container(&writer, "alignments", SB_SET_OF);
    end_section(out);
}

static void put_masks(sb_buffer *out, const sb_query_report *query_report, const sb_seqid *query_id,
                      size_t context_index) {
    const sb_context *context = &query_report->query->contexts[context_index];
    sb_range32 range = {};
    if (!sb_find_next_mask(context, &range)) return;
    sb_writer writer = begin_section(out, SB_SECTION_MASK, RESULTS_DEPTH + 1);
    sb_request_open_mask(&writer, nullptr);
    do {
        const sb_seq_interval interval =
            sb_compute_mask_interval(query_report, context_index, range);
        sb_request_write_masked_range(&writer, query_id, interval.from, interval.to);
    } while (sb_find_next_mask(context, &range));
    sb_request_close_mask(&writer, query_report->report->is_nucleotide ? 1 : context->frame);
    end_section(out);
}

static void write_karlin_block(sb_writer *writer, sb_karlin karlin, bool is_gapped) {
    sb_writer_open_container(writer, nullptr, SB_SEQUENCE);
    sb_write_real(writer, "lambda", karlin.lambda, SB_ASN_REAL_DIGITS);
    sb_write_real(writer, "k", karlin.k, SB_ASN_REAL_DIGITS);
    sb_write_real(writer, "h", karlin.h, SB_ASN_REAL_DIGITS);
    sb_write_boolean(writer, "gapped", is_gapped);
    sb_writer_close_container(writer, SB_SEQUENCE);
}

static void write_statistic(sb_writer *writer, const char *label, int64_t value) {
    const size_t start = sb_writer_begin_string(writer, nullptr);
    sb_put_format(writer->out, "%s: %" PRId64, label, value);
    sb_writer_end_string(writer, nullptr, start);
}

static void put_statistics(sb_buffer *out, const sb_query_report *query_report) {
    const sb_context *context = sb_get_reported_context(query_report->query);
    const sb_reported_statistics statistics = sb_get_reported_statistics(query_report);
    sb_writer writer = begin_section(out, SB_SECTION_STATISTICS, RESULTS_DEPTH + 1);
    sb_writer_close_container(&writer, SB_SEQUENCE_OF);
    sb_writer_open_container(&writer, "ka-blocks", SB_SEQUENCE_OF);
    write_karlin_block(&writer, context ? context->ungapped : statistics.karlin, false);
    write_karlin_block(&writer,
                       query_report->search->scoring.ungapped
                           ? (sb_karlin){.lambda = -1, .k = -1, .h = -1}
                           : statistics.karlin,
                       true);
    sb_writer_close_container(&writer, SB_SEQUENCE_OF);
    sb_writer_open_container(&writer, "search-stats", SB_SEQUENCE_OF);
    write_statistic(&writer, "Effective search space", statistics.search_space);
    write_statistic(&writer, "Effective search space used", statistics.search_space);
    write_statistic(&writer, "Length adjustment", statistics.length_adjustment);
    while (writer.depth) sb_writer_close_container(&writer, SB_SEQUENCE);
    sb_put_char(out, '\n');
    end_section(out);
}

/* An archive has one set of statistics and one iteration number, so psiblast needs one for each
 * iteration. */
static void put_key(sb_buffer *out, const sb_query_report *query_report, const sb_seqid *query_id) {
    SB_AUTO_FREE sb_buffer encoded = {};
    sb_seqid_encode(&encoded, query_id);
    begin_section(out, SB_SECTION_KEY, 0);
    if (!query_report->iteration.number)
        sb_put_format(out, "%" PRIx64, sb_compute_hash(0, encoded.data, encoded.count));
    end_section(out);
}

static sb_status put_query(sb_query_report *query_report, sb_buffer *out, sb_error *err) {
    const sb_query *query = query_report->query;
    sb_id_storage storage;
    const sb_seqid query_id = sb_get_query_reference_id(&query_report->query_defline,
                                                        query->sequence.record_index, &storage);
    put_key(out, query_report, &query_id);
    sb_writer writer = begin_section(out, SB_SECTION_QUERY, QUERY_DEPTH);
    sb_request_write_query(&writer, query_report->search, &query->sequence,
                           (uint32_t)query_report->search->input.query_loc.start,
                           query->full_length);
    end_section(out);
    put_parameters(out, query_report);
    for (size_t i = 0; i < query_report->hits->count; i++) {
        SB_TRY(
            sb_query_report_set_hit(query_report, sb_hit_list_get_hit(query_report->hits, i), err));
        writer = begin_section(out, SB_SECTION_ALIGNMENTS, RESULTS_DEPTH + 1);
        sb_write_seq_aligns(&writer, query_report);
        end_section(out);
    }
    /* Both strands of a blastn query have the same masks. */
    for (size_t i = 0; i < (query_report->report->is_nucleotide ? 1 : query->context_count); i++)
        put_masks(out, query_report, &query_id, i);
    put_statistics(out, query_report);
    return SB_OK;
}

const sb_formatter sb_archive_formatter = {put_prologue, put_query, nullptr};
