/* The options of psiblast and deltablast. */
#pragma once

#include <stdint.h>

typedef enum { SB_PSSM_ASN, SB_PSSM_ASCII, SB_PSSM_FORMAT_COUNT } sb_pssm_format;

typedef struct {
    int num_iterations; /* 0 iterates until convergence */
    double inclusion_evalue;
    int pseudocount;   /* 0 estimates it for each column */
    const char *rpsdb; /* the profile database of deltablast; otherwise nullptr */
    double domain_inclusion_evalue;
    const char *in_msa, *in_pssm;
    int msa_master_idx; /* 1-based; 0 if not specified */
    bool ignore_msa_master;
    bool parse_deflines; /* a PSSM file has the query's own id */
    const char *out[SB_PSSM_FORMAT_COUNT];
    bool save_each, save_after_last_iteration;
} sb_psi_options;

/* Iterating until convergence needs a limit too, because the PSSMs can form a cycle. */
constexpr int SB_MAX_ITERATIONS = 100;

static inline uint32_t sb_psi_get_max_iterations(const sb_psi_options *psi) {
    return psi->num_iterations ? (uint32_t)psi->num_iterations : SB_MAX_ITERATIONS;
}
