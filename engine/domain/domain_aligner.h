/* RPS-BLAST's gapped stages. As in BLAST+, the sides are exchanged, so that the protein aligner's
 * stages apply: the PSSM is the query of an extension, and a frame of the user's query is its
 * subject. Seeds and preliminary HSPs have those coordinates, and scores in the database's units.
 * Hit records have the user's. An aligner belongs to one thread. */
#pragma once

#include "engine/domain/block_scanner.h"
#include "engine/domain/profile_cache.h"
#include "engine/hits/preliminary_hit_list.h"

typedef struct sb_domain_aligner sb_domain_aligner;

/* Borrows its arguments. */
sb_domain_aligner *sb_domain_aligner_create(const sb_search_parameters *parameters,
                                            sb_profile_cache *cache);
void sb_domain_aligner_destroy(sb_domain_aligner *aligner); /* accepts nullptr */

/* Extends scanner->seeds, and adds each pair with an HSP that passes the E-value cutoff to its
 * query's element of `hit_lists`. Returns the number of pairs that had seeds. */
size_t sb_domain_aligner_score_seeds(sb_domain_aligner *aligner, const sb_block_scanner *scanner,
                                     const sb_batch *batch, sb_preliminary_hit_list *hit_lists);

/* Appends an sb_hit to `hits` for each entry with an alignment that passes the E-value cutoff. */
void sb_domain_aligner_trace_back(sb_domain_aligner *aligner, const sb_query *query,
                                  const sb_preliminary_entry *entries, size_t entry_count,
                                  sb_buffer *hits);
