/* Finds exactly the ungapped HSPs that RPS-BLAST extends, between a block of consecutive PSSMs and
 * the query stream. The block is the striped side of the diagonal scan, and BLAST's two-hit search
 * runs on the diagonals that reach the gap trigger. A scanner belongs to one thread. */
#pragma once

#include "engine/align/parameters.h"
#include "engine/domain/profile_scores.h"
#include "engine/domain/query_stream.h"
#include "engine/protein/diagonal_scanner.h"
#include "engine/protein/word_rules.h"

typedef struct {
    sb_subject_ref subject;
    uint32_t first_row, length;
} sb_block_profile;

typedef struct {
    uint32_t profile_index; /* in the block */
    const sb_stream_frame *frame;
    sb_hsp hsp; /* with the sides exchanged; see domain_aligner.h */
} sb_domain_seed;

/* Zero-initialize it, and set `parameters`. */
typedef struct {
    const sb_search_parameters *parameters;
    SB_ARRAY(sb_block_profile) profiles;
    SB_ARRAY(sb_score_row) rows;
    sb_buffer scan_rows;
    int32_t max_score; /* an upper bound on `rows` */
    SB_ARRAY(sb_domain_seed) seeds;

    sb_diagonal_scanner diagonal_scanner;
    sb_word_rules rules;
    SB_ARRAY(int16_t) word_thresholds;
    SB_ARRAY(int32_t) workspace;
    sb_hsps hsps;
} sb_block_scanner;

/* Makes the selected subjects of `range` the block. */
void sb_block_scanner_load(sb_block_scanner *scanner, sb_subject_range range);

/* Sets scanner->seeds to those of one group of `stream`, sorted by profile and then frame. */
void sb_block_scanner_find_seeds(sb_block_scanner *scanner, const sb_query_stream *stream,
                                 size_t group);

/* Returns the preliminary scoring of profile `profile_index`. It differs from that of the block's
 * other profiles only in its tables. */
sb_xdrop_scoring sb_block_scanner_get_scoring(const sb_block_scanner *scanner,
                                              uint32_t profile_index);
void sb_block_scanner_release(sb_block_scanner *scanner);
