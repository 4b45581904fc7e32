/* Writes -outfmt 17: SAM, for blastn. As in BLAST+, the query is the reference unless SR is
 * specified.
 *
 * The header must list every reference before the first record, but the references are known only
 * at the end of the search. This formatter therefore writes an intermediate file, with an @SQ line
 * wherever a reference is used, and sam_assembler.c converts it to SAM. */
#include "engine/base/spillable.h"
#include "engine/format/alignment_rows.h"
#include "engine/format/summary.h"
#include "engine/format/titles.h"
#include "engine/serial/numbers.h"

typedef struct {
    const sb_hit *hit;
    const sb_alignment *alignment;
    int64_t position;
    size_t original_index;
} sam_record;

typedef SB_ARRAY(sam_record) sam_record_list;

static bool is_subject_reference(const sb_query_report *query_report) {
    return query_report->search->formatting.format.subject_is_reference;
}

/* The character sets of RNAME and QNAME in the SAM specification, sections 1.2.1 and 1.4. */
static bool is_valid_name_byte(sb_bytes name, size_t index, bool is_reference) {
    uint8_t byte = name.data[index];
    if (byte < '!' || byte > '~') return false;
    if (!is_reference) return byte != '@' && !sb_bytes_equal_string(name, "*");
    return !strchr("\\,\"`'()[]{}<>", byte) && (index || !strchr("*=", byte));
}

/* Percent-encodes the invalid bytes of the name that starts at offset `start`. */
static void encode_name(sb_buffer *out, size_t start, bool is_reference) {
    char *copy = sb_copy_string(sb_buffer_get_string(out) + start, out->count - start);
    sb_bytes name = sb_bytes_from_string(copy);
    out->count = start;
    for (size_t i = 0; i < name.size; i++)
        if (is_valid_name_byte(name, i, is_reference))
            sb_put_char(out, copy[i]);
        else
            sb_put_format(out, "%%%02X", name.data[i]);
    free(copy);
}

/* Appends the name in the form that sam_assembler.h describes. */
static void put_name(sb_buffer *out, const sb_query_report *query_report, bool is_subject) {
    size_t start = out->count;
    if (!is_subject)
        sb_put_query_name(out, query_report);
    else if (query_report->deflines.data[0].parsed)
        sb_put_id(out, &query_report->deflines.data[0], SB_ID_LABEL);
    else if (query_report->search->database.subject)
        sb_put_subject_number(out, query_report->hit->key.oid);
    else
        sb_put_format(out, "BL_ORD_ID:%u", query_report->hit->key.oid);
    encode_name(out, start, is_subject == is_subject_reference(query_report));
    sb_put_char(out, ' ');
    sb_put_integer(out, 1 + (int64_t)(is_subject ? query_report->hit->key.oid
                                                 : query_report->query->sequence.record_index));
}

static int64_t get_sequence_length(const sb_query_report *query_report, bool is_subject) {
    return is_subject ? query_report->subject_length : query_report->query->full_length;
}

static void put_reference_header(sb_buffer *out, const sb_query_report *query_report) {
    sb_put_text(out, "@SQ\tSN:");
    put_name(out, query_report, is_subject_reference(query_report));
    sb_put_text(out, "\tLN:");
    sb_put_integer(out, get_sequence_length(query_report, is_subject_reference(query_report)));
    sb_put_char(out, '\n');
}

/* An alignment oriented along the forward strand of the reference, as SAM requires. */
typedef struct {
    sb_seq_interval reference, read;
    const sb_buffer *reference_row, *read_row;
    bool is_reverse;
} oriented_alignment;

static oriented_alignment orient_alignment(sb_query_report *query_report) {
    const sb_alignment_coordinates *coordinates = &query_report->coordinates;
    bool is_reverse = coordinates->subject.frame < 0;
    if (!is_subject_reference(query_report)) {
        sb_render_alignment(query_report, SB_MASK_STYLE_NONE);
        return (oriented_alignment){coordinates->query, coordinates->subject,
                                    &query_report->query_row, &query_report->subject_row,
                                    is_reverse};
    }
    query_report->coordinates.is_reversed ^= is_reverse;
    sb_render_alignment(query_report, SB_MASK_STYLE_NONE);
    return (oriented_alignment){coordinates->subject, coordinates->query,
                                &query_report->subject_row, &query_report->query_row, is_reverse};
}

static void put_cigar_operation(sb_buffer *out, int64_t count, int operation) {
    if (!count) return;
    sb_put_integer(out, count);
    sb_put_char(out, (char)operation);
}

static void put_cigar(sb_buffer *out, const oriented_alignment *oriented, int64_t read_length) {
    int64_t left_clip = sb_seq_interval_get_min(oriented->read) - 1,
            right_clip = read_length - sb_seq_interval_get_max(oriented->read);
    int64_t run_length = oriented->is_reverse ? right_clip : left_clip;
    int operation = 'H';
    for (size_t i = 0; i < oriented->read_row->count; i++, run_length++) {
        int next_operation = oriented->read_row->data[i] == '-'        ? 'D'
                             : oriented->reference_row->data[i] == '-' ? 'I'
                                                                       : 'M';
        if (next_operation == operation) continue;
        put_cigar_operation(out, run_length, operation);
        operation = next_operation;
        run_length = 0;
    }
    put_cigar_operation(out, run_length, operation);
    put_cigar_operation(out, oriented->is_reverse ? left_clip : right_clip, 'H');
}

static void put_record(sb_buffer *out, sb_query_report *query_report) {
    const sb_alignment *alignment = query_report->alignment;
    bool read_is_subject = !is_subject_reference(query_report);
    oriented_alignment oriented = orient_alignment(query_report);
    put_name(out, query_report, read_is_subject);
    sb_put_text(out, oriented.is_reverse ? "\t16\t" : "\t0\t");
    put_name(out, query_report, !read_is_subject);
    sb_put_char(out, '\t');
    sb_put_integer(out, sb_seq_interval_get_min(oriented.reference));
    sb_put_text(out, "\t255\t");
    put_cigar(out, &oriented, get_sequence_length(query_report, read_is_subject));
    sb_put_text(out, query_report->search->formatting.format.with_sequences ? "\t*\t0\t0\t"
                                                                            : "\t*\t0\t0\t*");
    for (size_t i = 0;
         query_report->search->formatting.format.with_sequences && i < oriented.read_row->count;
         i++)
        if (oriented.read_row->data[i] != '-') sb_put_char(out, oriented.read_row->data[i]);
    sb_put_format(out, "\t*\tAS:i:%d\tEV:f:%g\tNM:i:%u\tPI:f:%.2f\tBS:f:%g\n", alignment->hsp.score,
                  sb_get_reported_evalue(alignment->hsp.evalue), alignment->gap_columns,
                  100.0 * alignment->identities / (alignment->length - alignment->gap_columns),
                  alignment->hsp.bit_score);
}

static int compare_record_positions(const void *left, const void *right) {
    const sam_record *a = left, *b = right;
    return a->position != b->position ? SB_COMPARE(a->position, b->position)
                                      : SB_COMPARE(a->original_index, b->original_index);
}

static sam_record_list collect_records(const sb_query_report *query_report) {
    sam_record_list records = {};
    for (size_t i = 0; i < query_report->hits->count; i++) {
        const sb_hit *hit = sb_hit_list_get_hit(query_report->hits, i);
        for (const sb_alignment *alignment = hit->alignments;
             alignment < hit->alignments + hit->alignment_count; alignment++)
            SB_SPILLABLE_PUSH(records, (sam_record){hit, alignment,
                                                    sb_compute_alignment_coordinates(
                                                        query_report->search, query_report->query,
                                                        hit, &alignment->hsp)
                                                        .query.from,
                                                    records.count});
    }
    if (records.count && !is_subject_reference(query_report))
        sb_spillable_sort(records.data, records.count, sizeof *records.data,
                          compare_record_positions);
    return records;
}

static sb_status put_query(sb_query_report *query_report, sb_buffer *out, sb_error *err) {
    sam_record_list records = collect_records(query_report);
    sb_status status = SB_OK;
    for (size_t i = 0; i < records.count; i++) {
        sb_spillable_touch(&records.data[i], sizeof *records.data);
        bool is_new_hit = records.data[i].hit != query_report->hit;
        if (is_new_hit) status = sb_query_report_set_hit(query_report, records.data[i].hit, err);
        if (status != SB_OK) break;
        if (is_subject_reference(query_report) ? is_new_hit : i == 0)
            put_reference_header(out, query_report);
        sb_query_report_set_alignment(query_report, records.data[i].alignment);
        put_record(out, query_report);
    }
    sb_spillable_free(records.data);
    return status;
}

static void put_prologue(const sb_report *report, sb_buffer *out) {
    sb_put_text(out, report->search->formatting.format.subject_is_reference
                         ? "@HD\tVN:1.2\tGO:query\n"
                         : "@HD\tVN:1.2\tSO:coordinate\tGO:reference\n");
}

/* The CL field is omitted: the command line differs between runs whose output must be identical. */
static void put_epilogue(const sb_report *report, uint64_t query_count, sb_buffer *out) {
    (void)query_count;
    sb_put_format(out, "@PG\tID:0\tVN:%s\tDS:scatterblast %s\tPN:%s\n", SB_BLAST_RELEASE,
                  SB_VERSION, report->search->scoring.program->name);
}

const sb_formatter sb_sam_formatter = {put_prologue, put_query, put_epilogue};
