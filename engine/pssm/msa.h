/* A query-anchored multiple alignment: row 0 is the query, and there is one column per query
 * position. Insertions relative to the query are discarded. */
#pragma once

#include "engine/hits/hit.h"

/* A cell holds a residue code or one of these values. */
constexpr int SB_CELL_GAP = 0;
constexpr int SB_CELL_UNALIGNED = 31;

typedef struct {
    uint32_t length;
    size_t row_count;
    sb_buffer cells;
    const bool *query_masked; /* optional; true for each column in which the query is ignored */
    bool ignores_query;       /* ignore the query in all columns (-ignore_msa_master) */
} sb_msa;

/* Returns an alignment whose only row is `query`. The caller frees msa.cells.data. */
sb_msa sb_msa_create(const uint8_t *query, uint32_t length);

static inline uint8_t *sb_msa_get_row(const sb_msa *msa, size_t row) {
    return (uint8_t *)msa->cells.data + row * msa->length;
}

/* Appends and returns a row of SB_CELL_UNALIGNED. Invalidates pointers to earlier rows. */
uint8_t *sb_msa_add_row(sb_msa *msa);

/* Appends one row built from the alignments of `hit` with an E-value below `inclusion_evalue`, if
 * there are any. `hit` must include the aligned subject letters. */
void sb_msa_add_hit(sb_msa *msa, const sb_hit *hit, double inclusion_evalue);

/* Removes aligned ranges that are identical to the query or at least 94% identical to an earlier
 * row. */
void sb_msa_purge(sb_msa *msa);

/* The half-open range of columns [start, end). */
typedef struct {
    uint32_t start, end;
} sb_column_range;

/* Returns the first range at or after column `start` in which `row` is aligned, or an empty
 * range. */
sb_column_range sb_msa_find_aligned_range(const sb_msa *msa, size_t row, uint32_t start);
