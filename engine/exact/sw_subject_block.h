/* Concatenates a range of subjects for the Smith-Waterman scan, one block of bounded size at a
 * time. Each frame is a separate sequence, and a long one is split into overlapping chunks. */
#pragma once

#include "engine/align/subject.h"
#include "engine/db/subject_ranges.h"

/* Partitions `fragment` into subject ranges of about `target_length` residues, including
 * padding. */
sb_subject_range_list sb_sw_partition_subjects(const sb_scoring_model *model,
                                               const sb_fragment *fragment, size_t target_length);

/* Returns the length of the first frame of `subject`, which is its longest. */
uint32_t sb_get_max_frame_length(const sb_scoring_model *model, sb_subject_ref subject);
uint32_t sb_get_range_max_frame_length(const sb_scoring_model *model,
                                       sb_subject_range range); /* over selected subjects */

typedef struct {
    sb_subject_ref subject;
    int8_t frame;
    int32_t start; /* offset in the frame */
    uint32_t first_block;
} sb_sw_subject_chunk;

typedef struct {
    sb_residue_array residues; /* in the input format of sb_sw_scan */
    SB_ARRAY(sb_sw_subject_chunk) chunks;

    const sb_scoring_model *model;
    sb_subject subject;
    sb_chunk_iterator iterator;
} sb_sw_subject_block;

/* `subjects` is zero-initialized or was opened before. A block holds up to a few times
 * max(`target_length`, `overlap`) residues. */
void sb_sw_subject_block_open(sb_sw_subject_block *subjects, const sb_scoring_model *model,
                              sb_subject_range range, size_t target_length, int32_t overlap);
void sb_sw_subject_block_release(sb_sw_subject_block *subjects);

/* Loads the next block. Returns false at the end of the range. */
bool sb_sw_subject_block_load_next(sb_sw_subject_block *subjects);

const sb_sw_subject_chunk *sb_sw_subject_block_find_chunk(const sb_sw_subject_block *subjects,
                                                          uint32_t block);
