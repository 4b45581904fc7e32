/* The options that determine alignment scores and E-values. */
#pragma once

#include "engine/seq/program.h"

#include <stdint.h>

/* The values are those of -comp_based_stats. */
typedef enum {
    SB_COMPOSITION_OFF,
    SB_COMPOSITION_SCALE,
    SB_COMPOSITION_CONDITIONAL,
    SB_COMPOSITION_ADJUST
} sb_composition_mode;

typedef struct {
    const sb_program *program;
    sb_strand strand;
    int query_gencode, db_gencode;

    const char *matrix;
    int reward, penalty; /* blastn's substitute for a matrix */
    int gap_open, gap_extend;
    bool ungapped;
    double xdrop_ungap, xdrop_gap, xdrop_gap_final; /* bits */
    double gap_trigger;                             /* in bits; 0 selects the program's default */
    int min_raw_gapped_score; /* if positive, replaces the score cutoff that -evalue implies */
    bool use_sw_traceback;    /* final alignments are optimal within their composition window */

    double evalue;
    sb_composition_mode composition;
    bool sum_stats;
    int max_intron_length;
    int64_t dbsize, searchsp; /* 0 if not specified */
} sb_scoring_options;
