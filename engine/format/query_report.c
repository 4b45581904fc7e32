#include "engine/format/query_report.h"

#include "engine/base/spillable.h"
#include "engine/hits/hit_list_filter.h"
#include "engine/serial/numbers.h"

constexpr int MAX_CHUNK_BYTES = 1 << 18;

sb_defline sb_get_first_defline(sb_bytes header) {
    SB_AUTO_FREE sb_defline_list deflines = {};
    sb_error unused;
    return sb_header_parse(header, &deflines, &unused) == SB_OK ? deflines.data[0] : (sb_defline){};
}

sb_defline sb_parse_query_defline(const sb_search_description *search, const char *title,
                                  sb_buffer *header) {
    const sb_bytes text = sb_truncate_defline(title, search->input.parse_deflines);
    if (!search->input.parse_deflines || !text.size) return (sb_defline){.title = text};
    sb_header_encode(header, title,
                     sb_get_id_parsing(true, search->scoring.program->query == SB_SEQUENCE_PROTEIN),
                     0, 0);
    return sb_get_first_defline(sb_bytes_from_buffer(header));
}

void sb_query_report_init(sb_query_report *query_report, const sb_report *report,
                          const sb_query *query, const sb_hit_list *hits) {
    *query_report =
        (sb_query_report){report, report->search, query, .hits = &query_report->reported_hits};
    query_report->query_defline =
        sb_parse_query_defline(report->search, query->sequence.title, &query_report->query_header);
    sb_filter_hit_list(&report->search->scoring, &report->search->hits, query, hits,
                       &query_report->reported_hits, &query_report->filtered_records);
    query_report->reported_hits.count =
        SB_MIN(query_report->reported_hits.count,
               (size_t)report->search->hits.options.max_reported_subjects);
}

void sb_query_report_release(sb_query_report *query_report) {
    free(query_report->deflines.data);
    free(query_report->taxids.data);
    free(query_report->query_row.data);
    free(query_report->midline.data);
    free(query_report->subject_row.data);
    free(query_report->query_header.data);
    sb_spillable_free(query_report->filtered_records.data);
    sb_spillable_free(query_report->reported_hits.data);
    free(query_report->chunk.data);
    sb_spillable_free(query_report->text.data);
}

void sb_query_report_flush_chunk(sb_query_report *query_report) {
    sb_spillable_adopt(&query_report->chunk);
    sb_spillable_move(&query_report->text, &query_report->chunk);
}

void sb_query_report_limit_chunk(sb_query_report *query_report) {
    if (query_report->chunk.count > MAX_CHUNK_BYTES) sb_query_report_flush_chunk(query_report);
}

sb_status sb_query_report_set_hit(sb_query_report *query_report, const sb_hit *hit, sb_error *err) {
    sb_query_report_limit_chunk(query_report);
    sb_spillable_touch(hit, sizeof *hit);
    sb_spillable_touch(sb_hit_get_header(hit), hit->header_size);
    query_report->hit = hit;
    query_report->taxids.count = 0;
    query_report->subject_length = sb_get_full_subject_length(query_report->search, hit);
    query_report->coverage = query_report->unique_coverage = -1;
    sb_error cause;
    sb_bytes header = {sb_hit_get_header(hit), hit->header_size};
    if (sb_header_parse(header, &query_report->deflines, &cause) != SB_OK)
        return sb_fail(err, SB_EDATABASE, "%s: sequence %u: %s", query_report->search->database.db,
                       hit->key.oid, cause.text);
    query_report->deflines.data[0].ordinal = hit->key.oid;
    return SB_OK;
}

void sb_query_report_set_alignment(sb_query_report *query_report, const sb_alignment *alignment) {
    sb_query_report_limit_chunk(query_report);
    sb_spillable_touch(alignment, sizeof *alignment);
    sb_spillable_touch(sb_hit_get_edit_ops(query_report->hit, alignment), alignment->length);
    query_report->alignment = alignment;
    query_report->coordinates = sb_compute_alignment_coordinates(
        query_report->search, query_report->query, query_report->hit, &alignment->hsp);
}

void sb_put_query_name(sb_buffer *out, const sb_query_report *query_report) {
    if (query_report->query_defline.parsed) {
        sb_put_id(out, &query_report->query_defline, SB_ID_LABEL);
    } else {
        sb_put_text(out, "Query_");
        sb_put_integer(out, (int64_t)query_report->query->sequence.record_index + 1);
    }
}

void sb_put_query_id(sb_buffer *out, const sb_query_report *query_report, sb_id_format form) {
    const sb_defline *defline = &query_report->query_defline;
    if (defline->parsed) {
        sb_put_id(out, defline, form);
    } else if (form == SB_ID_GI) {
        sb_put_char(out, '0');
    } else if (!defline->title.size) {
        sb_put_query_name(out, query_report);
    } else {
        const uint8_t *space = memchr(defline->title.data, ' ', defline->title.size);
        sb_put_bytes(out, defline->title.data,
                     space ? (size_t)(space - defline->title.data) : defline->title.size);
    }
}

void sb_put_query_label(sb_buffer *out, const sb_query_report *query_report) {
    const sb_defline *defline = &query_report->query_defline;
    if (defline->parsed) {
        sb_put_query_name(out, query_report);
        if (defline->title.size) sb_put_char(out, ' ');
    }
    sb_put_title(out, defline);
}

void sb_put_title(sb_buffer *out, const sb_defline *defline) {
    sb_put_bytes(out, defline->title.data, defline->title.size);
}

void sb_put_subject_set(sb_buffer *out, const sb_search_description *search) {
    sb_put_format(out, "User specified sequence set (Input: %s)", search->database.subject);
}
