#include "engine/hits/link.h"

#include "engine/hits/chain.h"
#include "engine/hits/purge.h"
#include "engine/stats/sum_statistics.h"

/* A linked set is a list of members in query order. Only the head's normalized_score, evalue and
 * size are kept up to date. */
typedef struct set_member {
    sb_hsp *hsp;
    struct set_member *head, *next;
    double normalized_score, evalue;
    uint32_t size;
    const struct set_member
        *visited_by; /* seed of the latest set that listed this head as a candidate */
} set_member;

typedef struct {
    const sb_link_parameters *parameters;
    int32_t max_query_gap, max_subject_gap;
    set_member *members;
    size_t member_count;
    sb_hsp_index index;     /* over the members' HSPs */
    const set_member *seed; /* the member from which the current set grows */
    SB_ARRAY(set_member *)
    candidates; /* heads of the sets that have a neighbor in the current set */
} link_state;

/* Further members can bridge a GAP_TOO_LONG, but cannot resolve a CONFLICT. */
typedef enum { LINKABLE, GAP_TOO_LONG, CONFLICT } link_status;

static bool can_follow(int32_t start, int32_t end, int32_t next_start, int32_t next_end) {
    return start < next_start && end < next_end && end - next_start <= SB_LINK_OVERLAP;
}

static link_status check_link(const link_state *state, const sb_hsp *a, const sb_hsp *b) {
    if (!can_follow(a->query_start, a->query_end, b->query_start, b->query_end) ||
        !can_follow(a->subject_start, a->subject_end, b->subject_start, b->subject_end))
        return CONFLICT;
    return b->query_start - a->query_end <= state->max_query_gap &&
                   b->subject_start - a->subject_end <= state->max_subject_gap
               ? LINKABLE
               : GAP_TOO_LONG;
}

/* Removes and returns the head of list *a or *b that starts earlier in the query. One of the lists
 * may be empty. */
static set_member *pop_earlier_member(set_member **a, set_member **b) {
    set_member **list = !*b || (*a && (*a)->hsp->query_start < (*b)->hsp->query_start) ? a : b;
    set_member *member = *list;
    *list = member->next;
    return member;
}

static link_status check_merge(const link_state *state, set_member *a, set_member *b) {
    if (sb_link_get_strand_key(state->parameters, a->hsp) !=
        sb_link_get_strand_key(state->parameters, b->hsp))
        return CONFLICT;
    link_status status = LINKABLE;
    for (const set_member *last = pop_earlier_member(&a, &b); status == LINKABLE && (a || b);) {
        const set_member *next = pop_earlier_member(&a, &b);
        status = check_link(state, last->hsp, next->hsp);
        last = next;
    }
    return status;
}

static set_member *merge_sets(set_member *a, set_member *b, double evalue) {
    const double normalized_score = a->normalized_score + b->normalized_score;
    const uint32_t size = a->size + b->size;
    set_member *head = pop_earlier_member(&a, &b), *last = head;
    for (head->head = head; a || b; last->head = head) {
        set_member *next = pop_earlier_member(&a, &b);
        last->next = next;
        last = next;
    }
    last->next = nullptr;
    head->normalized_score = normalized_score;
    head->size = size;
    head->evalue = evalue;
    return head;
}

typedef struct {
    set_member *set;
    double evalue; /* of the merged set */
} merge_candidate;

/* Replaces *best if merging `set` with `other` has a lower E-value than both *best and `other`.
 * Ties go to the lower query start, and then to the higher-scoring head. */
static void update_best_candidate(const link_state *state, const set_member *set, set_member *other,
                                  merge_candidate *best) {
    const sb_link_parameters *parameters = state->parameters;
    const double union_evalue = sb_compute_linked_evalue(
        parameters->model, &parameters->contexts[set->hsp->context], set->size + other->size,
        set->normalized_score + other->normalized_score, parameters->subject_length);
    bool is_better = union_evalue < best->evalue;
    if (best->set && union_evalue == best->evalue) {
        const int32_t start = other->hsp->query_start, best_start = best->set->hsp->query_start;
        is_better = start != best_start ? start < best_start : other < best->set;
    }
    if (is_better && union_evalue < other->evalue) *best = (merge_candidate){other, union_evalue};
}

/* Returns the area in which a successor of `hsp` starts if `is_end`, or else in which a predecessor
 * ends. */
static sb_hsp_area get_link_area(const link_state *state, const sb_hsp *hsp, bool is_end) {
    sb_hsp_area area = sb_hsp_get_endpoint(hsp, is_end);
    for (int axis = 0; axis < 2; axis++) {
        const int64_t position = area.bounds.min[axis],
                      max_gap = axis ? state->max_subject_gap : state->max_query_gap;
        area.bounds.min[axis] = (int32_t)SB_MAX(position - (is_end ? SB_LINK_OVERLAP : max_gap), 0);
        area.bounds.max[axis] =
            (int32_t)SB_MIN(position + (is_end ? max_gap : SB_LINK_OVERLAP), INT32_MAX);
    }
    return area;
}

/* Adds to state->candidates each set with an HSP that can be linked to a member of the list
 * `first`. */
static void add_candidates(link_state *state, const set_member *first) {
    for (const set_member *member = first; member; member = member->next)
        for (int is_end = 0; is_end < 2; is_end++) {
            sb_hsp_search search = sb_hsp_index_search_array(
                &state->index, state->members->hsp, 0, state->member_count,
                get_link_area(state, member->hsp, is_end));
            while (sb_hsp_search_next(&search)) {
                const set_member *other = &state->members[search.id];
                const link_status status = is_end ? check_link(state, member->hsp, other->hsp)
                                                  : check_link(state, other->hsp, member->hsp);
                if (status != LINKABLE || other->head->visited_by == state->seed) continue;
                other->head->visited_by = state->seed;
                SB_PUSH(state->candidates, other->head);
            }
        }
}

/* Returns the candidate whose union with `set` has the lowest E-value, if that is lower than the
 * E-values of both. Removes the candidates that are in `set` or conflict with it. */
static merge_candidate find_best_candidate(link_state *state, set_member *set) {
    merge_candidate best = {nullptr, set->evalue};
    size_t kept_count = 0;
    for (size_t i = 0; i < state->candidates.count; i++) {
        set_member *other = state->candidates.data[i];
        const link_status status = other->head == set ? CONFLICT : check_merge(state, set, other);
        if (status == LINKABLE) update_best_candidate(state, set, other, &best);
        if (status != CONFLICT) state->candidates.data[kept_count++] = other;
    }
    state->candidates.count = kept_count;
    return best;
}

static void grow_set(link_state *state, set_member *set) {
    state->seed = set;
    state->candidates.count = 0;
    add_candidates(state, set);
    for (merge_candidate best; set->evalue > 0 && (best = find_best_candidate(state, set)).set;) {
        add_candidates(state, best.set);
        set = merge_sets(set, best.set, best.evalue);
    }
}

/* Grows a set greedily from each HSP that is still unlinked, in order of descending score. */
static void build_linked_sets(link_state *state, sb_hsp *hsps) {
    const sb_link_parameters *parameters = state->parameters;
    sb_hsps_sort_by_score(hsps, state->member_count);
    for (size_t i = 0; i < state->member_count; i++) {
        const double score = (double)hsps[i].score / parameters->scale;
        state->members[i] =
            (set_member){.hsp = &hsps[i],
                         .head = &state->members[i],
                         .normalized_score = sb_normalize_score(
                             parameters->model, &parameters->contexts[hsps[i].context], score),
                         .evalue = hsps[i].evalue,
                         .size = 1};
    }
    for (size_t i = 0; i < state->member_count; i++)
        if (state->members[i].head->size == 1) grow_set(state, &state->members[i]);
    for (size_t i = 0; i < state->member_count; i++) {
        hsps[i].evalue = state->members[i].head->evalue;
        hsps[i].linked_count = (uint16_t)SB_MIN(state->members[i].head->size, UINT16_MAX);
    }
}

static void link_neighbors(const sb_link_parameters *parameters, sb_hsp *hsps, size_t hsp_count) {
    const sb_scoring_model *model = parameters->model;
    const bool is_subject_translated = model->options.program->subject == SB_SEQUENCE_TRANSLATED;
    link_state state = {
        .parameters = parameters,
        .max_query_gap = is_subject_translated ? SB_LINK_GAP : model->max_intron_length,
        .max_subject_gap = is_subject_translated ? model->max_intron_length : SB_LINK_GAP,
        .members = SB_NEW(set_member, hsp_count),
        .member_count = hsp_count};
    build_linked_sets(&state, hsps);
    sb_hsp_index_release(&state.index);
    free(state.candidates.data);
    free(state.members);
}

void sb_hsps_set_evalues(const sb_link_parameters *parameters, sb_hsp *hsps, size_t hsp_count) {
    const sb_scoring_model *model = parameters->model;
    if (model->uses_ungapped_chains) {
        sb_hsps_link_chains(parameters, hsps, hsp_count);
        return;
    }
    for (sb_hsp *hsp = hsps; hsp < hsps + hsp_count; hsp++) {
        hsp->linked_count = 1;
        hsp->evalue = (model->links_hsps ? sb_compute_single_hsp_evalue : sb_compute_evalue)(
            model, &parameters->contexts[hsp->context], (double)hsp->score / parameters->scale,
            parameters->subject_length);
    }
    if (model->links_hsps && hsp_count > 1) link_neighbors(parameters, hsps, hsp_count);
}
