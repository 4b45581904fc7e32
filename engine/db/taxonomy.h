/* Looks up taxon names in NCBI's taxdb.bti and taxdb.btd. */
#pragma once

#include "engine/db/mapped_files.h"

typedef struct {
    sb_file_set files;
    sb_bytes entries, names; /* empty if there is no taxdb */
} sb_taxonomy;

typedef enum {
    SB_TAXON_SCIENTIFIC_NAME,
    SB_TAXON_COMMON_NAME,
    SB_TAXON_BLAST_NAME,
    SB_TAXON_KINGDOM
} sb_taxon_name;

/* Opens the taxdb in the search path. A missing taxdb is not an error; a corrupt one is
 * SB_EDATABASE. Close `taxonomy` even if this fails. */
sb_status sb_taxonomy_open(sb_taxonomy *taxonomy, sb_error *err);
void sb_taxonomy_close(sb_taxonomy *taxonomy); /* accepts a zero-initialized struct */

/* Returns the requested name, which may contain any bytes, or an empty string if `taxid` is
 * unknown. Thread-safe. */
sb_bytes sb_taxonomy_get_name(const sb_taxonomy *taxonomy, uint32_t taxid, sb_taxon_name name);
