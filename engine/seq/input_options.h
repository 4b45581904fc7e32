/* The options that say how the sequences of -query and -subject are parsed and masked. */
#pragma once

#include "engine/seq/sequence.h"

typedef struct {
    bool enabled;
    int window;
    double low_cutoff, high_cutoff; /* bits */
} sb_seg_options;

typedef struct {
    bool enabled;
    int level, window, linker;
} sb_dust_options;

#define SB_DEFAULT_SEG ((sb_seg_options){true, 12, 2.2, 2.5})
#define SB_DEFAULT_DUST ((sb_dust_options){true, 20, 64, 1})

typedef struct {
    const char *query; /* a path, or "-" for standard input; also that of -in_msa or -in_pssm */
    bool parse_deflines;
    sb_range32 query_loc, subject_loc; /* zero-initialized: the whole sequence */
    sb_seg_options seg;
    sb_dust_options dust;
    bool soft_masking, lcase_masking;
    const char *window_masker_db;
    int window_masker_taxid;
    const struct sb_unit_counts *unit_counts; /* loaded from one of these two, or nullptr */
} sb_input_options;
