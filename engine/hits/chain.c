/* Removing HSPs cannot increase the weight of any chain. A chain that has lost a member therefore
 * keeps its old weight as an upper bound, and is recomputed only when a range maximum query returns
 * that bound. */
#include "engine/hits/chain.h"

#include "engine/hits/kd_tree.h"
#include "engine/stats/sum_statistics.h"

enum { SMALL_GAPS, ANY_GAPS, KIND_COUNT };
constexpr int MAX_TRIM = (SB_LINK_OVERLAP + 1) / 2;
constexpr int MAX_SMALL_GAP = SB_LINK_GAP + SB_LINK_OVERLAP + 1;
constexpr size_t MIN_TASK_NODES = 1000;

#define NO_NODE UINT32_MAX

typedef struct {
    sb_hsp hsp;
    int strand_key;
    int32_t query_start, query_end, subject_start, subject_end; /* trimmed, to allow overlaps */
    double normalized_score;
} chain_node;

/* The best chain of one kind that starts at a node. The chains form a forest, in which a node's
 * parent is its successor. */
typedef struct {
    int64_t weight; /* sum over the members of (score - cutoff) */
    double normalized_score;
    double evalue; /* cached; negative until it is computed */
    uint32_t size;
    uint32_t successor, first_child, next_sibling;
    bool is_valid; /* if false, the node is in no list of children */
} hsp_chain;

/* The chains of one kind. */
typedef struct {
    int32_t cutoff, max_gap;
    hsp_chain *chains; /* by node index */
    sb_kd_tree *tree;  /* the start points of the remaining nodes, with keys from encode_key */
} chain_index;

/* The HSPs of one pair of strands, by descending query start. */
typedef struct {
    const sb_link_parameters *pair;
    const sb_context *context; /* of the first HSP; its lengths are used for all three frames */
    sb_chain_cutoffs cutoffs;
    chain_node *nodes;
    chain_index indexes[KIND_COUNT];
    int first_kind;  /* ANY_GAPS if the sequences are too short for SMALL_GAPS */
    uint32_t *stack; /* capacity: one entry for each node */
} strand_group;

static int compare_nodes(const void *first, const void *second) {
    const chain_node *x = first, *y = second;
    const sb_hsp *a = &x->hsp, *b = &y->hsp;
    const int32_t keys[][2] = {{x->strand_key, y->strand_key},
                               {b->query_start, a->query_start},
                               {b->query_end, a->query_end},
                               {b->subject_start, a->subject_start},
                               {b->score, a->score},
                               {a->context, b->context},
                               {a->subject_frame, b->subject_frame}};
    for (size_t i = 0; i < countof(keys); i++)
        if (keys[i][0] != keys[i][1]) return SB_COMPARE(keys[i][0], keys[i][1]);
    return 0;
}

static chain_node make_node(const sb_link_parameters *pair, const sb_hsp *hsp) {
    const int32_t trim = SB_MIN((hsp->query_end - hsp->query_start) / 4, MAX_TRIM);
    return (chain_node){.hsp = *hsp,
                        .strand_key = sb_link_get_strand_key(pair, hsp),
                        .query_start = hsp->query_start + trim,
                        .query_end = hsp->query_end - trim,
                        .subject_start = hsp->subject_start + trim,
                        .subject_end = hsp->subject_end - trim,
                        .normalized_score = sb_normalize_score(
                            pair->model, &pair->contexts[hsp->context], hsp->score)};
}

/* Keys order chains by weight, and then by node index, which is their low 32 bits. */
static int64_t encode_key(int64_t weight, uint32_t node_index) {
    return SB_MIN(weight, INT32_MAX) * (INT64_C(1) << 32) + node_index;
}

static int32_t add_saturating(int32_t a, int32_t b) {
    return (int32_t)SB_MIN((int64_t)a + b, INT32_MAX);
}

/* Returns the node with the maximum positive weight that can follow `head`, or NO_NODE. */
static uint32_t find_successor(const strand_group *group, const chain_index *index, uint32_t head) {
    const chain_node *head_node = &group->nodes[head];
    if (head_node->hsp.score <= index->cutoff) return NO_NODE;
    const sb_kd_query query = {
        .box = {.min = {head_node->query_end + 1, head_node->subject_end + 1},
                .max = {add_saturating(head_node->query_end, index->max_gap),
                        add_saturating(head_node->subject_end, index->max_gap)}},
        .index_limit = head,
        .default_key = encode_key(0, NO_NODE)};
    return (uint32_t)sb_kd_tree_find_max_key(index->tree, &query);
}

static void set_successor(const strand_group *group, chain_index *index, uint32_t head,
                          uint32_t successor) {
    hsp_chain empty = {.first_child = NO_NODE};
    hsp_chain *tail = successor == NO_NODE ? &empty : &index->chains[successor];
    index->chains[head] = (hsp_chain){
        .weight = tail->weight + group->nodes[head].hsp.score - index->cutoff,
        .normalized_score = tail->normalized_score + group->nodes[head].normalized_score,
        .evalue = -1,
        .size = tail->size + 1,
        .successor = successor,
        .first_child = NO_NODE,
        .next_sibling = tail->first_child,
        .is_valid = true};
    tail->first_child = head;
    sb_kd_tree_set_key(index->tree, head, encode_key(index->chains[head].weight, head));
}

/* Computes the chain of `head`, and first those of the invalid nodes that might follow it. */
static void compute_chain(const strand_group *group, chain_index *index, uint32_t head) {
    group->stack[0] = head;
    for (size_t depth = 1; depth;) {
        const uint32_t successor = find_successor(group, index, group->stack[depth - 1]);
        if (successor == NO_NODE || index->chains[successor].is_valid)
            set_successor(group, index, group->stack[--depth], successor);
        else
            group->stack[depth++] = successor;
    }
}

/* Returns the head of the chain with the maximum weight. At least one node must remain. */
static uint32_t find_best_chain(const strand_group *group, chain_index *index) {
    for (;;) {
        const uint32_t head = (uint32_t)sb_kd_tree_get_max_key(index->tree);
        if (index->chains[head].is_valid) return head;
        compute_chain(group, index, head);
    }
}

static double compute_evalue(const strand_group *group, const hsp_chain *chain, int kind) {
    const sb_scoring_model *model = group->pair->model;
    const uint32_t subject_length = group->pair->subject_length;
    if (chain->size == 1)
        return sb_single_chain_evalue(model, group->context, chain->normalized_score);
    return sb_get_chain_choice_factor(group->cutoffs) *
           (kind == SMALL_GAPS ? sb_compute_linked_evalue : sb_compute_large_gap_evalue)(
               model, group->context, chain->size, chain->normalized_score, subject_length);
}

/* Removes a node from the index, and invalidates every chain that contains it. */
static void remove_node(const strand_group *group, chain_index *index, uint32_t node_index) {
    hsp_chain *chains = index->chains;
    sb_kd_tree_set_key(index->tree, node_index, SB_KD_NO_KEY);
    if (!chains[node_index].is_valid) return;
    /* The node stays in its successor's list of children: it is never linked again. */
    group->stack[0] = node_index;
    for (size_t depth = 1; depth;) {
        hsp_chain *parent = &chains[group->stack[--depth]];
        parent->is_valid = false;
        for (uint32_t child = parent->first_child; child != NO_NODE;
             child = chains[child].next_sibling)
            if (chains[child].is_valid) group->stack[depth++] = child;
    }
}

/* Removes the best chain of the kind with the lower E-value, and returns its size. */
static uint32_t extract_chain(strand_group *group) {
    const hsp_chain *best = nullptr, *best_chains = nullptr;
    for (int kind = group->first_kind; kind < KIND_COUNT; kind++) {
        chain_index *index = &group->indexes[kind];
        hsp_chain *chain = &index->chains[find_best_chain(group, index)];
        if (chain->evalue < 0) chain->evalue = compute_evalue(group, chain, kind);
        if (best && best->evalue <= chain->evalue) continue;
        best = chain;
        best_chains = index->chains;
        if (best->evalue == 0) break; /* the other kind cannot be lower, so skip recomputing it */
    }
    for (uint32_t member = (uint32_t)(best - best_chains); member != NO_NODE;
         member = best_chains[member].successor) {
        group->nodes[member].hsp.evalue = best->evalue;
        group->nodes[member].hsp.linked_count = (uint16_t)SB_MIN(best->size, UINT16_MAX);
        for (int kind = group->first_kind; kind < KIND_COUNT; kind++)
            remove_node(group, &group->indexes[kind], member);
    }
    return best->size;
}

static void link_strand_group(const sb_link_parameters *pair, sb_chain_cutoffs cutoffs,
                              chain_node *nodes, uint32_t node_count) {
    strand_group group = {
        .pair = pair,
        .context = &pair->contexts[nodes->hsp.context],
        .cutoffs = cutoffs,
        .nodes = nodes,
        .indexes = {[SMALL_GAPS] = {.cutoff = cutoffs.small_gap, .max_gap = MAX_SMALL_GAP},
                    [ANY_GAPS] = {.cutoff = cutoffs.large_gap, .max_gap = INT32_MAX}},
        .first_kind = cutoffs.small_gap ? SMALL_GAPS : ANY_GAPS,
        .stack = SB_NEW(uint32_t, node_count)};
    sb_kd_point *points = SB_NEW(sb_kd_point, node_count);
    for (uint32_t i = 0; i < node_count; i++)
        points[i] = (sb_kd_point){{nodes[i].query_start, nodes[i].subject_start}};
    for (chain_index *index = group.indexes + group.first_kind; index < group.indexes + KIND_COUNT;
         index++) {
        index->chains = SB_NEW(hsp_chain, node_count);
        index->tree = sb_kd_tree_create(points, node_count);
        for (uint32_t i = 0; i < node_count; i++) compute_chain(&group, index, i);
    }
    free(points);

    for (uint32_t remaining = node_count; remaining;) remaining -= extract_chain(&group);

    for (int kind = 0; kind < KIND_COUNT; kind++) {
        free(group.indexes[kind].chains);
        sb_kd_tree_destroy(group.indexes[kind].tree);
    }
    free(group.stack);
}

void sb_hsps_link_chains(const sb_link_parameters *pair, sb_hsp *hsps, size_t hsp_count) {
    if (!hsp_count) return;
    chain_node *nodes = SB_NEW(chain_node, hsp_count);
    for (size_t i = 0; i < hsp_count; i++) nodes[i] = make_node(pair, &hsps[i]);
    qsort(nodes, hsp_count, sizeof *nodes, compare_nodes);

    const sb_chain_cutoffs cutoffs = sb_compute_chain_cutoffs(
        pair->model, pair->contexts, pair->context_count, pair->subject_length);
    for (size_t begin = 0, end = 1; begin < hsp_count; end++) {
        if (end < hsp_count && nodes[end].strand_key == nodes[begin].strand_key) continue;
#pragma omp task if (end - begin >= MIN_TASK_NODES) /* threads without a pair of their own help */
        link_strand_group(pair, cutoffs, nodes + begin, (uint32_t)(end - begin));
        begin = end;
    }
#pragma omp taskwait
    for (size_t i = 0; i < hsp_count; i++) hsps[i] = nodes[i].hsp;
    free(nodes);
}
