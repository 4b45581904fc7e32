/* A range of a fragment's subjects, encoded and concatenated for the seed filters. A translated
 * subject appears as six frames. Long sequences are split into overlapping chunks, whose boundaries
 * depend only on the sequence length. */
#pragma once

#include "engine/base/subgroup.h"
#include "engine/db/subject_ranges.h"
#include "engine/protein/seed/plan.h"

/* A chunk of one frame of a subject. */
typedef struct {
    uint32_t volume, index; /* volume in the fragment; subject in the volume */
    uint32_t start, length; /* in residues of the frame */
    uint32_t block_offset;
    int8_t frame;
} sb_sequence_chunk;

typedef struct {
    SB_ARRAY(sb_sequence_chunk) chunks;
    uint8_t *residues;
    size_t length; /* including sentinels; a multiple of SB_WORD_CHUNK_STEP */
    const sb_fragment *fragment;
    sb_chunk_iterator iterator; /* at the start of the next block */
    SB_ARRAY(uint32_t) chunk_hints;
} sb_subject_block;

/* Returns the approximate total length of the subject blocks of `fragment`, including sentinels. */
size_t sb_estimate_encoded_length(const sb_fragment *fragment);

/* Returns an empty block, positioned at the beginning of `fragment`. */
sb_subject_block sb_subject_block_open(const sb_scoring_model *model, const sb_fragment *fragment);

/* Replaces the contents of `block` with this rank's next chunks, until the blocks of `subgroup`
 * total `length` letters. The residues are stored in `buffer`. */
void sb_subject_block_load_next(sb_subject_block *block, const sb_seed_plan *plan, size_t length,
                                const sb_subgroup *subgroup, sb_page_buffer *buffer,
                                int thread_count);
void sb_subject_block_release(sb_subject_block *block);

constexpr int SB_CHUNK_HINT_BITS = 8;

/* Returns a chunk at or shortly before `position`, as the hint for sb_find_sequence_chunk. */
static inline const sb_sequence_chunk *
sb_subject_block_get_chunk_hint(const sb_subject_block *block, uint32_t position) {
    return block->chunks.data + block->chunk_hints.data[position >> SB_CHUNK_HINT_BITS];
}

/* Returns the first chunk from `hint` on that ends after `position`. */
static inline const sb_sequence_chunk *sb_find_sequence_chunk(const sb_sequence_chunk *hint,
                                                              uint32_t position) {
    while (hint->block_offset + hint->length <= position) hint++;
    return hint;
}
