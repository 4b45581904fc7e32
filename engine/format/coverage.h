/* Computes the coverage of a query by one subject's alignments. */
#pragma once

#include "engine/format/alignment_coordinates.h"

/* Returns the number of query letters covered by at least one alignment of `hit` (qcovs). */
uint64_t sb_count_covered_letters(const sb_search_description *search, const sb_query *query,
                                  const sb_hit *hit);

/* Like sb_count_covered_letters, but each subject position counts only in the first alignment that
 * contains it (qcovus, blastn only). */
uint64_t sb_count_uniquely_covered_letters(const sb_search_description *search,
                                           const sb_query *query, const sb_hit *hit);

/* Returns the query length by which qcovhsp divides an HSP's residues. */
uint32_t sb_get_hsp_coverage_length(const sb_search_description *search, const sb_query *query);
