#include "engine/align/subject.h"

#include <string.h>

void sb_subject_open(sb_subject *subject, const sb_volume *volume, uint32_t index) {
    subject->volume = volume;
    subject->index = index;
    subject->length = sb_volume_get_sequence_length(volume, index);
}

void sb_subject_open_query(sb_subject *subject, const sb_query *query) {
    subject->volume = nullptr;
    subject->query = query;
    subject->length = query->sequence.length;
}

void sb_subject_release(sb_subject *subject) {
    free(subject->residues.data);
    free(subject->bases.data);
}

static void copy_residues(const uint8_t *restrict source, uint32_t count,
                          uint8_t *restrict destination) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        destination[i] = source[i] < SB_RESIDUE_CODE_COUNT ? source[i] : SB_RESIDUE_X;
}

static void translate_range(sb_subject *subject, const sb_codon_table *table, int frame,
                            uint32_t first, uint32_t residue_count, uint8_t *destination) {
    if (!sb_volume_has_ambiguities(subject->volume, subject->index)) {
        sb_translate_packed_frame(table,
                                  sb_volume_get_sequence_data(subject->volume, subject->index),
                                  subject->length, frame, first, residue_count, destination);
        return;
    }
    const uint32_t base_count = 3 * residue_count,
                   base_offset = 3 * first + (uint32_t)abs(frame) - 1;
    sb_volume_unpack_bases(subject->volume, subject->index,
                           frame > 0 ? base_offset : subject->length - base_offset - base_count,
                           base_count, SB_RESERVE(subject->bases, base_count));
    sb_translate_frame(table, subject->bases.data, base_count, frame > 0 ? 1 : -1, 0, residue_count,
                       destination);
}

sb_sequence_view sb_subject_read_range(sb_subject *subject, const sb_codon_table *table, int frame,
                                       int64_t start, int64_t end) {
    end = SB_MIN(end, sb_subject_get_frame_length(subject, frame));
    start = SB_MIN(SB_MAX(start, 0), end);
    const uint32_t count = (uint32_t)(end - start);
    memset(SB_RESERVE(subject->residues, count + 2 * SB_XDROP_BATCH_PADDING), 0,
           SB_XDROP_BATCH_PADDING);
    uint8_t *residues = sb_subject_get_residues(subject);
    if (!subject->volume)
        memcpy(residues, sb_query_find_context(subject->query, frame)->residues + start, count);
    else if (!frame)
        copy_residues(sb_volume_get_sequence_data(subject->volume, subject->index) + start, count,
                      residues);
    else if (subject->is_untranslated)
        sb_volume_unpack_bases(subject->volume, subject->index, (uint32_t)start, count, residues);
    else if (count)
        translate_range(subject, table, frame, (uint32_t)start, count, residues);
    if (!frame && subject->volume)
        sb_subject_masks_apply_hard(sb_volume_get_masks(subject->volume, subject->index),
                                    (uint32_t)start, count, SB_RESIDUE_X, residues);
    memset(residues + count, 0, SB_XDROP_BATCH_PADDING);
    sb_sequence_view view = {residues, (int32_t)start, (int32_t)end, nullptr};
    if (sb_subject_has_masks(subject)) {
        subject->frame_masks =
            (sb_frame_masks){sb_volume_get_masks(subject->volume, subject->index), subject->length,
                             subject->is_untranslated ? 0 : frame};
        view.masks = &subject->frame_masks;
    }
    return view;
}
