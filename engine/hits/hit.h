/* A hit: a subject with its final alignments, as one flat record. It contains no pointers and needs
 * no database, so it can be sent to another MPI rank and formatted there. Records are stored
 * contiguously in an sb_buffer. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/hits/hit_key.h"
#include "engine/hits/hsp.h"

typedef struct {
    sb_hsp hsp;
    uint32_t length, identities, positives, gap_columns, gap_opens;
    uint32_t edit_op_count;
    /* Byte offsets from the start of the hit. residues_offset is 0 unless the output format needs
     * the subject's residues. */
    uint32_t edit_ops_offset, residues_offset;
} sb_alignment;

typedef struct {
    sb_hit_key key;
    uint32_t size; /* of the whole record, in bytes: a multiple of 8 */
    uint32_t subject_length;
    uint32_t header_offset, header_size; /* the database's ASN.1 header */
    uint32_t alignment_count;
    sb_alignment alignments[]; /* in report order */
} sb_hit;

static inline const sb_edit_op *sb_hit_get_edit_ops(const sb_hit *hit,
                                                    const sb_alignment *alignment) {
    return (const sb_edit_op *)((const char *)hit + alignment->edit_ops_offset);
}

/* The codes of the aligned range of the subject's strand or frame, as they are printed. A
 * soft-masked letter has SB_LOWER_CASE. */
static inline const uint8_t *sb_hit_get_subject_residues(const sb_hit *hit,
                                                         const sb_alignment *alignment) {
    return (const uint8_t *)hit + alignment->residues_offset;
}

static inline const uint8_t *sb_hit_get_header(const sb_hit *hit) {
    return (const uint8_t *)hit + hit->header_offset;
}

typedef SB_ARRAY(const sb_hit *) sb_hit_list;

/* Appends a pointer to each record in the `size` bytes at `records`, which must be 8-byte aligned
 * and outlive `list`. */
void sb_hit_list_add_records(sb_hit_list *list, const void *records, size_t size);

/* Returns a list of pointers to all `records`, in spillable memory. Release it with
 * sb_spillable_free(list.data). */
sb_hit_list sb_hit_list_create_index(const sb_buffer *records);

/* Returns list->data[index], and records the access in case the list or the hit is in spillable
 * memory. */
const sb_hit *sb_hit_list_get_hit(const sb_hit_list *list, size_t index);

/* Sorts `list` by hit key and keeps at most `max_count` hits. */
void sb_hit_list_sort_and_truncate(sb_hit_list *list, size_t max_count);

/* Returns the sort key of subject `oid` from its `hsps`. `hsp_count` must be at least 1. */
sb_hit_key sb_compute_hit_key(const sb_hsp *hsps, size_t hsp_count, uint32_t oid);
