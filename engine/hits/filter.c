#include "engine/hits/filter.h"

#include "engine/base/range.h"
#include "engine/hits/hsp_index.h"
#include "engine/hits/query_intervals.h"

void sb_hit_remove_alignments(sb_hit *hit, const bool *dropped, bool update_key) {
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < hit->alignment_count; i++)
        if (!dropped[i]) hit->alignments[kept_count++] = hit->alignments[i];
    if (update_key && kept_count && dropped[0]) {
        hit->key.evalue = hit->alignments[0].hsp.evalue;
        hit->key.score = hit->alignments[0].hsp.score;
    }
    hit->alignment_count = kept_count;
}

static void mark_low_identity(const sb_hit *hit, double min_percent, bool *dropped) {
    for (uint32_t i = 0; i < hit->alignment_count; i++)
        dropped[i] =
            100.0 * hit->alignments[i].identities < min_percent * hit->alignments[i].length;
}

/* -subject_besthit: marks each alignment whose query range is contained in that of a better one,
 * within TOLERANCE residues at each end. */
static void mark_enclosed(const sb_scoring_options *options, const sb_query *query,
                          const sb_hit *hit, bool *dropped) {
    constexpr int32_t TOLERANCE = 3;
    SB_AUTO_FREE SB_ARRAY(sb_range32) kept = {};
    SB_RESERVE(kept, hit->alignment_count);
    sb_hsp_index index = {};
    for (uint32_t i = 0; i < hit->alignment_count; i++) {
        const sb_query_interval interval =
            sb_make_query_interval(options, query, hit->key.oid, &hit->alignments[i].hsp, true);
        const sb_hsp_area area =
            sb_make_interval_area(interval.layer, interval.start, interval.end - 1);
        sb_hsp_search search = sb_hsp_index_search(&index, area);
        while (!dropped[i] && sb_hsp_search_next(&search))
            dropped[i] = interval.start >= kept.data[search.id].start - TOLERANCE &&
                         interval.end - TOLERANCE <= kept.data[search.id].end;
        if (dropped[i]) continue;
        sb_hsp_index_insert(&index, area, (uint32_t)kept.count);
        SB_PUSH(kept, (sb_range32){interval.start, interval.end});
    }
    sb_hsp_index_release(&index);
}

static int compare_scores_descending(const void *first, const void *second) {
    return SB_COMPARE(*(const int32_t *)second, *(const int32_t *)first);
}

/* Marks all but the `max_hsps` highest-scoring alignments. BLAST applies -max_hsps in score order,
 * which differs from the report order when ungapped HSPs are chained. */
static void mark_excess_hsps(const sb_hit *hit, uint32_t max_hsps, bool *dropped) {
    int32_t *scores = SB_NEW(int32_t, hit->alignment_count);
    for (uint32_t i = 0; i < hit->alignment_count; i++) scores[i] = hit->alignments[i].hsp.score;
    qsort(scores, hit->alignment_count, sizeof *scores, compare_scores_descending);
    const int32_t min_score = scores[max_hsps - 1];
    uint32_t tie_count = 0;
    for (uint32_t i = 0; i < max_hsps; i++) tie_count += scores[i] == min_score;
    for (uint32_t i = 0; i < hit->alignment_count; i++) {
        const int32_t score = hit->alignments[i].hsp.score;
        dropped[i] = score < min_score || (score == min_score && !tie_count);
        tie_count -= score == min_score && tie_count;
    }
    free(scores);
}

/* -qcov_hsp_perc: coverage is relative to the aligned query frame, and is rounded as in the
 * report. */
static void mark_low_coverage(const sb_query *query, const sb_hit *hit, double min_percent,
                              bool *dropped) {
    for (uint32_t i = 0; i < hit->alignment_count; i++) {
        const sb_hsp *hsp = &hit->alignments[i].hsp;
        double percent =
            100.0 * (hsp->query_end - hsp->query_start) / query->contexts[hsp->context].length;
        dropped[i] = (percent < 99 ? percent + 0.5 : percent) < min_percent;
    }
}

static void apply_traceback_filters(const sb_hit_options *options, sb_hit *hit) {
    bool *dropped = SB_NEW(bool, hit->alignment_count);
    if (sb_has_hit_list_filter(options)) {
        for (uint32_t i = 0; i < hit->alignment_count; i++)
            dropped[i] = hit->alignments[i].hsp.is_culled;
        sb_hit_remove_alignments(hit, dropped, true);
    }
    if (options->perc_identity > 0) {
        mark_low_identity(hit, options->perc_identity, dropped);
        sb_hit_remove_alignments(hit, dropped, true);
    }
    free(dropped);
}

void sb_filter_subject_alignments(const sb_scoring_options *scoring, const sb_hit_options *options,
                                  const sb_query *query, sb_hit *hit) {
    bool *dropped = SB_NEW(bool, hit->alignment_count);
    if (options->max_hsps && hit->alignment_count > (uint32_t)options->max_hsps) {
        if (scoring->ungapped) {
            mark_excess_hsps(hit, (uint32_t)options->max_hsps, dropped);
            sb_hit_remove_alignments(hit, dropped, true);
        }
        hit->alignment_count = (uint32_t)options->max_hsps;
    }
    if (options->qcov_hsp_perc > 0) {
        mark_low_coverage(query, hit, options->qcov_hsp_perc, dropped);
        sb_hit_remove_alignments(hit, dropped, scoring->composition == SB_COMPOSITION_OFF);
    }
    if (options->subject_besthit) {
        memset(dropped, 0, hit->alignment_count);
        mark_enclosed(scoring, query, hit, dropped);
        sb_hit_remove_alignments(hit, dropped, false);
    }
    free(dropped);
}

void sb_filter_hit_records(const sb_scoring_options *scoring, const sb_hit_options *options,
                           const sb_query *query, sb_buffer *records) {
    if (options->perc_identity == 0 && !options->max_hsps && options->qcov_hsp_perc == 0 &&
        !options->subject_besthit && !sb_has_hit_list_filter(options))
        return;
    size_t kept_size = 0;
    for (size_t offset = 0, size; offset < records->count; offset += size) {
        sb_hit *hit = (sb_hit *)(records->data + offset);
        size = hit->size;
        apply_traceback_filters(options, hit);
        if (!sb_has_hit_list_filter(options))
            sb_filter_subject_alignments(scoring, options, query, hit);
        if (!hit->alignment_count && scoring->composition == SB_COMPOSITION_OFF) continue;
        memmove(records->data + kept_size, hit, size);
        kept_size += size;
    }
    records->count = kept_size;
}
