/* Sorts hits for -sorthits and alignments for -sorthsps, and computes the sort keys. */
#pragma once

#include "engine/format/query_report.h"

typedef struct {
    const sb_hit *hit;
    const sb_alignment *best_alignment; /* the first with the maximum bit score */
    double total_bit_score;
    double identity, coverage; /* fractions in [0, 1]; computed only with -sorthits */
    double sort_key;
    size_t original_index;
} sb_sorted_hit;

/* Returns query_report->hits in -sorthits order. Free the array with sb_spillable_free(). */
sb_sorted_hit *sb_report_sort_hits(const sb_query_report *query_report);

typedef struct {
    const sb_alignment *alignment;
    double sort_key;
} sb_sorted_alignment;

/* Returns the current hit's alignments in -sorthsps order. Free the array with free(). */
sb_sorted_alignment *sb_report_sort_alignments(const sb_query_report *query_report);
