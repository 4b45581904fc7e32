/* Partitions a fragment into ranges of subjects, which are the tasks for threads, and a range into
 * chunks of bounded length, from which the search methods build their subject blocks. */
#pragma once

#include "engine/db/volume.h"

/* Identifies a subject by its volume and its index in that volume. */
typedef struct {
    const sb_volume *volume;
    uint32_t index;
} sb_subject_ref;

/* Consecutive subjects, including unselected ones. A range may span several volumes. */
typedef struct {
    sb_subject_ref first;
    size_t count;
    size_t cost; /* total at creation; sb_subject_range_advance does not update it */
} sb_subject_range;

typedef SB_ARRAY(sb_subject_range) sb_subject_range_list;

typedef size_t sb_cost_function(const void *state, sb_subject_ref subject);

/* An sb_cost_function that returns the subject's size in bytes in its volume. Ignores `state`. */
size_t sb_get_stored_size(const void *state, sb_subject_ref subject);

/* Returns consecutive ranges that cover `fragment`. Each but the last ends with the first subject
 * that brings its total cost to at least min_cost. */
sb_subject_range_list sb_partition_subjects(const sb_fragment *fragment, size_t min_cost,
                                            sb_cost_function *get_cost, const void *state);

/* Returns the subject of `fragment` that has `oid`, which must exist. */
sb_subject_ref sb_find_subject(const sb_fragment *fragment, uint32_t oid);

/* Returns all subjects of `fragment` as one range, with a cost of 0. */
sb_subject_range sb_get_all_subjects(const sb_fragment *fragment);

/* Removes the first subject from `range`, which must not be empty. */
static inline void sb_subject_range_advance(sb_subject_range *range) {
    range->first.index++;
    range->count--;
    while (range->count && range->first.index == range->first.volume->sequence_count)
        range->first = (sb_subject_ref){range->first.volume + 1, 0};
}

/* A range of one frame of a subject. `frame` is 0 for a protein and 1 for untranslated bases. */
typedef struct {
    sb_subject_ref subject;
    uint32_t start, length;
    int8_t frame;
} sb_subject_chunk;

/* Splits each frame of each selected subject into chunks, whose boundaries depend only on the
 * frame's length. The caller sets the first four fields and zero-initializes the rest. */
typedef struct {
    sb_subject_range remaining;   /* starts with the first subject that has unread chunks */
    uint32_t max_length, overlap; /* of a chunk; of consecutive chunks. overlap < max_length */
    bool is_translated;
    int8_t frame; /* the next chunk's, or 0 at the start of a subject */
    uint32_t start;
} sb_chunk_iterator;

/* Sets *chunk to the next non-empty chunk. Returns false at the end of the range. */
bool sb_chunk_iterator_read_next(sb_chunk_iterator *iterator, sb_subject_chunk *chunk);
