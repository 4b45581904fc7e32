/* Loads every rank's fragment.
 *
 * Among a host's ranks that hold the same fragment, the first is the leader, and the others map its
 * copy. The first group's leaders read from the source and broadcast to the other leaders; with
 * -db_load all, every leader reads. Rank 0 sends a reader its fragment if the database is a FASTA
 * file or, with -db_load auto, if the reader cannot open the files. */
#pragma once

#include "engine/run/fragment_store.h"
#include "engine/run/layout.h"

/* Collective. Broadcasts the database info and the server states that rank 0 has read. */
void sb_broadcast_database_info(const sb_comm *world, sb_fragment_store *store);

/* Collective; all ranks return the same status and message. */
sb_status sb_load_fragments(const sb_comm *world, sb_layout layout, sb_fragment_store *store,
                            sb_run_statistics *statistics, sb_error *err);
