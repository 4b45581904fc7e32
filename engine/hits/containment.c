/* Protein HSPs are indexed as rectangles. In a DNA tandem repeat nearly all rectangles intersect,
 * so DNA HSPs are indexed as subject intervals, in one layer for each band of diagonals. */
#include "engine/hits/containment.h"

#include "engine/hits/purge.h"

constexpr uint32_t BAND_WIDTH = 128;
constexpr int32_t MIN_INDEXED_SCRIPT_LENGTH = 1000; /* shorter: realigning costs no more */

/* A DNA HSP is indexed by the bands of its start and end diagonals, and each ungapped run of its
 * edit script by its exact diagonal. */
typedef enum { BY_START, BY_END, BY_UNGAPPED_RUN } layer_kind;

static uint64_t get_layer(layer_kind kind, const sb_hsp *hsp, int32_t diagonal) {
    const uint64_t band = (uint32_t)diagonal / (kind == BY_UNGAPPED_RUN ? 1 : BAND_WIDTH);
    return band << 3 | (uint64_t)hsp->context << 2 | kind;
}

static uint64_t get_endpoint_layer(layer_kind kind, const sb_hsp *hsp, int32_t diagonal_offset) {
    const int32_t diagonal = kind == BY_START ? hsp->query_start - hsp->subject_start
                                              : hsp->query_end - hsp->subject_end;
    return get_layer(kind, hsp, diagonal + diagonal_offset);
}

void sb_containment_set_release(sb_containment_set *set) {
    free(set->hsps.data);
    sb_hsp_index_release(&set->index);
}

static bool is_better(const sb_hsp *new_hsp, const sb_hsp *old_hsp) {
    if (new_hsp->score != old_hsp->score) return new_hsp->score > old_hsp->score;
    const int32_t length_difference =
        (new_hsp->query_end - new_hsp->query_start) - (old_hsp->query_end - old_hsp->query_start);
    return length_difference ? length_difference < 0
                             : new_hsp->subject_end - new_hsp->subject_start <
                                   old_hsp->subject_end - old_hsp->subject_start;
}

/* Returns false if an HSP of `set` with the same start (or end, by `kind`) takes precedence over
 * `hsp`. Otherwise marks any such HSP as removed and returns true. */
static inline bool resolve_shared_endpoint(sb_containment_set *set, layer_kind kind,
                                           const sb_hsp *hsp) {
    const int32_t position = kind == BY_START ? hsp->subject_start : hsp->subject_end;
    sb_hsp_search search =
        set->diagonal_limit
            ? sb_hsp_index_search(
                  &set->index,
                  sb_make_interval_area(get_endpoint_layer(kind, hsp, 0), position, position))
            : sb_hsp_index_search_array(&set->index, set->hsps.data, 0, set->hsps.count,
                                        sb_hsp_get_endpoint(hsp, kind == BY_END));
    while (sb_hsp_search_next(&search)) {
        sb_hsp *old_hsp = &set->hsps.data[search.id];
        if (!sb_hsps_share_endpoint(hsp, old_hsp, kind == BY_END)) continue;
        if (!is_better(hsp, old_hsp)) return false;
        old_hsp->score = SB_HSP_REMOVED;
    }
    return true;
}

static void insert_interval(sb_containment_set *set, uint64_t layer, int32_t min, int32_t max) {
    sb_hsp_index_insert(&set->index, sb_make_interval_area(layer, min, max),
                        (uint32_t)set->hsps.count);
}

static void insert_ungapped_runs(sb_containment_set *set, const sb_hsp *hsp,
                                 const sb_edit_op *script) {
    int32_t query_position = hsp->query_start, subject_position = hsp->subject_start;
    for (uint32_t i = 1; i <= script[0]; i++) {
        const int32_t subject_span = sb_edit_get_subject_length(script[i]);
        if (sb_edit_get_type(script[i]) == SB_EDIT_MATCH && subject_span)
            insert_interval(set, get_layer(BY_UNGAPPED_RUN, hsp, query_position - subject_position),
                            subject_position, subject_position + subject_span - 1);
        query_position += sb_edit_get_query_length(script[i]);
        subject_position += subject_span;
    }
}

void sb_containment_set_add_hsp(sb_containment_set *set, const sb_hsp *hsp,
                                const sb_edit_op *script) {
    if (!resolve_shared_endpoint(set, BY_START, hsp) || !resolve_shared_endpoint(set, BY_END, hsp))
        return;
    for (layer_kind kind = BY_START; set->diagonal_limit && kind <= BY_END; kind++)
        insert_interval(set, get_endpoint_layer(kind, hsp, 0), hsp->subject_start,
                        hsp->subject_end);
    if (script && hsp->subject_end - hsp->subject_start >= MIN_INDEXED_SCRIPT_LENGTH)
        insert_ungapped_runs(set, hsp, script);
    SB_PUSH(set->hsps, *hsp);
}

/* Returns whether an HSP with an interval in `layer` at the subject `position` contains `hsp`. */
static bool is_contained_in_layer(sb_containment_set *set, uint64_t layer, int32_t position,
                                  const sb_hsp *hsp, int32_t diagonal_limit) {
    sb_hsp_search search =
        sb_hsp_index_search(&set->index, sb_make_interval_area(layer, position, position));
    while (sb_hsp_search_next(&search))
        if (sb_hsp_is_contained(hsp, &set->hsps.data[search.id], 1, diagonal_limit)) return true;
    return false;
}

static bool contains_dna_hsp(sb_containment_set *set, const sb_hsp *hsp) {
    const int32_t limit = set->diagonal_limit;
    for (layer_kind kind = BY_START; kind <= BY_END; kind++) {
        const uint64_t low = get_endpoint_layer(kind, hsp, -limit),
                       high = get_endpoint_layer(kind, hsp, limit);
        if (is_contained_in_layer(set, low, hsp->subject_start, hsp, limit) ||
            (high != low && is_contained_in_layer(set, high, hsp->subject_start, hsp, limit)))
            return true;
    }
    return is_contained_in_layer(
        set, get_layer(BY_UNGAPPED_RUN, hsp, hsp->query_seed - hsp->subject_seed),
        hsp->subject_seed, hsp, 0);
}

bool sb_containment_set_contains_hsp(sb_containment_set *set, const sb_hsp *hsp) {
    if (!set->hsps.count) return false;
    if (set->diagonal_limit) return contains_dna_hsp(set, hsp);
    sb_hsp_search search = sb_hsp_index_search_array(
        &set->index, set->hsps.data, 0, set->hsps.count, sb_hsp_get_endpoint(hsp, false));
    while (sb_hsp_search_next(&search)) {
        const sb_hsp *other = &set->hsps.data[search.id];
        if (sb_hsp_contains_ranges(other, hsp) && other->context / 3 == hsp->context / 3 &&
            other->score >= hsp->score)
            return true;
    }
    return false;
}
