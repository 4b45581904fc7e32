/* Masks subjects with SEG for composition-based statistics. Related queries hit the same proteins,
 * so the masks are cached by OID. A masker belongs to one thread. */
#pragma once

#include "engine/align/subject.h"

typedef struct sb_masker sb_masker;

sb_masker *sb_masker_create(void);
void sb_masker_destroy(sb_masker *masker); /* accepts nullptr */

/* Masks the `length` residues of the latest sb_subject_read_range, and returns whether any was
 * masked. A protein subject must have been read in full. */
bool sb_masker_mask_subject(sb_masker *masker, sb_subject *subject, uint32_t length);
