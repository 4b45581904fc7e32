/* Assigns each sequence of a SAM file a unique name of at most 254 bytes. There may be billions of
 * reads, so the hash table of names is stored in a file, not in memory. */
#pragma once

#include "engine/base/bytes.h"

constexpr int SB_SAM_MAX_NAME_LENGTH = 254;

/* The names of either the references or the reads. */
typedef struct {
    int fd;
    uint64_t offset, slot_count;
    /* The result of the last sb_sam_names_resolve. */
    uint64_t ordinal;
    char name[SB_SAM_MAX_NAME_LENGTH + 1];
    bool is_new; /* no earlier call had this ordinal */
} sb_sam_names;

/* Appends a table for up to `max_sequence_count` sequences to the file `fd`, which it borrows. Both
 * functions return false, and set errno, if I/O fails. */
[[nodiscard]] bool sb_sam_names_init(sb_sam_names *names, int fd, uint64_t max_sequence_count);

/* Sets names->name to `id`, with the suffix "#ORDINAL" if `id` is empty, too long, or in use by
 * another ordinal. `ordinal` must be positive, and always be passed with the same `id`. */
[[nodiscard]] bool sb_sam_names_resolve(sb_sam_names *names, sb_bytes id, uint64_t ordinal);
