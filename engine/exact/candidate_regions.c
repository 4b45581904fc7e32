#include "engine/exact/candidate_regions.h"

#include "engine/stats/sum_statistics.h"

constexpr int LINK_MARGIN = 256;      /* residues of a linked HSP before its region starts */
constexpr int MAX_LINKED_REGIONS = 4; /* top regions used to estimate a set's E-value */

static int compare_frames(const sb_candidate_region *a, const sb_candidate_region *b) {
    if (a->query != b->query) return SB_COMPARE(a->query, b->query);
    if (a->subject.volume != b->subject.volume)
        return SB_COMPARE(a->subject.volume, b->subject.volume);
    if (a->subject.index != b->subject.index) return SB_COMPARE(a->subject.index, b->subject.index);
    return a->context != b->context ? SB_COMPARE(a->context, b->context)
                                    : SB_COMPARE(a->frame, b->frame);
}

static int compare_positions(const void *first, const void *second) {
    const sb_candidate_region *a = first, *b = second;
    const int order = compare_frames(a, b);
    return order ? order : SB_COMPARE(a->start, b->start);
}

size_t sb_merge_candidate_regions(sb_candidate_region *regions, size_t count, int32_t max_gap) {
    if (count < 2) return count;
    qsort(regions, count, sizeof *regions, compare_positions);
    sb_candidate_region *last = regions;
    for (const sb_candidate_region *next = regions + 1; next < regions + count; next++) {
        if (compare_frames(last, next) || next->start - max_gap > last->end) {
            *++last = *next;
        } else {
            last->end = SB_MAX(last->end, next->end);
            last->score = SB_MAX(last->score, next->score);
        }
    }
    return (size_t)(last - regions) + 1;
}

static const sb_context *get_context(const sb_candidate_region *region) {
    return &region->query->contexts[region->context];
}

static int get_strand_pair(const sb_candidate_region *region) {
    return 2 * (get_context(region)->frame < 0) + (region->frame < 0);
}

static int compare_strands(const void *first, const void *second) {
    const sb_candidate_region *a = first, *b = second;
    return get_strand_pair(a) != get_strand_pair(b)
               ? SB_COMPARE(get_strand_pair(a), get_strand_pair(b))
               : SB_COMPARE(a->start, b->start);
}

static int compare_scores(const void *first, const void *second) {
    const sb_candidate_region *a = first, *b = second;
    return a->score != b->score ? SB_COMPARE(b->score, a->score) : compare_positions(a, b);
}

/* Returns how many consecutive `regions`, starting with the first, are close enough to be
 * linked. */
static size_t count_linkable_regions(const sb_scoring_model *model,
                                     const sb_candidate_region *regions, size_t count) {
    size_t linkable_count = 1;
    for (int64_t end = regions->end; model->links_hsps && linkable_count < count;
         linkable_count++) {
        if (get_strand_pair(&regions[linkable_count]) != get_strand_pair(regions) ||
            regions[linkable_count].start > end + model->max_intron_length + LINK_MARGIN)
            break;
        end = SB_MAX(end, regions[linkable_count].end);
    }
    return linkable_count;
}

/* Whether `regions` could pass the preliminary E-value cutoff, assuming that any of them can be
 * linked. Sorts them by score. */
static bool can_be_significant(const sb_exact_scoring *scoring, sb_candidate_region *regions,
                               size_t count) {
    const sb_scoring_model *model = scoring->model;
    qsort(regions, count, sizeof *regions, compare_scores);
    if (regions->score >= scoring->saturation_score) return true;
    const sb_context *context = get_context(regions);
    const uint32_t subject_length = sb_get_final_subject_length(
        model, sb_volume_get_sequence_length(regions->subject.volume, regions->subject.index));
    double normalized_sum = 0;
    for (uint32_t member_count = 1; member_count <= SB_MIN(count, MAX_LINKED_REGIONS);
         member_count++) {
        const int32_t score = regions[member_count - 1].score / scoring->scale;
        normalized_sum += sb_normalize_score(model, context, score);
        const double evalue = member_count == 1
                                  ? sb_compute_evalue(model, context, score, subject_length)
                                  : sb_compute_linked_evalue(model, context, member_count,
                                                             normalized_sum, subject_length);
        if (evalue <= model->preliminary_evalue) return true;
    }
    return false;
}

size_t sb_keep_significant_regions(const sb_exact_scoring *scoring, sb_candidate_region *regions,
                                   size_t count) {
    qsort(regions, count, sizeof *regions, compare_strands);
    size_t kept_count = 0;
    for (size_t i = 0, linkable_count; i < count; i += linkable_count) {
        linkable_count = count_linkable_regions(scoring->model, regions + i, count - i);
        if (!can_be_significant(scoring, regions + i, linkable_count)) continue;
        for (size_t j = i; j < i + linkable_count; j++) regions[kept_count++] = regions[j];
    }
    return kept_count;
}
