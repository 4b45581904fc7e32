/* Writes the tabular formats (-outfmt 6, 7, 10 and 20), with one row per alignment. */
#include "engine/format/alignment_rows.h"
#include "engine/format/columns.h"
#include "engine/format/summary.h"
#include "engine/serial/escape.h"

#include <inttypes.h>

/* A spreadsheet opens formats 6 and 7 as CSV too, if their delimiter has a comma or a semicolon. */
static bool is_csv(const sb_format *format) {
    return sb_format_is_csv(format) || strpbrk(format->delimiter, ",;");
}

/* A comment line is not quoted, so each comma or semicolon after `start` can begin a cell. */
static void escape_comment_formulas(sb_buffer *out, size_t start) {
    for (size_t i = start; i < out->count; i++)
        if (out->data[i] == ',' || out->data[i] == ';')
            sb_escape_formula(out, i + 1 + strspn(sb_buffer_get_string(out) + i + 1, " \""));
}

static void put_comments(const sb_query_report *query_report, sb_buffer *out) {
    const sb_search_description *search = query_report->search;
    sb_put_format(out, "# %s\n", query_report->report->version);
    if (sb_shows_iteration_number(query_report))
        sb_put_format(out, "# Iteration: %u\n", query_report->iteration.number);
    sb_put_text(out, "# Query: ");
    const size_t label_start = out->count;
    sb_put_query_label(out, query_report);
    sb_put_text(out, "\n# Database: ");
    size_t start = out->count;
    if (search->database.db)
        sb_put_text(out, search->database.db);
    else
        sb_put_subject_set(out, search);
    sb_escape_line(out, start);
    if (is_csv(&search->formatting.format)) escape_comment_formulas(out, label_start);

    size_t row_count = 0;
    for (size_t i = 0; i < query_report->hits->count; i++)
        row_count += sb_hit_list_get_hit(query_report->hits, i)->alignment_count;
    for (size_t i = 0; row_count && i < search->formatting.format.column_count; i++) {
        sb_put_text(out, i ? ", " : "\n# Fields: ");
        sb_put_text(out, sb_columns[search->formatting.format.columns[i]].label);
    }
    sb_put_format(out, "\n# %zu hits found\n", row_count);
}

static void put_row(sb_query_report *query_report, sb_buffer *out) {
    const sb_format *format = &query_report->search->formatting.format;
    size_t delimiter_length = strlen(format->delimiter);
    const bool escapes_text = is_csv(format);
    if (query_report->search->hits.options.needs_subject_sequences)
        sb_render_alignment(query_report, SB_MASK_STYLE_NONE);
    for (size_t i = 0; i < format->column_count; i++) {
        const sb_column *column = &sb_columns[format->columns[i]];
        if (i) sb_put_bytes(out, format->delimiter, delimiter_length);
        size_t start = out->count;
        column->put_value(out, query_report, column->variant);
        if (column->kind == SB_COLUMN_TEXT || column->kind == SB_COLUMN_TAXON)
            sb_escape_line(out, start);
        if (!escapes_text || column->kind == SB_COLUMN_NUMBER) continue;
        sb_escape_formula(out, start);
        sb_escape_csv(out, start, format->delimiter);
    }
    sb_put_char(out, '\n');
}

static sb_status put_query(sb_query_report *query_report, sb_buffer *out, sb_error *err) {
    if (query_report->search->formatting.format.kind == SB_FORMAT_COMMENTED_TABULAR)
        put_comments(query_report, out);
    for (size_t i = 0; i < query_report->hits->count; i++) {
        SB_TRY(
            sb_query_report_set_hit(query_report, sb_hit_list_get_hit(query_report->hits, i), err));
        for (uint32_t j = 0; j < query_report->hit->alignment_count; j++) {
            sb_query_report_set_alignment(query_report, &query_report->hit->alignments[j]);
            put_row(query_report, out);
        }
    }
    sb_put_convergence(out, query_report);
    return SB_OK;
}

static void put_prologue(const sb_report *report, sb_buffer *out) {
    const sb_format *format = &report->search->formatting.format;
    if (format->kind != SB_FORMAT_CSV_WITH_HEADER) return;
    for (size_t i = 0; i < format->column_count; i++) {
        if (i) sb_put_text(out, format->delimiter);
        const size_t start = out->count;
        sb_put_text(out, sb_columns[format->columns[i]].name);
        sb_escape_csv(out, start, format->delimiter);
    }
    sb_put_char(out, '\n');
}

static void put_epilogue(const sb_report *report, uint64_t query_count, sb_buffer *out) {
    if (report->search->formatting.format.kind == SB_FORMAT_COMMENTED_TABULAR)
        sb_put_format(out, "# BLAST processed %" PRIu64 " queries\n", query_count);
}

const sb_formatter sb_tabular_formatter = {put_prologue, put_query, put_epilogue};
