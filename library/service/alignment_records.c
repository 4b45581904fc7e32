#include "library/service/alignment_records.h"

#include "engine/base/spillable.h"
#include "engine/format/alignment_rows.h"
#include "engine/format/coverage.h"
#include "engine/format/format.h"
#include "engine/format/titles.h"
#include "engine/serial/numbers.h"
#include "library/scatterblast.h"
#include "library/service/reply.h"

constexpr int MESSAGE_TARGET_SIZE = 128 << 10;

static void put_record(sb_query_report *report, uint32_t query_coverage, sb_buffer *out) {
    const sb_alignment *stored = report->alignment;
    const sb_defline *defline = &report->deflines.data[0];
    const scatterblast_alignment alignment = {
        .query = report->query->sequence.record_index,
        .subject_length = report->subject_length,
        .query_start = report->coordinates.query.from,
        .query_end = report->coordinates.query.to,
        .subject_start = report->coordinates.subject.from,
        .subject_end = report->coordinates.subject.to,
        .query_frame = report->coordinates.query.frame,
        .subject_frame = report->coordinates.subject.frame,
        .score = stored->hsp.score,
        .bits = stored->hsp.bit_score,
        .evalue = stored->hsp.evalue,
        .columns = stored->length,
        .identities = stored->identities,
        .gap_columns = stored->gap_columns,
        .query_length = report->query->sequence.length,
        .percent_identity = (double)stored->identities / stored->length * 100,
        .mismatches = stored->length - stored->identities - stored->gap_columns,
        .gap_opens = stored->gap_opens,
        .positives = report->report->is_nucleotide ? stored->identities : stored->positives,
        .query_coverage = query_coverage,
        .subject_index = report->hit->key.oid,
        .subject_taxid = defline->taxid,
        .iteration = report->iteration.number,
    };
    sb_put_bytes(out, &alignment, sizeof alignment);
    if (sb_format_needs_subject_letters(&report->search->formatting.format))
        sb_render_alignment(report, SB_MASK_STYLE_NONE);
    size_t start = out->count;
    sb_put_query_id(out, report, SB_ID_ACCVER);
    sb_terminate_string(out, &start);
    sb_put_subject_id(out, report, defline, SB_ID_ACCVER);
    sb_terminate_string(out, &start);
    sb_put_title(out, defline);
    sb_terminate_string(out, &start);
    sb_put_bytes(out, report->query_row.data, report->query_row.count);
    sb_terminate_string(out, &start);
    sb_put_bytes(out, report->subject_row.data, report->subject_row.count);
    sb_terminate_string(out, &start);
}

static sb_status put_query(sb_query_report *report, sb_buffer *out, sb_error *err) {
    for (size_t i = 0; i < report->hits->count; i++) {
        const sb_hit *hit = sb_hit_list_get_hit(report->hits, i);
        SB_TRY(sb_query_report_set_hit(report, hit, err));
        const int query_coverage =
            sb_compute_percentage(sb_count_covered_letters(report->search, report->query, hit),
                                  report->query->sequence.length);
        for (uint32_t j = 0; j < hit->alignment_count; j++) {
            sb_query_report_set_alignment(report, &hit->alignments[j]);
            put_record(report, (uint32_t)query_coverage, out);
        }
    }
    return SB_OK;
}

const sb_formatter sb_alignment_record_formatter = {.put_query = put_query};

void sb_send_alignment_records(const sb_buffer *records) {
    SB_AUTO_FREE sb_buffer alignments = {};
    SB_AUTO_FREE sb_buffer strings = {};
    for (size_t offset = 0; offset < records->count;) {
        const char *record = records->data + offset,
                   *first_string = record + sizeof(scatterblast_alignment), *end = first_string;
        for (int i = 0; i < SB_ALIGNMENT_STRING_COUNT; i++) sb_take_string(&end);
        sb_put_bytes(&alignments, record, sizeof(scatterblast_alignment));
        sb_put_bytes(&strings, first_string, (size_t)(end - first_string));
        sb_spillable_touch(record, (size_t)(end - record));
        offset += (size_t)(end - record);
        if (offset < records->count && alignments.count + strings.count < MESSAGE_TARGET_SIZE)
            continue;
        sb_library_message message = {.kind = SB_REPLY_ALIGNMENTS,
                                      .count = alignments.count / sizeof(scatterblast_alignment)};
        sb_put_bytes(&alignments, strings.data, strings.count);
        sb_send_reply(message, &alignments);
        alignments.count = strings.count = 0;
    }
}
