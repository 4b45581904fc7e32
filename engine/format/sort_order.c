#include "engine/format/sort_order.h"

#include "engine/base/spillable.h"
#include "engine/format/coverage.h"

/* -sorthits values; 3 also for -sorthsps */
constexpr int BY_TOTAL_SCORE = 2;
constexpr int BY_IDENTITY = 3;

static double compute_identity(const sb_alignment *alignment) {
    return (double)alignment->identities / alignment->length;
}

static int compare_sorted_hits(const void *left, const void *right) {
    const sb_sorted_hit *a = left, *b = right;
    return a->sort_key != b->sort_key ? SB_COMPARE(a->sort_key, b->sort_key)
                                      : SB_COMPARE(a->original_index, b->original_index);
}

static void set_hit_key(const sb_query_report *query_report, sb_sorted_hit *entry) {
    entry->identity = compute_identity(entry->best_alignment);
    entry->coverage =
        (double)sb_count_covered_letters(query_report->search, query_report->query, entry->hit) /
        query_report->query->sequence.length;
    const double keys[] = {0, -entry->best_alignment->hsp.bit_score, -entry->total_bit_score,
                           -entry->identity, -entry->coverage};
    entry->sort_key = keys[query_report->search->formatting.sort_hits];
    /* When sorting by total score, BLAST+ reverses the order of ties. */
    if (query_report->search->formatting.sort_hits == BY_TOTAL_SCORE)
        entry->original_index = SIZE_MAX - entry->original_index;
}

sb_sorted_hit *sb_report_sort_hits(const sb_query_report *query_report) {
    const sb_hit_list *hits = query_report->hits;
    sb_sorted_hit *sorted = sb_spillable_allocate(hits->count * sizeof *sorted);
    for (size_t i = 0; i < hits->count; i++) {
        const sb_hit *hit = sb_hit_list_get_hit(hits, i);
        sb_spillable_touch(hit->alignments, hit->alignment_count * sizeof(sb_alignment));
        sb_spillable_touch(&sorted[i], sizeof *sorted);
        sorted[i] = (sb_sorted_hit){hit, hit->alignments, .original_index = i};
        for (uint32_t j = 0; j < hit->alignment_count; j++) {
            sorted[i].total_bit_score += hit->alignments[j].hsp.bit_score;
            if (hit->alignments[j].hsp.bit_score > sorted[i].best_alignment->hsp.bit_score)
                sorted[i].best_alignment = &hit->alignments[j];
        }
        if (query_report->search->formatting.sort_hits >= 0) set_hit_key(query_report, &sorted[i]);
    }
    if (query_report->search->formatting.sort_hits > 0)
        sb_spillable_sort(sorted, hits->count, sizeof *sorted, compare_sorted_hits);
    return sorted;
}

static int compare_sorted_alignments(const void *left, const void *right) {
    const sb_sorted_alignment *a = left, *b = right;
    return a->sort_key != b->sort_key ? SB_COMPARE(a->sort_key, b->sort_key)
                                      : SB_COMPARE(a->alignment, b->alignment);
}

sb_sorted_alignment *sb_report_sort_alignments(const sb_query_report *query_report) {
    const sb_hit *hit = query_report->hit;
    int sort_order = query_report->search->formatting.sort_hsps;
    if (!sort_order && query_report->search->formatting.sort_hits == BY_IDENTITY)
        sort_order = BY_IDENTITY;
    sb_sorted_alignment *sorted = SB_NEW(sb_sorted_alignment, hit->alignment_count);
    for (uint32_t i = 0; i < hit->alignment_count; i++) {
        const sb_alignment *alignment = sorted[i].alignment = &hit->alignments[i];
        if (sort_order <= 0) continue;
        sb_alignment_coordinates coordinates = sb_compute_alignment_coordinates(
            query_report->search, query_report->query, hit, &alignment->hsp);
        const double keys[] = {
            0, -alignment->hsp.bit_score, (double)sb_seq_interval_get_min(coordinates.query),
            -compute_identity(alignment), (double)sb_seq_interval_get_min(coordinates.subject)};
        sorted[i].sort_key = keys[sort_order];
    }
    if (sort_order > 0)
        qsort(sorted, hit->alignment_count, sizeof *sorted, compare_sorted_alignments);
    return sorted;
}
