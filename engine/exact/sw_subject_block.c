#include "engine/exact/sw_subject_block.h"

#include "kernels/align/sw_scan.h"

#include <string.h>

static bool is_translated(const sb_scoring_model *model) {
    return model->options.program->subject == SB_SEQUENCE_TRANSLATED;
}

static size_t pad_length(size_t length) {
    return (length + SB_SW_TILE_COLUMNS - 1) / SB_SW_TILE_COLUMNS * SB_SW_TILE_COLUMNS;
}

uint32_t sb_get_max_frame_length(const sb_scoring_model *model, sb_subject_ref subject) {
    const uint32_t length = sb_volume_get_sequence_length(subject.volume, subject.index);
    return is_translated(model) ? sb_get_frame_length(length, 1) : length;
}

uint32_t sb_get_range_max_frame_length(const sb_scoring_model *model, sb_subject_range range) {
    uint32_t max_length = 0;
    for (; range.count; sb_subject_range_advance(&range)) {
        if (!sb_volume_is_selected(range.first.volume, range.first.index)) continue;
        const uint32_t length = sb_get_max_frame_length(model, range.first);
        max_length = SB_MAX(max_length, length);
    }
    return max_length;
}

static size_t count_padded_residues(const void *model, sb_subject_ref subject) {
    if (!sb_volume_is_selected(subject.volume, subject.index)) return 0;
    return pad_length(sb_get_max_frame_length(model, subject)) * (is_translated(model) ? 6 : 1);
}

sb_subject_range_list sb_sw_partition_subjects(const sb_scoring_model *model,
                                               const sb_fragment *fragment, size_t target_length) {
    return sb_partition_subjects(fragment, target_length, count_padded_residues, model);
}

void sb_sw_subject_block_open(sb_sw_subject_block *subjects, const sb_scoring_model *model,
                              sb_subject_range range, size_t target_length, int32_t overlap) {
    subjects->model = model;
    subjects->subject.is_untranslated = sb_is_nucleotide_search(model);
    const size_t padded_overlap = pad_length((size_t)overlap);
    subjects->iterator = (sb_chunk_iterator){
        range, .max_length = (uint32_t)pad_length(SB_MAX(target_length, 3 * padded_overlap)),
        .overlap = (uint32_t)padded_overlap, .is_translated = is_translated(model)};
}

void sb_sw_subject_block_release(sb_sw_subject_block *subjects) {
    free(subjects->residues.data);
    free(subjects->chunks.data);
    sb_subject_release(&subjects->subject);
}

static void append_chunk(sb_sw_subject_block *subjects, sb_subject_chunk chunk) {
    sb_subject_open(&subjects->subject, chunk.subject.volume, chunk.subject.index);
    const sb_sequence_view view =
        sb_subject_read_range(&subjects->subject, &subjects->model->subject_code.scoring,
                              chunk.frame, chunk.start, chunk.start + chunk.length);
    const size_t offset = subjects->residues.count, size = pad_length(chunk.length);
    uint8_t *residues = SB_RESERVE(subjects->residues, offset + size + SB_SW_PADDING) + offset;
    memcpy(residues, view.residues, size + SB_SW_PADDING); /* includes the view's padding */
    if (view.masks)
        sb_frame_masks_apply(view.masks, view.start, view.end, 0,
                             subjects->subject.is_untranslated ? SB_BASE_N : SB_RESIDUE_X,
                             residues);
    residues[0] |= SB_SW_SUBJECT_START;
    subjects->residues.count += size;
    SB_PUSH(subjects->chunks, (sb_sw_subject_chunk){chunk.subject, chunk.frame, view.start,
                                                    (uint32_t)(offset / SB_SW_TILE_COLUMNS)});
}

bool sb_sw_subject_block_load_next(sb_sw_subject_block *subjects) {
    subjects->residues.count = subjects->chunks.count = 0;
    for (sb_subject_chunk chunk; subjects->residues.count < subjects->iterator.max_length &&
                                 sb_chunk_iterator_read_next(&subjects->iterator, &chunk);)
        append_chunk(subjects, chunk);
    return subjects->chunks.count > 0;
}

const sb_sw_subject_chunk *sb_sw_subject_block_find_chunk(const sb_sw_subject_block *subjects,
                                                          uint32_t block) {
    const sb_sw_subject_chunk *chunk = subjects->chunks.data;
    for (size_t count = subjects->chunks.count; count > 1; count -= count / 2)
        if (chunk[count / 2].first_block <= block) chunk += count / 2;
    return chunk;
}
