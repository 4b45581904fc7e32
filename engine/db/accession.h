/* Infers the archive that issued an accession from the accession's format. */
#pragma once

#include "engine/db/seqid.h"

/* `accession` must have no version suffix. Returns SB_SEQID_LOCAL if BLAST+ 2.12 does not recognize
 * its format. */
sb_seqid_kind sb_classify_accession(sb_bytes accession, bool protein);
