/* Writes -outfmt 18: each query's subjects, grouped by organism. */
#include "engine/base/map.h"
#include "engine/base/spillable.h"
#include "engine/format/html.h"
#include "engine/format/summary.h"
#include "engine/format/titles.h"
#include "engine/serial/escape.h"
#include "engine/serial/numbers.h"

constexpr size_t LINE_WIDTH = 100;

typedef enum { ACCESSION, DESCRIPTION, SCORE, EVALUE, COLUMN_COUNT } table_column;

static const char *const headings[COLUMN_COUNT] = {"Accession", "Description", "Score", "E-value"};

typedef struct {
    uint32_t organism_rank, hit_index, defline_index;
} table_row;

typedef struct {
    SB_ARRAY(table_row) rows; /* spillable */
    size_t widths[COLUMN_COUNT];
    sb_buffer cell;
} organism_table;

/* Appends table->cell in a column of `width` bytes and a space, and clears it. */
static void flush_cell(sb_buffer *out, const sb_report *report, organism_table *table, size_t width,
                       bool is_centered) {
    sb_buffer *cell = &table->cell;
    sb_escape_line(cell, 0);
    sb_truncate_with_ellipsis(cell, 0, width);
    const size_t space_count = cell->count < width ? width + 1 - cell->count : 1;
    const size_t margin = is_centered ? (space_count + (space_count == 1)) / 2 : space_count;
    if (is_centered) sb_put_padding(out, out->count, margin);
    const size_t start = out->count;
    sb_put_bytes(out, cell->data, cell->count);
    sb_html_escape_text(out, start, report);
    sb_put_padding(out, out->count, margin);
    cell->count = 0;
}

static void flush_caption(sb_buffer *out, const sb_report *report, organism_table *table) {
    sb_put_char(out, '\n');
    flush_cell(out, report, table, LINE_WIDTH, true);
    sb_put_char(out, '\n');
}

static void put_cell(sb_buffer *out, const sb_query_report *query_report, const sb_defline *defline,
                     table_column column) {
    const sb_hsp *hsp = &query_report->hit->alignments[0].hsp;
    switch (column) {
    case ACCESSION: sb_put_short_subject_id(out, query_report->search, defline, SB_ID_ACC); break;
    case DESCRIPTION:
        if (defline->title.size)
            sb_put_title(out, defline);
        else
            sb_put_normalized_title(out, defline,
                                    query_report->search->scoring.program->subject ==
                                        SB_SEQUENCE_PROTEIN);
        break;
    case SCORE: sb_put_bit_score(out, hsp->bit_score); break;
    default: sb_put_evalue(out, hsp->evalue, 0);
    }
}

static sb_bytes get_taxon_name(const sb_query_report *query_report, const sb_defline *defline,
                               sb_taxon_name name) {
    return sb_taxonomy_get_name(&query_report->report->taxonomy, defline->taxid, name);
}

static int compare_rows(const void *left, const void *right) {
    const table_row *a = left, *b = right;
    if (a->organism_rank != b->organism_rank) return SB_COMPARE(a->organism_rank, b->organism_rank);
    return a->hit_index != b->hit_index ? SB_COMPARE(a->hit_index, b->hit_index)
                                        : SB_COMPARE(a->defline_index, b->defline_index);
}

/* Organisms are in the order of their best hits. As in BLAST+, a sequence whose taxon has no name
 * is omitted. */
static sb_status collect_rows(sb_query_report *query_report, organism_table *table, sb_error *err) {
    SB_AUTO_FREE sb_map ranks = {};
    for (uint32_t i = 0; i < query_report->hits->count; i++) {
        SB_TRY(
            sb_query_report_set_hit(query_report, sb_hit_list_get_hit(query_report->hits, i), err));
        for (uint32_t k = 0; k < query_report->deflines.count; k++) {
            const sb_defline *defline = &query_report->deflines.data[k];
            for (table_column column = 0; column < COLUMN_COUNT; column++) {
                put_cell(&table->cell, query_report, defline, column);
                table->widths[column] = SB_MAX(table->widths[column],
                                               SB_MAX(table->cell.count, strlen(headings[column])));
                table->cell.count = 0;
            }
            if (!get_taxon_name(query_report, defline, SB_TAXON_SCIENTIFIC_NAME).size) continue;
            if (!sb_map_get(&ranks, defline->taxid))
                sb_map_put(&ranks, defline->taxid, (uint32_t)ranks.entry_count + 1);
            SB_SPILLABLE_PUSH(table->rows, ((table_row){sb_map_get(&ranks, defline->taxid), i, k}));
        }
    }
    sb_spillable_sort(table->rows.data, table->rows.count, sizeof(table_row), compare_rows);
    const size_t used_width =
        table->widths[ACCESSION] + table->widths[SCORE] + table->widths[EVALUE] + COLUMN_COUNT;
    if (query_report->hits->count)
        table->widths[DESCRIPTION] =
            SB_MAX(LINE_WIDTH - SB_MIN(used_width, LINE_WIDTH), strlen(headings[DESCRIPTION]));
    return SB_OK;
}

static void put_organism(sb_buffer *out, const sb_query_report *query_report,
                         const sb_defline *defline) {
    const sb_bytes scientific = get_taxon_name(query_report, defline, SB_TAXON_SCIENTIFIC_NAME),
                   common = get_taxon_name(query_report, defline, SB_TAXON_COMMON_NAME),
                   group = get_taxon_name(query_report, defline, SB_TAXON_BLAST_NAME);
    sb_put_format(out, "%.*s ", (int)scientific.size, scientific.data);
    if (!sb_bytes_equal(common, scientific))
        sb_put_format(out, "(%.*s)", (int)common.size, common.data);
    sb_put_format(out, " [%.*s]", (int)group.size, group.data);
}

static sb_status put_table(sb_buffer *out, sb_query_report *query_report, organism_table *table,
                           sb_error *err) {
    const sb_report *report = query_report->report;
    for (table_column column = 0; column < COLUMN_COUNT; column++) {
        sb_put_text(&table->cell, headings[column]);
        if (!query_report->hits->count) sb_put_text(&table->cell, "..."); /* as BLAST+ does */
        flush_cell(out, report, table,
                   table->widths[column] ? table->widths[column] : table->cell.count,
                   column == DESCRIPTION);
    }
    sb_put_char(out, '\n');
    for (size_t i = 0; i < table->rows.count; i++) {
        const table_row *row = &table->rows.data[i];
        sb_spillable_touch(row, sizeof *row);
        SB_TRY(sb_query_report_set_hit(
            query_report, sb_hit_list_get_hit(query_report->hits, row->hit_index), err));
        const sb_defline *defline = &query_report->deflines.data[row->defline_index];
        if (i == 0 || row->organism_rank != row[-1].organism_rank) {
            put_organism(&table->cell, query_report, defline);
            flush_caption(out, report, table);
        }
        sb_put_char(out, ' ');
        for (table_column column = 0; column < COLUMN_COUNT; column++) {
            put_cell(&table->cell, query_report, defline, column);
            flush_cell(out, report, table, table->widths[column], false);
        }
        sb_put_char(out, '\n');
    }
    return SB_OK;
}

static sb_status put_query(sb_query_report *query_report, sb_buffer *out, sb_error *err) {
    organism_table table = {};
    sb_put_text(&table.cell, "Tax BLAST report");
    flush_caption(out, query_report->report, &table);
    sb_put_char(out, '\n');
    sb_put_query_heading(out, query_report);
    sb_put_text(&table.cell, "Organism Report");
    flush_caption(out, query_report->report, &table);
    sb_status status = collect_rows(query_report, &table, err);
    if (status == SB_OK) status = put_table(out, query_report, &table, err);
    sb_put_convergence(out, query_report);
    sb_spillable_free(table.rows.data);
    free(table.cell.data);
    return status;
}

static void put_prologue(const sb_report *report, sb_buffer *out) {
    sb_html_put_header(out, report);
}

static void put_epilogue(const sb_report *report, uint64_t query_count, sb_buffer *out) {
    (void)query_count;
    sb_html_put_footer(out, report);
}

const sb_formatter sb_organism_formatter = {put_prologue, put_query, put_epilogue};
