#include "engine/format/descriptions.h"

#include "engine/base/spillable.h"
#include "engine/format/html.h"
#include "engine/format/titles.h"
#include "engine/serial/escape.h"
#include "engine/serial/numbers.h"

constexpr int TITLE_WIDTH = 68;
constexpr int MARGIN = 2;

typedef enum {
    BIT_SCORE,
    TOTAL_SCORE,
    COVERAGE,
    EVALUE,
    LINKED_COUNT,
    IDENTITY,
    COLUMN_COUNT
} table_column;

typedef struct {
    size_t widths[COLUMN_COUNT]; /* 0 for an omitted column */
} table_layout;

void sb_put_display_id(sb_buffer *out, const sb_query_report *query_report,
                       const sb_defline *defline) {
    bool has_gi = false;
    if (query_report->search->formatting.show_gis) {
        size_t start = out->count;
        sb_put_id(out, defline, SB_ID_GI);
        has_gi = out->data[start] != '0';
        out->count = start;
    }
    sb_put_id(out, defline, has_gi ? SB_ID_SEQID : SB_ID_LABEL);
}

static void put_cell(sb_buffer *out, const sb_sorted_hit *hit, table_column column) {
    const sb_hsp *first_hsp = &hit->hit->alignments[0].hsp;
    sb_spillable_touch(hit, sizeof *hit);
    sb_spillable_touch(first_hsp, sizeof *first_hsp);
    switch (column) {
    case BIT_SCORE: sb_put_bit_score(out, hit->best_alignment->hsp.bit_score); break;
    case TOTAL_SCORE:
        sb_put_char(out, ' ');
        sb_put_bit_score(out, hit->total_bit_score);
        break;
    case COVERAGE: sb_put_format(out, "%d%%", (int)(100 * hit->coverage + 1e-9)); break;
    case EVALUE: sb_put_evalue(out, hit->best_alignment->hsp.evalue, 0); break;
    case LINKED_COUNT: sb_put_integer(out, SB_MAX(first_hsp->linked_count, 1)); break;
    default: sb_put_format(out, "%d%%", (int)(100 * hit->identity + 0.5));
    }
}

static table_layout compute_layout(const sb_query_report *query_report, const sb_sorted_hit *hits,
                                   size_t hit_count) {
    const sb_search_description *search = query_report->search;
    table_layout layout = {{[BIT_SCORE] = 6, [EVALUE] = 5}};
    if (search->scoring.sum_stats && search->scoring.ungapped) layout.widths[LINKED_COUNT] = 1;
    if (search->formatting.sort_hits >= 0) {
        layout.widths[TOTAL_SCORE] = layout.widths[IDENTITY] = 6;
        layout.widths[COVERAGE] = 5;
    }
    sb_buffer text = {};
    for (table_column column = 0; column < COLUMN_COUNT; column++)
        for (size_t i = 0; layout.widths[column] && i < hit_count; i++) {
            text.count = 0;
            put_cell(&text, &hits[i], column);
            layout.widths[column] = SB_MAX(layout.widths[column], text.count);
        }
    free(text.data);
    return layout;
}

static void put_heading(sb_buffer *out, const table_layout *layout) {
    int bit_score_width = (int)layout->widths[BIT_SCORE] + MARGIN,
        evalue_width = (int)layout->widths[EVALUE];
    bool has_sort_columns = layout->widths[TOTAL_SCORE] > 0,
         has_linked_column = layout->widths[LINKED_COUNT] > 0;
    sb_put_format(out, "%*s%-*s", TITLE_WIDTH + MARGIN, "", bit_score_width, "Score");
    if (has_sort_columns)
        sb_put_format(out, "Total  Query    E%*sMax\n", evalue_width, "");
    else
        sb_put_text(out, "  E\n");
    sb_put_format(out, "%-*s%-*s", TITLE_WIDTH + 1,
                  "Sequences producing significant alignments:", bit_score_width, "(Bits)");
    sb_put_format(out, "%s%-*s%s%s\n", has_sort_columns ? " Score  cover   " : "",
                  has_sort_columns || has_linked_column ? evalue_width + MARGIN : 0, "Value",
                  has_linked_column ? "N" : "", has_sort_columns ? "Ident" : "");
}

static void put_description(sb_buffer *out, const sb_query_report *query_report, size_t rank) {
    const sb_defline *defline = &query_report->deflines.data[0];
    SB_AUTO_FREE sb_buffer text = {};
    if (defline->parsed) {
        sb_put_display_id(&text, query_report, defline);
        sb_put_char(&text, ' ');
    }
    const size_t title_start = text.count;
    sb_put_normalized_title(&text, defline,
                            query_report->search->scoring.program->subject == SB_SEQUENCE_PROTEIN);
    sb_escape_line(&text, 0);
    sb_decode_xml_entities(&text, title_start);
    sb_truncate_with_ellipsis(&text, 0, TITLE_WIDTH);
    sb_put_padding(&text, 0, TITLE_WIDTH);
    sb_bytes title = sb_bytes_from_buffer(&text);
    sb_html_put_record_link(out, query_report, defline,
                            sb_bytes_take_prefix(&title, SB_MIN(title_start, title.size)),
                            SB_LINK_IN_DESCRIPTIONS, rank);
    const size_t start = out->count;
    sb_put_bytes(out, title.data, title.size);
    sb_html_escape_text(out, start, query_report->report);
}

static void put_line(sb_buffer *out, const sb_query_report *query_report, const sb_sorted_hit *hit,
                     size_t rank, const table_layout *layout) {
    put_description(out, query_report, rank);
    for (table_column column = 0; column < COLUMN_COUNT; column++) {
        if (!layout->widths[column]) continue;
        sb_put_padding(out, out->count, MARGIN);
        if (column == BIT_SCORE) sb_html_open_anchor(out, query_report, "href=#");
        const size_t start = out->count;
        put_cell(out, hit, column);
        const size_t padding =
            layout->widths[column] + (column == IDENTITY ? 4 : 0) - (out->count - start);
        if (column == BIT_SCORE) sb_html_put_markup(out, query_report->report, "</a>");
        sb_put_padding(out, out->count, padding);
    }
    sb_put_char(out, '\n');
}

static sb_status put_table(sb_buffer *out, sb_query_report *query_report, const sb_sorted_hit *hits,
                           size_t hit_count, bool has_heading, const char *caption, sb_error *err) {
    hit_count = SB_MIN(hit_count, (size_t)query_report->search->formatting.num_descriptions);
    table_layout layout = compute_layout(query_report, hits, hit_count);
    if (has_heading) put_heading(out, &layout);
    sb_put_format(out, "%s\n", caption);
    for (size_t i = 0; i < hit_count; i++) {
        SB_TRY(sb_query_report_set_hit(query_report, hits[i].hit, err));
        put_line(out, query_report, &hits[i], i + 1, &layout);
    }
    return SB_OK;
}

/* Writes two tables for a PSI-BLAST iteration: the subjects that its PSSM was built from, then the
 * new subjects. */
static sb_status put_iteration_tables(sb_buffer *out, sb_query_report *query_report,
                                      const sb_sorted_hit *hits, sb_error *err) {
    static const char *const captions[] = {
        "Sequences used in model and found again:\n",
        "\nSequences not found previously or not previously below threshold:\n"};
    SB_ARRAY(sb_sorted_hit) selected_hits = {};
    sb_status status = SB_OK;
    for (size_t table = 0; table < countof(captions) && status == SB_OK; table++) {
        selected_hits.count = 0;
        for (size_t i = 0; i < query_report->hits->count; i++) {
            sb_spillable_touch(&hits[i], sizeof *hits);
            sb_spillable_touch(hits[i].hit, sizeof(sb_hit));
            if (sb_iteration_has_included_oid(&query_report->iteration, hits[i].hit->key.oid) ==
                !table)
                SB_SPILLABLE_PUSH(selected_hits, hits[i]);
        }
        status = put_table(out, query_report, selected_hits.data, selected_hits.count, !table,
                           captions[table], err);
    }
    sb_spillable_free(selected_hits.data);
    return status;
}

sb_status sb_put_descriptions(sb_buffer *out, sb_query_report *query_report,
                              const sb_sorted_hit *hits, sb_error *err) {
    if (!query_report->hits->count || !query_report->search->formatting.num_descriptions)
        return SB_OK;
    return query_report->iteration.included_count
               ? put_iteration_tables(out, query_report, hits, err)
               : put_table(out, query_report, hits, query_report->hits->count, true, "", err);
}
