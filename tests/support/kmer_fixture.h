/* A test fixture: a random DNA query with its k-mer index, and a homologous subject. */
#pragma once

#include "engine/nucleotide/kmer_index.h"

typedef struct {
    uint8_t *query, *subject, *unmasked; /* one code per base */
    uint8_t *packed_subject;             /* starts after SB_SCAN_PADDING bytes */
    uint32_t query_length, subject_length;
    sb_context context;
    sb_strands strands;
    sb_kmer_index index;
} sb_kmer_fixture;

/* The subject starts with a copy of the query in which mutation_percent of the bases are replaced.
 * The k-mer length and stride are chosen for a subject of planned_length bases. */
void sb_kmer_fixture_init(sb_kmer_fixture *fixture, const sb_nucleotide_word *word,
                          uint32_t query_length, uint32_t subject_length, uint32_t mutation_percent,
                          int64_t planned_length);
void sb_kmer_fixture_release(sb_kmer_fixture *fixture);
