#include "engine/format/coverage.h"

typedef struct {
    int64_t start, end;
} range;

typedef SB_ARRAY(range) range_list;

static int compare_range_starts(const void *a, const void *b) {
    return SB_COMPARE(((const range *)a)->start, ((const range *)b)->start);
}

/* Returns the number of positions in the union of `ranges`, and frees the array. */
static uint64_t compute_union_length(range_list *ranges) {
    if (ranges->count > 1)
        qsort(ranges->data, ranges->count, sizeof *ranges->data, compare_range_starts);
    int64_t covered = 0, max_end = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        covered += SB_MAX(ranges->data[i].end - SB_MAX(ranges->data[i].start, max_end), 0);
        max_end = SB_MAX(max_end, ranges->data[i].end);
    }
    free(ranges->data);
    return (uint64_t)covered;
}

static range convert_to_range(sb_seq_interval interval) {
    return (range){sb_seq_interval_get_min(interval) - 1, sb_seq_interval_get_max(interval)};
}

uint64_t sb_count_covered_letters(const sb_search_description *search, const sb_query *query,
                                  const sb_hit *hit) {
    range_list covered = {};
    for (uint32_t i = 0; i < hit->alignment_count; i++)
        SB_PUSH(covered, convert_to_range(sb_compute_alignment_coordinates(search, query, hit,
                                                                           &hit->alignments[i].hsp)
                                              .query));
    return compute_union_length(&covered);
}

/* Merges `inserted` into `used_ranges`, which is sorted and disjoint. Sets `new_ranges` to the
 * subranges of `inserted` that were not covered before. */
static void insert_range(range_list *used_ranges, range inserted, range_list *new_ranges) {
    size_t first = 0;
    for (size_t upper_bound = used_ranges->count; first < upper_bound;) {
        size_t middle = (first + upper_bound) / 2;
        if (used_ranges->data[middle].end < inserted.start)
            first = middle + 1;
        else
            upper_bound = middle;
    }
    range merged = inserted;
    size_t last = first;
    new_ranges->count = 0;
    for (; last < used_ranges->count && used_ranges->data[last].start <= inserted.end; last++) {
        range existing = used_ranges->data[last];
        if (inserted.start < existing.start)
            SB_PUSH(*new_ranges, (range){inserted.start, existing.start});
        inserted.start = existing.end;
        merged = (range){SB_MIN(merged.start, existing.start), SB_MAX(merged.end, existing.end)};
    }
    if (inserted.start < inserted.end) SB_PUSH(*new_ranges, inserted);
    SB_RESERVE(*used_ranges, used_ranges->count + 1);
    memmove(used_ranges->data + first + 1, used_ranges->data + last,
            (used_ranges->count - last) * sizeof *used_ranges->data);
    used_ranges->data[first] = merged;
    used_ranges->count = used_ranges->count + 1 - (last - first);
}

/* Returns the position in the query context that is aligned to the subject letter at `offset` from
 * the start of `alignment`. */
static int32_t map_to_query_position(const sb_hit *hit, const sb_alignment *alignment,
                                     int64_t offset) {
    int64_t query_position = alignment->hsp.query_start;
    const sb_edit_op *edits = sb_hit_get_edit_ops(hit, alignment);
    for (uint32_t i = 0; i < alignment->edit_op_count; i++) {
        sb_edit_type kind = sb_edit_get_type(edits[i]);
        int64_t run_length = sb_edit_get_length(edits[i]);
        if (kind != SB_EDIT_INSERTION && offset < run_length)
            return (int32_t)(query_position + (kind == SB_EDIT_MATCH ? offset : 0));
        if (kind != SB_EDIT_INSERTION) offset -= run_length;
        if (kind != SB_EDIT_DELETION) query_position += run_length;
    }
    return (int32_t)query_position;
}

uint64_t sb_count_uniquely_covered_letters(const sb_search_description *search,
                                           const sb_query *query, const sb_hit *hit) {
    range_list covered = {}, used_ranges = {}, new_ranges = {};
    for (const sb_alignment *alignment = hit->alignments;
         alignment < hit->alignments + hit->alignment_count; alignment++) {
        range subject_range = convert_to_range(
            sb_compute_alignment_coordinates(search, query, hit, &alignment->hsp).subject);
        insert_range(&used_ranges, subject_range, &new_ranges);
        for (const range *new_range = new_ranges.data;
             new_range < new_ranges.data + new_ranges.count; new_range++) {
            int64_t offset = alignment->hsp.subject_frame < 0
                                 ? subject_range.end - new_range->end
                                 : new_range->start - subject_range.start;
            int32_t start = map_to_query_position(hit, alignment, offset);
            int32_t last = map_to_query_position(hit, alignment,
                                                 offset + new_range->end - new_range->start - 1);
            SB_PUSH(covered, convert_to_range(sb_compute_query_coordinates(
                                 search, query, alignment->hsp.context, start, last + 1)));
        }
    }
    free(used_ranges.data);
    free(new_ranges.data);
    return compute_union_length(&covered);
}

uint32_t sb_get_hsp_coverage_length(const sb_search_description *search, const sb_query *query) {
    /* In an ungapped search, BLAST+ divides the HSP's residues by a translated query's bases. */
    const bool counts_codons =
        search->scoring.program->query == SB_SEQUENCE_TRANSLATED && !search->scoring.ungapped;
    return query->sequence.length / (counts_codons ? 3 : 1);
}
