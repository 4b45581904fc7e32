/* The k-mer lookup table for a range of a batch's packed query strands. */
#pragma once

#include "engine/nucleotide/strands.h"
#include "engine/nucleotide/word.h"

constexpr int SB_KMER_INDEX_ENTRY_SIZE = 10; /* maximum bytes per indexed position */

typedef struct {
    sb_kmer_table table; /* its positions are relative to `start` */
    int64_t start, end;  /* every word that starts in this range of the strands is found */
    int32_t period;      /* as in sb_kmer_plan */
    void *pages;
    size_t byte_count;
} sb_kmer_index;

/* Indexes [start, end) of `strands`. `start` is a chunk boundary, and end - start < 2^31. */
void sb_kmer_index_init(sb_kmer_index *index, const sb_strands *strands, const sb_kmer_plan *plan,
                        int64_t start, int64_t end, int thread_count);
void sb_kmer_index_release(sb_kmer_index *index); /* accepts a zero-initialized index */
