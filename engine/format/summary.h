/* Citations, search parameters and statistics that the pairwise, XML and JSON formats share. */
#pragma once

#include "engine/format/query_report.h"

/* significant digits in XML and JSON */
constexpr int SB_SCORE_DIGITS = 6;
constexpr int SB_PARAMETER_DIGITS = 15;

static inline double sb_get_reported_evalue(double evalue) {
    return evalue < SB_MIN_EVALUE ? 0 : evalue;
}

/* These return a reference on one line: for the search algorithm, for composition-based statistics,
 * and for compositional matrix adjustment. */
typedef enum { SB_CITE_PLAIN, SB_CITE_HTML } sb_citation_style;
const char *sb_get_algorithm_citation(const sb_report *report, sb_citation_style style);
const char *sb_get_composition_citation(sb_citation_style style);
const char *sb_get_adjustment_citation(sb_citation_style style);

const char *sb_get_delta_citation(void);
const char *sb_get_markup_citation(const sb_report *report); /* the one that XML and JSON have */
bool sb_cites_megablast(const sb_report *report);

/* Appends the user-supplied `text`, wrapped and escaped. Modifies `text`. */
void sb_put_paragraph(sb_buffer *out, const sb_report *report, sb_buffer *text);

void sb_put_query_heading(sb_buffer *out,
                          const sb_query_report *query_report); /* Query= and Length= */

/* Advances `range`, initially zeros, to the next masked range of `context`. Returns false if there
 * is none. */
bool sb_find_next_mask(const sb_context *context, sb_range32 *range);

/* Returns a masked range as BLAST+ lists it: 0-based, inclusive and ascending. A translated mask
 * lacks the last two bases of its last codon or, in a reverse frame, that whole codon. */
sb_seq_interval sb_compute_mask_interval(const sb_query_report *query_report, size_t context_index,
                                         sb_range32 range);

void sb_put_convergence(sb_buffer *out,
                        const sb_query_report *query_report); /* no-op unless converged */

/* Appends the masking options in the notation of BLAST+'s XML, such as "L;m;", or "F" for none. */
void sb_put_filters(sb_buffer *out, const sb_search_description *search);

/* Returns the first searchable context, whose statistics are reported for `query`, or nullptr. */
const sb_context *sb_get_reported_context(const sb_query *query);

/* The per-query statistics of the XML and JSON formats. */
typedef struct {
    int64_t sequence_count, letter_count; /* 0 with -subject */
    int64_t length_adjustment, search_space;
    sb_karlin karlin; /* -1 if the query has no searchable context */
} sb_reported_statistics;

sb_reported_statistics sb_get_reported_statistics(const sb_query_report *query_report);

/* Appends "No hits found", preceded by the reason if the query could not be searched. */
void sb_put_no_hits_message(sb_buffer *out, const sb_query_report *query_report);

/* Returns `interval` as XML and JSON report it: except in blastn, the lower coordinate comes first
 * regardless of the frame. */
sb_seq_interval sb_get_markup_interval(const sb_query_report *query_report,
                                       sb_seq_interval interval);

/* As in BLAST+, deltablast -num_iterations 1 prints no iteration number. */
bool sb_shows_iteration_number(const sb_query_report *query_report);
