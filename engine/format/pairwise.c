/* Writes the human-readable reports: -outfmt 0, and 1 to 4, which differ in their alignments. */
#include "engine/base/spillable.h"
#include "engine/format/alignment_display.h"
#include "engine/format/descriptions.h"
#include "engine/format/html.h"
#include "engine/format/query_anchored.h"
#include "engine/format/summary.h"
#include "engine/format/titles.h"
#include "engine/serial/numbers.h"
#include "engine/stats/evalue.h"

/* In HTML, `citation` is markup. */
static void put_reference(sb_buffer *out, const sb_report *report, const char *topic, int pubmed_id,
                          const char *citation) {
    SB_AUTO_FREE sb_buffer text = {};
    if (sb_is_html(report)) {
        /* The link is wrapped as in BLAST+: browsers ignore a newline in a URL. */
        sb_put_format(out,
                      "<b><a\nhref=\"https://www.ncbi.nlm.nih.gov/entrez/"
                      "query.fcgi?db=PubMed&cmd=R\netrieve&list_uids=%d&dopt=Citation\">Reference%"
                      "s%s</a>:</b>\n",
                      pubmed_id, *topic ? " for\n" : "", topic);
    } else {
        sb_put_format(&text, "Reference%s%s: ", *topic ? " for " : "", topic);
    }
    sb_put_text(&text, citation);
    sb_put_wrapped_text(out, sb_buffer_get_string(&text));
    sb_put_text(out, "\n\n\n");
}

static void put_references(sb_buffer *out, const sb_report *report) {
    const sb_program *program = report->search->scoring.program;
    const sb_citation_style style = sb_is_html(report) ? SB_CITE_HTML : SB_CITE_PLAIN;
    if (program->has_domain_search)
        put_reference(out, report, "DELTA-BLAST", 22510480, sb_get_delta_citation());
    put_reference(out, report, "", sb_cites_megablast(report) ? 10890397 : 9254694,
                  sb_get_algorithm_citation(report, style));
    if (program->query != SB_SEQUENCE_PROTEIN || program->subject != SB_SEQUENCE_PROTEIN ||
        program->has_profile_subjects)
        return;
    if (program->is_iterative)
        put_reference(out, report, "compositional score matrix adjustment", 16218944,
                      sb_get_adjustment_citation(style));
    if (program->has_domain_search) return;
    put_reference(out, report,
                  program->is_iterative ? "composition-based statistics starting in round 2"
                                        : "composition-based statistics",
                  11452024, sb_get_composition_citation(style));
}

static void put_database_title(sb_buffer *out, const sb_report *report) {
    SB_AUTO_FREE sb_buffer text = {};
    if (report->search->database.db) {
        sb_put_text(&text, report->database.title);
    } else if (!*report->search->database.subject) { /* BLAST+'s archives lack the file name */
        sb_put_text(&text, "User specified sequence set.");
    } else {
        sb_put_subject_set(&text, report->search);
        sb_put_char(&text, '.');
    }
    sb_put_paragraph(out, report, &text);
}

static void put_mask_algorithm(sb_buffer *out, const sb_report *report, const char *indentation) {
    const sb_mask_algorithm *mask = report->database.mask;
    if (!mask || !*mask->name) return;
    const size_t start = out->count;
    sb_put_format(out, "\n%sMasked using: '%s'", indentation, mask->name);
    if (*mask->options) sb_put_format(out, ", options: '%s'", mask->options);
    sb_html_escape_text(out, start, report);
}

static void put_prologue(const sb_report *report, sb_buffer *out) {
    sb_html_put_header(out, report);
    sb_put_format(out, sb_is_html(report) ? "<b>%s</b>\n\n\n" : "%s\n\n\n", report->version);
    put_references(out, report);
    sb_put_text(out, "\nDatabase: ");
    put_database_title(out, report);
    put_mask_algorithm(out, report, "");
    sb_put_text(out, "\n           ");
    sb_put_grouped_integer(out, report->database.sequence_count);
    sb_put_text(out, " sequences; ");
    sb_put_grouped_integer(out, report->database.letter_count);
    sb_put_text(out, " total letters\n\n");
}

/* `gumbel` is nullptr if E-values do not use the finite-size correction. */
static void put_karlin(sb_buffer *out, const sb_karlin *karlin, const sb_gap_statistics *gumbel,
                       bool is_gapped) {
    sb_put_format(out, "%sLambda      K        H%s%s\n", is_gapped ? "Gapped\n" : "",
                  gumbel ? "        a         alpha" : "", gumbel && is_gapped ? "    sigma" : "");
    sb_put_format(out, "%#8.3g %#8.3g %#8.3g ", karlin->lambda, karlin->k, karlin->h);
    if (gumbel) sb_put_format(out, "%#8.3g %#8.3g ", gumbel->a, gumbel->alpha);
    if (gumbel && is_gapped) sb_put_format(out, "%#8.3g ", gumbel->sigma);
    sb_put_char(out, '\n');
}

static void put_statistics(sb_buffer *out, const sb_query_report *query_report) {
    const sb_scoring_model *model = query_report->report->model;
    const sb_context *context = sb_get_reported_context(query_report->query);
    const sb_gap_statistics *gumbel = model->finite_size.parameters;
    sb_put_char(out, '\n');
    if (context)
        put_karlin(out, &context->ungapped, gumbel ? &model->matrix_data->ungapped : nullptr,
                   false);
    sb_put_char(out, '\n');
    if (context && !query_report->search->scoring.ungapped) {
        const sb_karlin gapped = sb_get_reported_gapped_karlin(model, context);
        put_karlin(out, &gapped, gumbel, true);
    }
    sb_put_text(out, "\nEffective search space used: ");
    sb_put_integer(out, context ? context->search_space : 0);
    sb_put_char(out, '\n');
}

static sb_status put_hits(sb_buffer *out, sb_query_report *query_report, const sb_sorted_hit *hits,
                          sb_error *err) {
    size_t displayed_count =
        SB_MIN(query_report->hits->count, (size_t)query_report->search->formatting.num_alignments);
    SB_TRY(sb_put_descriptions(out, query_report, hits, err));
    sb_put_text(out, "\n\n");
    if (!query_report->hits->count) sb_put_text(out, "***** No hits found *****\n\n\n");
    if (query_report->search->formatting.format.kind != SB_FORMAT_PAIRWISE)
        return sb_put_query_anchored_alignments(out, query_report, hits, displayed_count, err);
    for (size_t i = 0; i < displayed_count; i++) {
        sb_spillable_touch(&hits[i], sizeof *hits);
        SB_TRY(sb_query_report_set_hit(query_report, hits[i].hit, err));
        sb_put_alignment_display(out, query_report, i + 1);
    }
    return SB_OK;
}

static sb_status put_query(sb_query_report *query_report, sb_buffer *out, sb_error *err) {
    if (sb_shows_iteration_number(query_report))
        sb_put_format(out, "Results from round %u\n", query_report->iteration.number);
    sb_put_text(out, "\n\n");
    sb_put_query_heading(out, query_report);
    sb_sorted_hit *hits = sb_report_sort_hits(query_report);
    sb_status status = put_hits(out, query_report, hits, err);
    sb_spillable_free(hits);
    put_statistics(out, query_report);
    sb_put_convergence(out, query_report);
    return status;
}

static void put_database(sb_buffer *out, const sb_report *report) {
    const sb_report_database *database = &report->database;
    sb_put_text(out, "  Database: ");
    put_database_title(out, report);
    put_mask_algorithm(out, report, "  ");
    const size_t start = out->count;
    sb_put_format(out, "\n    Posted date:  %s\n", *database->date ? database->date : "Unknown");
    sb_html_escape_text(out, start, report);
    sb_put_text(out, "  Number of letters in database: ");
    sb_put_grouped_integer(out, database->letter_count);
    sb_put_text(out, "\n  Number of sequences in database:  ");
    sb_put_grouped_integer(out, database->sequence_count);
    sb_put_text(out, "\n\n");
}

static void put_parameters(sb_buffer *out, const sb_report *report) {
    const sb_search_description *search = report->search;
    double gap_extend = search->scoring.gap_extend;
    if (report->is_nucleotide) {
        sb_put_format(out, "Matrix: blastn matrix %d %d\n", search->scoring.reward,
                      search->scoring.penalty);
        if (!search->scoring.gap_open && !search->scoring.gap_extend)
            gap_extend = search->scoring.reward / 2.0 - search->scoring.penalty;
    } else {
        sb_put_format(out, "Matrix: %s\n", search->scoring.matrix);
    }
    if (!search->scoring.ungapped)
        sb_put_format(out, "Gap Penalties: Existence: %d, Extension: %g\n",
                      search->scoring.gap_open, gap_extend);
    if (search->word_threshold > 0)
        sb_put_format(out, "Neighboring words threshold: %g\n", search->word_threshold);
    if (search->window_size)
        sb_put_format(out, "Window for multiple hits: %d\n", search->window_size);
}

static void put_epilogue(const sb_report *report, uint64_t query_count, sb_buffer *out) {
    (void)query_count;
    sb_put_text(out, "\n\n");
    put_database(out, report);
    sb_put_text(out, "\n\n");
    put_parameters(out, report);
    sb_html_put_footer(out, report);
}

const sb_formatter sb_pairwise_formatter = {put_prologue, put_query, put_epilogue};
