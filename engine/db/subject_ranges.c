#include "engine/db/subject_ranges.h"

#include "engine/seq/translate.h"

size_t sb_get_stored_size(const void *state, sb_subject_ref subject) {
    (void)state;
    return sb_volume_get_sequence_offset(subject.volume, subject.index + 1) -
           sb_volume_get_sequence_offset(subject.volume, subject.index);
}

sb_subject_range_list sb_partition_subjects(const sb_fragment *fragment, size_t min_cost,
                                            sb_cost_function *get_cost, const void *state) {
    sb_subject_range_list ranges = {};
    for (size_t i = 0; i < fragment->count; i++) {
        for (sb_subject_ref subject = {&fragment->data[i], 0};
             subject.index < subject.volume->sequence_count; subject.index++) {
            if (!ranges.count || ranges.data[ranges.count - 1].cost >= min_cost)
                SB_PUSH(ranges, (sb_subject_range){.first = subject});
            sb_subject_range *range = &ranges.data[ranges.count - 1];
            range->count++;
            range->cost += get_cost(state, subject);
        }
    }
    return ranges;
}

sb_subject_range sb_get_all_subjects(const sb_fragment *fragment) {
    sb_subject_range range = {};
    for (size_t i = 0; i < fragment->count; i++) {
        if (!range.count) range.first.volume = &fragment->data[i];
        range.count += fragment->data[i].sequence_count;
    }
    return range;
}

bool sb_chunk_iterator_read_next(sb_chunk_iterator *iterator, sb_subject_chunk *chunk) {
    while (iterator->remaining.count) {
        const sb_subject_ref subject = iterator->remaining.first;
        if (!sb_volume_is_selected(subject.volume, subject.index)) {
            sb_subject_range_advance(&iterator->remaining);
            continue;
        }
        if (!iterator->frame && !subject.volume->protein) iterator->frame = 1;
        uint32_t length = sb_volume_get_sequence_length(subject.volume, subject.index);
        if (iterator->is_translated) length = sb_get_frame_length(length, iterator->frame);
        *chunk = (sb_subject_chunk){subject, iterator->start,
                                    SB_MIN(length - iterator->start, iterator->max_length),
                                    iterator->frame};
        if (chunk->start + chunk->length < length) {
            iterator->start += iterator->max_length - iterator->overlap;
        } else {
            iterator->start = 0;
            iterator->frame = iterator->is_translated ? sb_get_next_frame(iterator->frame) : 0;
            if (!iterator->frame) sb_subject_range_advance(&iterator->remaining);
        }
        if (chunk->length) return true;
    }
    return false;
}

static int compare_oid_to_volume(const void *key, const void *element) {
    const uint32_t oid = *(const uint32_t *)key;
    const sb_volume *volume = element;
    return oid < volume->first_oid ? -1 : oid - volume->first_oid >= volume->sequence_count;
}

sb_subject_ref sb_find_subject(const sb_fragment *fragment, uint32_t oid) {
    const sb_volume *volume =
        bsearch(&oid, fragment->data, fragment->count, sizeof *volume, compare_oid_to_volume);
    return (sb_subject_ref){volume, oid - volume->first_oid};
}
