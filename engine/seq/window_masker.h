/* Masks repeats in DNA with the k-mer ("unit") counts that `windowmasker -mk_counts` writes
 * (Morgulis et al., 2006). */
#pragma once

#include "engine/base/bytes.h"

/* Points into the bytes of a file. It is read-only, so any thread may use it. */
typedef struct sb_unit_counts {
    uint32_t unit_length;
    uint32_t min_count, extension_threshold, trigger_threshold, max_count;
    /* -sformat binary has only `entries`: sorted pairs of unit and count. -sformat obinary has a
     * hash table, indexed by key_bit_count bits of the unit, with `entries` for its collisions. */
    sb_bytes hash_table, entries;
    uint32_t key_bit_count, key_shift, collision_bit_count;
} sb_unit_counts;

/* Parses the untrusted `contents` in constant time. `path` is used only in error messages. */
sb_status sb_unit_counts_parse(sb_bytes contents, const char *path, sb_unit_counts *counts,
                               sb_error *err);

/* Returns the path of the unit counts for `taxid`: TAXID/wmasker.obinary in $WINDOW_MASKER_PATH, or
 * else in the current directory. Release with free(). */
char *sb_unit_counts_build_taxid_path(int taxid);

/* Sets masked[i] to 1 for each base in a repeat. `bases` holds the codes of alphabet.h. */
void sb_window_masker_mask_repeats(const sb_unit_counts *counts, const uint8_t *bases,
                                   uint32_t length, uint8_t *masked);
