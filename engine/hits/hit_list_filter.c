#include "engine/hits/hit_list_filter.h"

#include "engine/base/spillable.h"
#include "engine/hits/best_hit.h"
#include "engine/hits/culling.h"
#include "engine/hits/filter.h"

/* Preliminary scores are inexact, so in that stage BLAST+ adds this margin to a -culling_limit
 * above 1, and runs the best-hit filter with an overhang of 0. */
constexpr int PRELIMINARY_CULLING_MARGIN = 3;

size_t sb_get_preliminary_hit_size(const void *record) {
    const sb_preliminary_hit *hit = record;
    return sizeof *hit + hit->hsp_count * sizeof *hit->hsps;
}

int sb_compare_hsp_ids(const void *first, const void *second) {
    const sb_hsp_id *a = first, *b = second;
    if (a->query_index != b->query_index) return SB_COMPARE(a->query_index, b->query_index);
    return a->oid != b->oid ? SB_COMPARE(a->oid, b->oid) : SB_COMPARE(a->hsp_index, b->hsp_index);
}

static int compare_scores(const void *first, const void *second) {
    const sb_query_interval *a = first, *b = second;
    return a->hsp->score != b->hsp->score ? SB_COMPARE(b->hsp->score, a->hsp->score)
                                          : SB_COMPARE(a->hsp_index, b->hsp_index);
}

void sb_filter_preliminary_hits(const sb_scoring_options *scoring,
                                const sb_hit_parameters *parameters, const sb_batch *batch,
                                uint32_t query_index, const sb_buffer *records,
                                sb_buffer *survivors) {
    const sb_hit_options *options = &parameters->options;
    if (!records->count) return;
    const sb_query *query = &batch->queries[query_index];
    int culling_limit = options->culling_limit;
    if (culling_limit > 1)
        culling_limit = SB_MIN(culling_limit, INT32_MAX - PRELIMINARY_CULLING_MARGIN) +
                        PRELIMINARY_CULLING_MARGIN;

    sb_query_intervals intervals = {};
    for (size_t offset = 0; offset < records->count;) {
        const sb_preliminary_hit *hit = (const void *)(records->data + offset);
        const size_t size = sb_get_preliminary_hit_size(hit), first = intervals.count;
        sb_spillable_touch(hit, size);
        for (uint32_t i = 0; i < hit->hsp_count; i++) {
            SB_SPILLABLE_PUSH(intervals, sb_make_query_interval(scoring, query, ~hit->key.oid,
                                                                &hit->hsps[i], culling_limit));
            intervals.data[first + i].hsp_index = i;
        }
        if (hit->hsp_count > 1)
            qsort(intervals.data + first, hit->hsp_count, sizeof(sb_query_interval),
                  compare_scores);
        offset += size;
    }
    if (culling_limit)
        sb_cull_intervals(&intervals, query, culling_limit);
    else
        sb_apply_best_hit_filter(&intervals, parameters, 0);

    const size_t first_offset = survivors->count;
    size_t survivor_count = 0;
    for (size_t i = 0; i < intervals.count; i++) {
        const sb_query_interval *interval = sb_query_intervals_get(&intervals, i);
        if (interval->remaining_count <= 0) continue;
        const sb_hsp_id id = {query_index, interval->oid, interval->hsp_index};
        sb_put_bytes(survivors, &id, sizeof id);
        survivor_count++;
    }
    if (survivor_count)
        qsort(survivors->data + first_offset, survivor_count, sizeof(sb_hsp_id),
              sb_compare_hsp_ids);
    sb_spillable_free(intervals.data);
}

static sb_hit_key get_first_alignment_key(const sb_hit *hit) {
    sb_spillable_touch(hit, sizeof *hit + sizeof *hit->alignments);
    return (sb_hit_key){hit->alignments->hsp.evalue, hit->alignments->hsp.score, hit->key.oid};
}

static int compare_first_alignments(const void *first, const void *second) {
    const sb_hit_key a = get_first_alignment_key(*(const sb_hit *const *)first),
                     b = get_first_alignment_key(*(const sb_hit *const *)second);
    return sb_hit_key_compare(&a, &b);
}

/* With composition-based statistics, a hit's key predates -qcov_hsp_perc (see filter.h). */
static void sort_by_remaining_alignments(const sb_scoring_options *scoring,
                                         const sb_hit_options *options, sb_hit_list *hits) {
    if (options->qcov_hsp_perc > 0 && scoring->composition != SB_COMPOSITION_OFF && hits->count)
        sb_spillable_sort(hits->data, hits->count, sizeof *hits->data, compare_first_alignments);
}

void sb_filter_hit_list(const sb_scoring_options *scoring, const sb_hit_parameters *parameters,
                        const sb_query *query, const sb_hit_list *hits, sb_hit_list *kept,
                        sb_buffer *records) {
    const sb_hit_options *options = &parameters->options;
    if (!sb_has_hit_list_filter(options)) {
        for (size_t i = 0; i < hits->count; i++)
            if (sb_hit_list_get_hit(hits, i)->alignment_count)
                SB_SPILLABLE_PUSH(*kept, hits->data[i]);
        sort_by_remaining_alignments(scoring, options, kept);
        return;
    }
    sb_query_intervals intervals = {};
    for (size_t i = 0; i < hits->count; i++)
        for (uint32_t j = 0; j < sb_hit_list_get_hit(hits, i)->alignment_count; j++)
            SB_SPILLABLE_PUSH(intervals,
                              sb_make_query_interval(scoring, query, hits->data[i]->key.oid,
                                                     &hits->data[i]->alignments[j].hsp,
                                                     options->culling_limit > 0));
    if (options->culling_limit)
        sb_cull_intervals(&intervals, query, options->culling_limit);
    else
        sb_apply_best_hit_filter(&intervals, parameters, options->best_hit_overhang);
    bool *dropped = SB_NEW(bool, intervals.count);
    for (size_t i = 0; i < intervals.count; i++)
        dropped[i] = sb_query_intervals_get(&intervals, i)->remaining_count <= 0;
    sb_spillable_free(intervals.data);

    for (size_t i = 0, first = 0; i < hits->count; first += hits->data[i++]->alignment_count) {
        const sb_hit *hit = sb_hit_list_get_hit(hits, i);
        if (!memchr(dropped + first, false, hit->alignment_count)) continue;
        sb_spillable_append(records, hit, hit->size);
        sb_hit *copy = (sb_hit *)(records->data + records->count - hit->size);
        sb_hit_remove_alignments(copy, dropped + first, true);
        sb_filter_subject_alignments(scoring, options, query, copy);
        if (!copy->alignment_count) records->count -= copy->size;
    }
    free(dropped);
    *kept = sb_hit_list_create_index(records);
    sb_hit_list_sort_and_truncate(kept, SIZE_MAX);
    sort_by_remaining_alignments(scoring, options, kept);
}
