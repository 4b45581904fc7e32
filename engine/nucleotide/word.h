/* Defines the nucleotide word, which the options determine, and the k-mer sampling that finds word
 * hits. The sampling is tuned to the query and database sizes and does not affect results. */
#pragma once

#include "engine/align/parameters.h"
#include "kernels/seed/nucleotide_scan.h"

typedef struct {
    int32_t span; /* length in bases; all must be seedable in the query */
    /* Discontiguous templates, of which either may match: 2 bits per base, first base highest, with
     * the low bit set where the base must match. Both are 0 for a contiguous word. */
    uint64_t templates[2];
} sb_nucleotide_word;

sb_nucleotide_word sb_make_nucleotide_word(const sb_seeding_options *options);

/* One lookup table for each distinct template. */
constexpr int SB_MAX_KMER_TABLES = 2;
static inline size_t sb_count_kmer_tables(const sb_nucleotide_word *word) {
    return word->templates[0] == word->templates[1] ? 1 : 2;
}

/* A contiguous word contains a shorter k-mer at several offsets, so positions can be sampled. With
 * coprime query and subject strides, each diagonal is sampled once every `period` bases, the
 * product of the strides. */
typedef struct {
    sb_kmer_shape shape;
    int32_t span; /* k-mer length in bases, including a template's gaps */
    int32_t query_stride, period;
} sb_kmer_plan;

/* Whether each sampled k-mer of a subject is two whole bytes, which are fastest to look up. */
static inline bool sb_samples_byte_pairs(const sb_kmer_plan *plan) {
    return plan->span == 8 && plan->shape.stride % 4 == 0;
}

/* Returns the plan for table `table_index` with the lowest estimated cost for `query_base_count`
 * and `subject_base_count` bases. */
sb_kmer_plan sb_select_kmer_plan(const sb_nucleotide_word *word, size_t table_index,
                                 int64_t query_base_count, int64_t subject_base_count);
