#include "engine/hits/best_hit.h"

#include "engine/hits/hit_key.h"
#include "engine/hits/hsp_index.h"

/* The range of one subject's intervals in the list of survivors. */
typedef struct {
    sb_hit_key key;
    size_t first, end;
} subject_range;

/* The intervals inserted so far. The density range lets a scan be skipped, which keeps the time
 * linear for a subject with very many equally dense HSPs, all of which survive. */
typedef struct {
    sb_hsp_index index;
    double min_density, max_density;
} inserted_intervals;

static double get_score_density(const sb_query_interval *interval) {
    return interval->hsp->score / (double)(interval->end - interval->start);
}

/* Returns whether `a`, widened by its overhang, contains `b` and has an equal or lower E-value. */
static bool is_enclosing(const sb_query_interval *a, const sb_query_interval *b) {
    return b->start >= a->start - a->overhang && b->end - a->overhang <= a->end &&
           a->hsp->evalue <= b->hsp->evalue;
}

/* Returns the next match of `search` that has not been dropped, or nullptr. */
[[gnu::always_inline]] static inline sb_query_interval *
find_next_survivor(sb_hsp_search *search, const sb_query_intervals *intervals) {
    while (sb_hsp_search_next(search)) {
        if (intervals->data[search->id].remaining_count) return &intervals->data[search->id];
        sb_hsp_search_discard(search);
    }
    return nullptr;
}

/* Inserts `interval`, an element of `intervals`, unless an earlier one dominates it. Returns the
 * number of earlier intervals that it caused to be dropped. */
static size_t insert_interval(inserted_intervals *inserted, const sb_query_intervals *intervals,
                              sb_query_interval *interval, const sb_hit_options *options) {
    const double factor = 1 - options->best_hit_score_edge, density = get_score_density(interval);
    sb_hsp_index *index = &inserted->index;
    sb_hsp_search search = sb_hsp_index_search(
        index, sb_make_interval_area(interval->layer, interval->start, interval->start));
    for (const sb_query_interval *other; inserted->max_density > density / factor &&
                                         (other = find_next_survivor(&search, intervals));) {
        if (!is_enclosing(other, interval) || get_score_density(other) <= density / factor)
            continue;
        interval->remaining_count = 0;
        return 0;
    }
    const sb_hsp_area area = sb_make_interval_area(
        interval->layer, SB_MAX(interval->start - interval->overhang, 0),
        (int32_t)SB_MIN((int64_t)interval->end + interval->overhang, INT32_MAX));
    size_t dropped_count = 0;
    search = sb_hsp_index_search(index, area);
    for (sb_query_interval *other; inserted->min_density < density * factor &&
                                   (other = find_next_survivor(&search, intervals));) {
        if (!is_enclosing(interval, other) || get_score_density(other) >= density * factor)
            continue;
        other->remaining_count = 0;
        dropped_count++;
    }
    sb_hsp_index_insert(index, area, (uint32_t)(interval - intervals->data));
    inserted->min_density = SB_MIN(inserted->min_density, density);
    inserted->max_density = SB_MAX(inserted->max_density, density);
    return dropped_count;
}

static void remove_dropped(sb_interval_list *list) {
    size_t kept_count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->data[i]->remaining_count) list->data[kept_count++] = list->data[i];
    list->count = kept_count;
}

/* Drops the survivors of all but the best `subject_limit` subjects. As in BLAST+, the overhangs of
 * the remaining intervals are reset to 0. */
static void keep_best_subjects(sb_interval_list *survivors, size_t subject_limit) {
    remove_dropped(survivors);
    SB_ARRAY(subject_range) subjects = {};
    for (size_t i = 0; i < survivors->count; i++) {
        sb_query_interval *interval = survivors->data[i];
        interval->overhang = 0;
        if (!i || interval->oid != survivors->data[i - 1]->oid)
            SB_PUSH(subjects, (subject_range){{INFINITY, 0, interval->oid}, i, i});
        subject_range *subject = &subjects.data[subjects.count - 1];
        subject->key.evalue = SB_MIN(subject->key.evalue, interval->hsp->evalue);
        subject->key.score = SB_MAX(subject->key.score, interval->hsp->score);
        subject->end++;
    }
    if (subjects.count > subject_limit)
        qsort(subjects.data, subjects.count, sizeof *subjects.data, sb_compare_hit_keys);
    for (size_t i = subject_limit; i < subjects.count; i++)
        for (size_t j = subjects.data[i].first; j < subjects.data[i].end; j++)
            survivors->data[j]->remaining_count = 0;
    free(subjects.data);
    remove_dropped(survivors);
}

/* HSPs of equal score density all survive, so the survivors are truncated to the best subjects
 * whenever their number doubles. That keeps the running time linear. */
void sb_apply_best_hit_filter(sb_query_intervals *intervals, const sb_hit_parameters *parameters,
                              double overhang) {
    inserted_intervals inserted = {.min_density = INFINITY};
    sb_interval_list survivors = {};
    const size_t subject_limit = parameters->preliminary_limit;
    size_t survivor_count = 0, max_survivor_count = 2 * subject_limit;
    for (size_t i = 0; i < intervals->count; i++) {
        sb_query_interval *interval = sb_query_intervals_get(intervals, i);
        interval->overhang = (int32_t)((interval->end - interval->start) * overhang);
        survivor_count -= insert_interval(&inserted, intervals, interval, &parameters->options);
        if (!interval->remaining_count) continue;
        SB_PUSH(survivors, interval);
        if (++survivor_count <= max_survivor_count) continue;
        keep_best_subjects(&survivors, subject_limit);
        survivor_count = survivors.count;
        max_survivor_count = 2 * survivor_count;
    }
    free(survivors.data);
    sb_hsp_index_release(&inserted.index);
}
