#include "engine/format/html.h"

#include "engine/format/titles.h"
#include "engine/serial/escape.h"

#include <ctype.h>

void sb_html_put_markup(sb_buffer *out, const sb_report *report, const char *markup) {
    if (sb_is_html(report)) sb_put_text(out, markup);
}

void sb_html_escape_text(sb_buffer *out, size_t start, const sb_report *report) {
    if (sb_is_html(report)) sb_escape_html(out, start);
}

void sb_html_put_header(sb_buffer *out, const sb_report *report) {
    sb_html_put_markup(out, report,
                       "<HTML>\n<HEAD><TITLE>BLAST Search Results</TITLE></HEAD>\n"
                       "<BODY BGCOLOR=\"#FFFFFF\" LINK=\"#0000FF\" VLINK=\"#660099\" "
                       "ALINK=\"#660099\">\n<PRE>\n\n");
}

void sb_html_put_footer(sb_buffer *out, const sb_report *report) {
    sb_html_put_markup(out, report, "</PRE>\n</BODY>\n</HTML>\n");
}

void sb_html_open_anchor(sb_buffer *out, const sb_query_report *query_report, const char *prefix) {
    if (!sb_is_html(query_report->report)) return;
    sb_put_format(out, "<a %s", prefix);
    const size_t start = out->count;
    sb_id_storage storage;
    const sb_seqid id =
        sb_get_subject_reference_id(query_report->search, query_report->deflines.data, &storage);
    sb_seqid_put_accession(out, &id, true);
    sb_escape_url(out, start);
    sb_put_char(out, '>');
}

static bool has_public_accession(const sb_defline *defline) {
    int64_t gi;
    const sb_seqid_layout layout = sb_seqid_get_layout(sb_defline_get_best_id(defline, &gi).kind);
    return defline->parsed && layout != SB_ID_LAYOUT_LOCAL && layout != SB_ID_LAYOUT_GENERAL;
}

static void put_accession(sb_buffer *out, const sb_defline *defline) {
    const size_t start = out->count;
    sb_put_id(out, defline, SB_ID_ACCVER);
    sb_escape_url(out, start);
}

void sb_html_put_record_link(sb_buffer *out, const sb_query_report *query_report,
                             const sb_defline *defline, sb_bytes label, sb_link_context context,
                             size_t rank) {
    const bool has_link = sb_is_html(query_report->report) && has_public_accession(defline);
    if (has_link) {
        const bool is_protein =
                       query_report->search->scoring.program->subject == SB_SEQUENCE_PROTEIN,
                   is_top = context == SB_LINK_IN_DESCRIPTIONS;
        sb_put_text(out, "<a title=\"Show report for ");
        put_accession(out, defline);
        sb_put_format(out, "\" href=\"https://www.ncbi.nlm.nih.gov/%s/",
                      is_protein ? "protein" : "nucleotide");
        put_accession(out, defline);
        sb_put_format(out, "?report=genbank&log$=%s%s&blast_rank=%zu&RID=%s\" >",
                      is_protein ? "prot" : "nucl", is_top ? "top" : "align", rank,
                      is_top ? "" : "0");
    }
    const size_t start = out->count;
    sb_put_bytes(out, label.data, label.size);
    sb_html_escape_text(out, start, query_report->report);
    if (has_link) sb_put_text(out, "</a>");
}

void sb_html_put_letters(sb_buffer *out, const sb_report *report, const char *letters,
                         size_t letter_count) {
    size_t start = 0;
    for (size_t end = 0; sb_is_html(report) && end < letter_count; end++) {
        if (!islower(letters[end])) continue;
        sb_put_bytes(out, letters + start, end - start);
        start = end;
        /* A run includes the gaps and stops between its letters. */
        for (size_t i = end; i < letter_count && (islower(letters[i]) || !isalpha(letters[i])); i++)
            if (islower(letters[i])) end = i + 1;
        sb_put_format(out, "<font color=\"#000000\">%.*s</font>", (int)(end - start),
                      letters + start);
        start = end;
    }
    sb_put_bytes(out, letters + start, letter_count - start);
}
