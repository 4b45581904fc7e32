/* Supplies the seed join with the subject positions of each query word. The three kinds of source
 * produce the same seed hits, possibly with duplicates, and differ only in speed and memory. */
#pragma once

#include "engine/base/parallel.h"
#include "engine/protein/seed/lookup_table.h"
#include "engine/protein/seed/ungapped_prefilter.h"

typedef enum : uint8_t {
    SB_SEED_SOURCE_INDEX, /* sorts each subject block by word, which only a long batch amortizes */
    SB_SEED_SOURCE_LOOKUP_TABLE, /* scans the subjects against a table of the query words */
    SB_SEED_SOURCE_PREFILTER,    /* scans every diagonal; fastest for a few vectors of positions */
} sb_seed_source_kind;

typedef struct {
    sb_seed_source_kind kind;
    size_t max_block_length; /* letters in a subject block, or SIZE_MAX */
    size_t max_bin_bytes;    /* for the seed hits of all threads, or SIZE_MAX */
    sb_page_buffer *index_buffer;

    /* Only for the two kinds that scan the subjects. */
    const sb_query_block *queries;
    sb_word_lookup_table table;
    sb_ungapped_prefilter *prefilter;
    sb_query_seed *seeds;
    SB_ARRAY(sb_seed_queues) queues; /* one set per thread */
} sb_seed_source;

/* Returns the fastest source for `queries`. An index is stored in `index_buffer`; the other kinds
 * release that buffer and allocate at most `memory_limit` bytes instead. */
sb_seed_source sb_seed_source_select(const sb_query_block *queries, size_t memory_limit,
                                     sb_page_buffer *index_buffer,
                                     const sb_parallel_context *parallel_context);
void sb_seed_source_release(sb_seed_source *source);

/* Pushes the seeds of subjects[first, first + count) to the queues of `thread`. `source` is not an
 * index. `count` is a multiple of SB_WORD_CHUNK_STEP and at most SB_MAX_SCAN_LENGTH. */
void sb_seed_source_scan_subjects(const sb_seed_source *source, int thread, const uint8_t *subjects,
                                  uint32_t first, size_t count);
