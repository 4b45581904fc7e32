/* The cost constants of the search methods, measured on one Zen 5 core. They select rank
 * layouts, batch sizes and seed sources, and never affect results. */
#pragma once

#include "engine/align/method.h"

/* Seconds; see sb_search_costs. Each method's estimate_costs sets the remaining fields. */
constexpr sb_search_costs SB_PROTEIN_COSTS = {
    .per_cell = 3.6e-13, .per_query_letter = 5.5e-6, .per_subject_letter = 1e-8};
constexpr sb_search_costs SB_NUCLEOTIDE_LONG_WORD_COSTS = {
    .per_cell = 3e-16, .per_query_letter = 1e-7, .per_subject_letter = 4e-10};
constexpr sb_search_costs SB_NUCLEOTIDE_SHORT_WORD_COSTS = {
    .per_cell = 1.3e-14, .per_query_letter = 1e-7, .per_subject_letter = 6e-10};
constexpr sb_search_costs SB_DOMAIN_COSTS = {
    .per_cell = 8e-12, .per_query_letter = 1e-7, .per_subject_letter = 3e-8};
constexpr sb_search_costs SB_EXACT_COSTS = {.per_cell = 2e-11};
constexpr int SB_MIN_LONG_WORD_SIZE = 16;

/* Factors of the protein costs. Each base translates to two residues, but most query frames are
 * noncoding and produce few seed hits. */
constexpr double SB_TRANSLATED_QUERY_COST_FACTOR = 0.5;
constexpr double SB_TRANSLATED_SUBJECT_COST_FACTOR = 2;

/* The protein seed sources, in nanoseconds. */
constexpr double SB_SEED_INDEX_COST = 11;         /* per subject letter */
constexpr double SB_LOOKUP_TABLE_COST = 0.65;     /* per subject letter */
constexpr double SB_LOOKUP_SEED_COST = 5.3;       /* per seed found in the lookup table */
constexpr double SB_PREFILTER_COLUMN_COST = 0.27; /* per subject letter and vector of positions */

/* The number of subject letters that cost the seeder as much as one query position. */
constexpr size_t SB_LETTERS_PER_QUERY_POSITION = 500;
