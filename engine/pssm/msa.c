#include "engine/pssm/msa.h"

#include "engine/seq/sequence.h"

static const double PURGE_MIN_IDENTITY = 0.94;

sb_msa sb_msa_create(const uint8_t *query, uint32_t length) {
    sb_msa msa = {.length = length};
    memcpy(sb_msa_add_row(&msa), query, length);
    return msa;
}

uint8_t *sb_msa_add_row(sb_msa *msa) {
    msa->row_count++;
    return memset(sb_buffer_extend(&msa->cells, msa->length), SB_CELL_UNALIGNED, msa->length);
}

/* Copies `alignment` into the cells of `row` that a better-scoring alignment has not filled. */
static void add_alignment(uint8_t *row, const sb_hit *hit, const sb_alignment *alignment) {
    const uint8_t *letters = sb_hit_get_subject_residues(hit, alignment);
    const sb_edit_op *edits = sb_hit_get_edit_ops(hit, alignment);
    uint8_t *cell = row + alignment->hsp.query_start;
    for (uint32_t i = 0; i < alignment->edit_op_count; i++) {
        sb_edit_type kind = sb_edit_get_type(edits[i]);
        uint32_t run_length = sb_edit_get_length(edits[i]);
        for (uint32_t k = 0; k < run_length && kind != SB_EDIT_DELETION; k++, cell++)
            if (*cell == SB_CELL_UNALIGNED)
                *cell = kind == SB_EDIT_MATCH ? letters[k] & (uint8_t)~SB_LOWER_CASE : SB_CELL_GAP;
        if (kind != SB_EDIT_INSERTION) letters += run_length;
    }
}

void sb_msa_add_hit(sb_msa *msa, const sb_hit *hit, double inclusion_evalue) {
    uint8_t *row = nullptr;
    for (uint32_t i = 0; i < hit->alignment_count; i++) {
        if (hit->alignments[i].hsp.evalue >= inclusion_evalue) continue;
        if (!row) row = sb_msa_add_row(msa);
        add_alignment(row, hit, &hit->alignments[i]);
    }
}

/* Returns the first range at or after column `start` in which row `a` or row `b` is aligned. */
static sb_column_range find_joint_range(const uint8_t *a, const uint8_t *b, uint32_t start,
                                        uint32_t length) {
    while (start < length && a[start] == SB_CELL_UNALIGNED && b[start] == SB_CELL_UNALIGNED)
        start++;
    uint32_t end = start;
    while (end < length && (a[end] != SB_CELL_UNALIGNED || b[end] != SB_CELL_UNALIGNED)) {
        const uint8_t *row = a[end] != SB_CELL_UNALIGNED ? a : b;
        const uint8_t *unaligned = memchr(row + end, SB_CELL_UNALIGNED, length - end);
        end = unaligned ? (uint32_t)(unaligned - row) : length;
    }
    return (sb_column_range){start, end};
}

sb_column_range sb_msa_find_aligned_range(const sb_msa *msa, size_t row, uint32_t start) {
    return find_joint_range(sb_msa_get_row(msa, row), sb_msa_get_row(msa, row), start, msa->length);
}

typedef struct {
    uint32_t compared_count, mismatch_count;
} comparison_counts;

/* Adds `count` columns, at most 255, to *counts. Columns with an X in either row are skipped. */
static inline void count_mismatches(const uint8_t *a, const uint8_t *b, uint32_t count,
                                    comparison_counts *counts) {
    uint8_t compared_count = 0, mismatch_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint8_t is_comparable = (a[i] != SB_RESIDUE_X) & (b[i] != SB_RESIDUE_X);
        compared_count += is_comparable;
        mismatch_count += (uint8_t)(is_comparable & (a[i] != b[i]));
    }
    counts->compared_count += compared_count;
    counts->mismatch_count += mismatch_count;
}

static bool has_min_identity(const uint8_t *a, const uint8_t *b, uint32_t length,
                             double min_identity) {
    constexpr int CHUNK_SIZE = 32; /* a constant trip count lets the compiler vectorize */
    comparison_counts counts = {0, 0};
    uint32_t column = 0;
    for (; column + CHUNK_SIZE <= length; column += CHUNK_SIZE) {
        count_mismatches(a + column, b + column, CHUNK_SIZE, &counts);
        if (counts.mismatch_count > (1 - min_identity) * length + 1) return false;
    }
    count_mismatches(a + column, b + column, length - column, &counts);
    return counts.compared_count &&
           (double)(counts.compared_count - counts.mismatch_count) / counts.compared_count >=
               min_identity;
}

/* Shrinks *span to exclude the leading and trailing unaligned cells of `row`. */
static void trim_span(const uint8_t *row, sb_column_range *span) {
    while (span->start < span->end && row[span->start] == SB_CELL_UNALIGNED) span->start++;
    while (span->start < span->end && row[span->end - 1] == SB_CELL_UNALIGNED) span->end--;
}

/* Marks as unaligned each range of `row`, within `columns`, that has at least `min_identity` to
 * `reference`. A range extends as long as `row` or `extent_row` is aligned. */
static void purge_row(const uint8_t *reference, const uint8_t *extent_row, uint8_t *row,
                      sb_column_range columns, double min_identity) {
    for (uint32_t column = columns.start; column < columns.end;) {
        sb_column_range range = find_joint_range(extent_row, row, column, columns.end);
        uint32_t length = range.end - range.start;
        if (has_min_identity(reference + range.start, row + range.start, length, min_identity))
            memset(row + range.start, SB_CELL_UNALIGNED, length);
        column = range.end;
    }
}

static void purge_query_copies(sb_msa *msa, sb_column_range *spans) {
    uint8_t *query = memcpy(SB_NEW(uint8_t, msa->length), sb_msa_get_row(msa, 0), msa->length);
    for (uint32_t i = 0; msa->query_masked && i < msa->length; i++)
        if (msa->query_masked[i] && query[i] != SB_RESIDUE_X) query[i] = SB_CELL_UNALIGNED;
    for (size_t i = 1; i < msa->row_count; i++) {
        uint8_t *row = sb_msa_get_row(msa, i);
        spans[i].end = msa->length;
        purge_row(query, row, row, spans[i], 1);
        trim_span(row, &spans[i]);
    }
    free(query);
}

static void purge_pair(sb_msa *msa, size_t earlier_row, size_t later_row, sb_column_range *spans) {
    sb_column_range a = spans[earlier_row], b = spans[later_row];
    if (SB_MAX(a.start, b.start) >= SB_MIN(a.end, b.end)) return;
    sb_column_range combined_span = {SB_MIN(a.start, b.start), SB_MAX(a.end, b.end)};
    const uint8_t *reference = sb_msa_get_row(msa, earlier_row);
    purge_row(reference, reference, sb_msa_get_row(msa, later_row), combined_span,
              PURGE_MIN_IDENTITY);
    trim_span(sb_msa_get_row(msa, later_row), &spans[later_row]);
}

/* Compares pairs of rows by increasing index distance, as BLAST does: the order determines which
 * rows are kept. */
void sb_msa_purge(sb_msa *msa) {
    sb_column_range *spans = SB_NEW(sb_column_range, msa->row_count);
    purge_query_copies(msa, spans);
    for (size_t distance = 1; distance < msa->row_count; distance++)
        for (size_t row = 1; row + distance < msa->row_count; row++)
            purge_pair(msa, row, row + distance, spans);
    free(spans);
}
