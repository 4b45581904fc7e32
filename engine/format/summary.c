#include "engine/format/summary.h"

#include "engine/format/html.h"
#include "engine/format/titles.h"
#include "engine/serial/escape.h"
#include "engine/stats/evalue.h"

#define GAPPED_BLAST_CITATION(schaeffer)                                                           \
    "Stephen F. Altschul, Thomas L. Madden, Alejandro A. " schaeffer ", Jinghui Zhang, Zheng "     \
    "Zhang, Webb Miller, and David J. Lipman (1997), \"Gapped BLAST and PSI-BLAST: a new "         \
    "generation of protein database search programs\", Nucleic Acids Res. 25:3389-3402."

#define COMPOSITION_CITATION(schaeffer)                                                            \
    "Alejandro A. " schaeffer ", L. Aravind, Thomas L. Madden, Sergei Shavirin, John L. Spouge, "  \
    "Yuri I. Wolf, Eugene V. Koonin, and Stephen F. Altschul (2001), \"Improving the accuracy of " \
    "PSI-BLAST protein database searches with composition-based statistics and other "             \
    "refinements\", Nucleic Acids Res. 29:2994-3005."

#define ADJUSTMENT_CITATION(schaeffer)                                                             \
    "Stephen F. Altschul, John C. Wootton, E. Michael Gertz, Richa Agarwala, Aleksandr Morgulis, " \
    "Alejandro A. " schaeffer ", and Yi-Kuo Yu (2005) \"Protein database searches using "          \
    "compositionally adjusted substitution matrices\", FEBS J. 272:5101-5109."

const char *sb_get_composition_citation(sb_citation_style style) {
    return style == SB_CITE_HTML ? COMPOSITION_CITATION("Sch&auml;ffer")
                                 : COMPOSITION_CITATION("Schaffer");
}

const char *sb_get_adjustment_citation(sb_citation_style style) {
    return style == SB_CITE_HTML ? ADJUSTMENT_CITATION("Sch&auml;ffer")
                                 : ADJUSTMENT_CITATION("Schaffer");
}

bool sb_cites_megablast(const sb_report *report) {
    return report->search->task && !strcmp(report->search->task, "megablast");
}

const char *sb_get_algorithm_citation(const sb_report *report, sb_citation_style style) {
    if (sb_cites_megablast(report))
        return "Zheng Zhang, Scott Schwartz, Lukas Wagner, and Webb Miller (2000), \"A greedy "
               "algorithm for aligning DNA sequences\", J Comput Biol 2000; 7(1-2):203-14.";
    return style == SB_CITE_HTML ? GAPPED_BLAST_CITATION("Sch&auml;ffer")
                                 : GAPPED_BLAST_CITATION("Schaffer");
}

const char *sb_get_delta_citation(void) {
    return "Grzegorz M. Boratyn, Alejandro A. Schaffer, Richa Agarwala, Stephen F. Altschul, "
           "David J. Lipman and Thomas L. Madden (2012) \"Domain enhanced lookup time accelerated "
           "BLAST\", Biology Direct 7:12.";
}

bool sb_shows_iteration_number(const sb_query_report *query_report) {
    const sb_iteration_info *iteration = &query_report->iteration;
    return query_report->search->scoring.program->has_domain_search
               ? iteration->number > 1 || !iteration->is_last ||
                     query_report->search->max_iterations != 1
               : iteration->number > 0;
}

const char *sb_get_markup_citation(const sb_report *report) {
    if (report->search->scoring.program->has_domain_search) return sb_get_delta_citation();
    return report->search->scoring.program->is_iterative
               ? sb_get_composition_citation(SB_CITE_HTML)
               : sb_get_algorithm_citation(report, SB_CITE_HTML);
}

void sb_put_paragraph(sb_buffer *out, const sb_report *report, sb_buffer *text) {
    const size_t start = out->count;
    sb_escape_line(text, 0);
    sb_put_wrapped_text(out, sb_buffer_get_string(text));
    sb_html_escape_text(out, start, report);
}

void sb_put_query_heading(sb_buffer *out, const sb_query_report *query_report) {
    SB_AUTO_FREE sb_buffer label = {};
    sb_put_query_label(&label, query_report);
    sb_put_text(out, sb_is_html(query_report->report) ? "<b>Query=</b> " : "Query= ");
    sb_put_paragraph(out, query_report->report, &label);
    sb_put_format(out, "%s\nLength=%u\n", label.count ? "\n" : "",
                  query_report->query->full_length);
}

bool sb_find_next_mask(const sb_context *context, sb_range32 *range) {
    range->start = range->end;
    while (range->start < (int32_t)context->length && !context->masked[range->start])
        range->start++;
    for (range->end = range->start; context->masked[range->end];) range->end++;
    return range->end > range->start;
}

sb_seq_interval sb_compute_mask_interval(const sb_query_report *query_report, size_t context_index,
                                         sb_range32 range) {
    const sb_seq_interval interval = sb_compute_query_coordinates(
        query_report->search, query_report->query, context_index, range.start, range.end);
    int64_t from = sb_seq_interval_get_min(interval) - 1,
            to = sb_seq_interval_get_max(interval) - 1;
    if (query_report->search->scoring.program->query == SB_SEQUENCE_TRANSLATED) {
        if (interval.frame < 0)
            from = SB_MIN(from + 3, to);
        else
            to -= 2;
    }
    return (sb_seq_interval){from, to, interval.frame};
}

void sb_put_convergence(sb_buffer *out, const sb_query_report *query_report) {
    if (query_report->iteration.has_converged) sb_put_text(out, "\nSearch has CONVERGED!\n");
}

void sb_put_filters(sb_buffer *out, const sb_search_description *search) {
    const sb_seg_options *seg = &search->input.seg, default_seg = SB_DEFAULT_SEG;
    const sb_dust_options *dust = &search->input.dust, default_dust = SB_DEFAULT_DUST;
    size_t start = out->count;
    if (seg->enabled &&
        (seg->window != default_seg.window || seg->low_cutoff != default_seg.low_cutoff ||
         seg->high_cutoff != default_seg.high_cutoff))
        sb_put_format(out, "S %d %.1f %.1f;", seg->window, seg->low_cutoff, seg->high_cutoff);
    else if (dust->enabled &&
             (dust->level != default_dust.level || dust->window != default_dust.window ||
              dust->linker != default_dust.linker))
        sb_put_format(out, "D %d %d %d;", dust->level, dust->window, dust->linker);
    else if (seg->enabled || dust->enabled)
        sb_put_text(out, "L;");
    if (search->input.window_masker_db)
        sb_put_format(out, "W -d %s;", search->input.window_masker_db);
    if (search->input.window_masker_taxid)
        sb_put_format(out, "W -t %d;", search->input.window_masker_taxid);
    if (search->input.soft_masking) sb_put_text(out, "m;");
    if (out->count == start) sb_put_char(out, 'F');
}

const sb_context *sb_get_reported_context(const sb_query *query) {
    for (uint32_t i = 0; i < query->context_count; i++)
        if (query->contexts[i].searchable) return &query->contexts[i];
    return nullptr;
}

sb_reported_statistics sb_get_reported_statistics(const sb_query_report *query_report) {
    const sb_report *report = query_report->report;
    const sb_context *context = sb_get_reported_context(query_report->query);
    sb_reported_statistics statistics = {.karlin = {-1, -1, 0, -1}};
    if (query_report->search->database.db) {
        statistics.sequence_count = (int64_t)report->database.sequence_count;
        statistics.letter_count = (int64_t)report->database.letter_count;
    }
    if (!context) return statistics;
    statistics.length_adjustment = context->length_adjustment;
    statistics.search_space = context->search_space;
    statistics.karlin = query_report->search->scoring.ungapped
                            ? context->ungapped
                            : sb_get_reported_gapped_karlin(report->model, context);
    return statistics;
}

void sb_put_no_hits_message(sb_buffer *out, const sb_query_report *query_report) {
    if (!query_report->query->full_length)
        sb_put_text(out, "Sequence contains no data. ");
    else if (!sb_get_reported_context(query_report->query))
        sb_put_text(out, "Sequence has no letters that can be scored. ");
    sb_put_text(out, "No hits found");
}

sb_seq_interval sb_get_markup_interval(const sb_query_report *query_report,
                                       sb_seq_interval interval) {
    if (query_report->report->is_nucleotide) return interval;
    return (sb_seq_interval){sb_seq_interval_get_min(interval), sb_seq_interval_get_max(interval),
                             interval.frame};
}
