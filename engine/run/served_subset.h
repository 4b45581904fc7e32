/* Applies id and taxon lists to a database from -db_servers. The servers send whole fragments; rank
 * 0 reads the lists, and each rank filters the fragment that it holds. */
#pragma once

#include "engine/db/volume_set_subset.h"
#include "engine/run/fragment_store.h"
#include "engine/run/layout.h"

/* Zero-initialized, it has no lists. */
typedef struct {
    sb_subset_filter filter;
    sb_volume_set storage; /* owns the selections to which the filtered fragment points */
} sb_served_subset;

/* Rank 0 calls it. Reads nothing unless `options` has -db_servers. */
sb_status sb_served_subset_read_lists(sb_served_subset *subset, const sb_search_options *options,
                                      sb_error *err);

/* Collective. Afterward, subset->filter has the same lists on every rank. */
void sb_served_subset_broadcast_lists(sb_served_subset *subset, const sb_comm *world);

/* Collective. Filters store->fragment, and updates the totals in store->database_info. */
sb_status sb_served_subset_filter_fragments(sb_served_subset *subset, const sb_comm *world,
                                            sb_layout layout, sb_fragment_store *store,
                                            sb_error *err);

void sb_served_subset_release(sb_served_subset *subset);
