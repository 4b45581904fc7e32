#include "engine/format/alignment_coordinates.h"

#include "engine/base/bytes.h"

/* The range of a sequence that was searched, as selected by -query_loc or -subject_loc. */
typedef struct {
    sb_sequence_type sequence_type;
    int64_t start, length, full_length;
} searched_range;

/* Converts residues `start` to `end` of a `frame` of `range`. The resulting frame is relative to
 * the full sequence, and so can differ from `frame`. */
static sb_seq_interval convert_to_interval(searched_range range, int frame, int64_t start,
                                           int64_t end) {
    bool is_translated = range.sequence_type == SB_SEQUENCE_TRANSLATED;
    if (is_translated) {
        start = 3 * start + abs(frame) - 1;
        end = 3 * end + abs(frame) - 1;
    }
    if (frame >= 0) {
        int64_t from = range.start + start + 1;
        return (sb_seq_interval){from, range.start + end,
                                 is_translated ? (int)((from - 1) % 3) + 1 : frame};
    }
    int64_t last = range.start + range.length, from = last - start;
    return (sb_seq_interval){from, last - end + 1,
                             is_translated ? -(int)((range.full_length - from) % 3) - 1 : frame};
}

uint32_t sb_read_full_subject_length(const sb_search_description *search, sb_bytes header,
                                     uint32_t length) {
    if (!search->input.subject_loc.end) return length;
    return sb_read_uint32_be(header.data + header.size - sizeof(uint32_t), 0);
}

uint32_t sb_get_full_subject_length(const sb_search_description *search, const sb_hit *hit) {
    return sb_read_full_subject_length(search, (sb_bytes){sb_hit_get_header(hit), hit->header_size},
                                       hit->subject_length);
}

static sb_seq_interval reverse_interval(sb_seq_interval interval) {
    return (sb_seq_interval){interval.to, interval.from, interval.frame < 0 ? 1 : -1};
}

sb_seq_interval sb_compute_query_coordinates(const sb_search_description *search,
                                             const sb_query *query, size_t context, int32_t start,
                                             int32_t end) {
    searched_range range = {search->scoring.program->query, search->input.query_loc.start,
                            query->sequence.length, query->full_length};
    return convert_to_interval(range, query->contexts[context].frame, start, end);
}

sb_alignment_coordinates sb_compute_alignment_coordinates(const sb_search_description *search,
                                                          const sb_query *query, const sb_hit *hit,
                                                          const sb_hsp *hsp) {
    const sb_program *program = search->scoring.program;
    sb_seq_interval query_interval =
        sb_compute_query_coordinates(search, query, hsp->context, hsp->query_start, hsp->query_end);
    searched_range subject = {program->subject, search->input.subject_loc.start,
                              hit->subject_length, sb_get_full_subject_length(search, hit)};
    sb_seq_interval subject_interval =
        convert_to_interval(subject, hsp->subject_frame, hsp->subject_start, hsp->subject_end);
    if (program->query == SB_SEQUENCE_NUCLEOTIDE && query_interval.frame < 0)
        return (sb_alignment_coordinates){reverse_interval(query_interval),
                                          reverse_interval(subject_interval), true};
    return (sb_alignment_coordinates){query_interval, subject_interval, false};
}
