#include "tests/support/kmer_fixture.h"

#include "engine/base/memory.h"
#include "tests/support/random.h"

void sb_kmer_fixture_init(sb_kmer_fixture *fixture, const sb_nucleotide_word *word,
                          uint32_t query_length, uint32_t subject_length, uint32_t mutation_percent,
                          int64_t planned_length) {
    sb_random random = {query_length};
    *fixture = (sb_kmer_fixture){SB_NEW(uint8_t, query_length + SB_CONTEXT_PADDING),
                                 SB_NEW(uint8_t, subject_length),
                                 SB_NEW(uint8_t, query_length + SB_CONTEXT_PADDING),
                                 SB_NEW(uint8_t, subject_length / 4 + 1 + 2 * SB_SCAN_PADDING),
                                 query_length,
                                 .subject_length = subject_length};
    sb_generate_dna(&random, fixture->query, query_length);
    for (uint32_t i = 100; i < 200; i++) fixture->query[i] = 1; /* poly-A: a multi-vector bucket */
    sb_generate_dna(&random, fixture->subject, subject_length);
    sb_generate_dna_homolog(&random, fixture->query, SB_MIN(query_length, subject_length),
                            mutation_percent, fixture->subject);
    sb_pack_dna(fixture->subject, subject_length, fixture->packed_subject + SB_SCAN_PADDING);

    fixture->context = (sb_context){.length = query_length,
                                    .residues = fixture->query,
                                    .masked = fixture->unmasked,
                                    .searchable = true};
    sb_query query = {.context_count = 1, .contexts = &fixture->context};
    sb_strands_init(&fixture->strands, &(sb_batch){1, &query}, 1);
    const sb_kmer_plan plan = sb_select_kmer_plan(word, 0, query_length, planned_length);
    sb_kmer_index_init(&fixture->index, &fixture->strands, &plan, fixture->strands.entries->start,
                       fixture->strands.length, 1);
}

void sb_kmer_fixture_release(sb_kmer_fixture *fixture) {
    sb_kmer_index_release(&fixture->index);
    sb_strands_release(&fixture->strands);
    free(fixture->query);
    free(fixture->subject);
    free(fixture->unmasked);
    free(fixture->packed_subject);
}
