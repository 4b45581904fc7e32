/* NCBI's packed nucleotide encoding (ncbi2na): four bases per byte, the first in the most
 * significant bits. The low two bits of the last byte hold the number of bases in that byte. An
 * optional run-length table of ambiguity codes follows. */
#pragma once

#include "engine/base/bytes.h"

/* Appends the packed form of `length` base codes (alphabet.h; SB_LOWER_CASE is ignored) to `out`.
 * An ambiguous position stores the same random base as in BLAST+. Returns the size in bytes of the
 * packed bases, excluding the ambiguity table. */
size_t sb_pack_bases(sb_buffer *out, const uint8_t *codes, uint32_t length);

/* Returns whether `runs`, an untrusted ambiguity table, is complete, ascending and within a
 * sequence of `length` bases. */
bool sb_are_ambiguity_runs_valid(sb_bytes runs, uint32_t length);

/* Writes the codes of bases [start, start + count) to `codes`. `runs` is the untrusted ambiguity
 * table. */
void sb_unpack_bases(const uint8_t *packed, sb_bytes runs, uint32_t start, uint32_t count,
                     uint8_t *codes);
