/* BLAST+ stores the surviving HSPs in a binary tree over the query, and compares only some of the
 * overlapping pairs: a new HSP with those on its path from the root, and then with those below it.
 * Which HSPs survive therefore depends on the tree, so this tree has the same shape. */
#include "engine/hits/culling.h"

constexpr int SPLIT_COUNT = 20; /* a leaf with this many intervals is split */

typedef struct tree_node {
    int64_t start, end;
    struct tree_node *children[2];
    sb_interval_list intervals;
} tree_node;

static int64_t get_length(const sb_query_interval *interval) {
    return interval->end - interval->start;
}

/* Returns whether `a` overlaps at least half of `b` and is better by a weighted comparison of score
 * and length. Ties are broken by score, then by lower OID, then by lower subject start. */
static bool is_dominating(const sb_query_interval *a, const sb_query_interval *b) {
    const int64_t overlap = SB_MIN(a->end, b->end) - SB_MAX(a->start, b->start);
    if (2 * overlap < get_length(b)) return false;
    const __int128 advantage = (__int128)a->hsp->score * (2 * get_length(a) + get_length(b)) -
                               (__int128)b->hsp->score * (get_length(a) + 2 * get_length(b));
    if (advantage) return advantage > 0;
    if (a->hsp->score != b->hsp->score) return a->hsp->score > b->hsp->score;
    return a->oid != b->oid ? a->oid < b->oid : a->hsp->subject_start <= b->hsp->subject_start;
}

static tree_node *create_node(int64_t start, int64_t end) {
    tree_node *node = SB_NEW(tree_node, 1);
    *node = (tree_node){.start = start, .end = end};
    return node;
}

static void destroy_tree(tree_node *node) {
    if (!node) return;
    destroy_tree(node->children[0]);
    destroy_tree(node->children[1]);
    free(node->intervals.data);
    free(node);
}

static bool is_leaf(const tree_node *node) { return !node->children[0] && !node->children[1]; }

static int64_t get_midpoint(const tree_node *node) { return (node->start + node->end) / 2; }

/* Returns the index of the child whose range contains the interval, or -1. */
static int find_child_index(const tree_node *node, const sb_query_interval *interval) {
    const int64_t midpoint = get_midpoint(node);
    return interval->end < midpoint ? 0 : interval->start > midpoint ? 1 : -1;
}

static void split_leaf(tree_node *node) {
    const int64_t bounds[] = {node->start, get_midpoint(node), node->end};
    size_t kept_count = 0;
    for (size_t i = 0; i < node->intervals.count; i++) {
        sb_query_interval *interval = node->intervals.data[i];
        const int child_index = find_child_index(node, interval);
        if (child_index < 0) {
            node->intervals.data[kept_count++] = interval;
            continue;
        }
        if (!node->children[child_index])
            node->children[child_index] = create_node(bounds[child_index], bounds[child_index + 1]);
        SB_PUSH(node->children[child_index]->intervals, interval);
    }
    node->intervals.count = kept_count;
}

/* Decrements remaining_count of each interval in the subtree that `inserted` dominates, and removes
 * those that reach 0. */
static void cull_subtree(tree_node *node, const sb_query_interval *inserted) {
    const int child_index = is_leaf(node) ? -1 : find_child_index(node, inserted);
    for (int i = 0; i < 2; i++) {
        tree_node *child = node->children[i];
        if (!child || child_index == 1 - i) continue;
        cull_subtree(child, inserted);
        if (child->intervals.count || !is_leaf(child)) continue;
        destroy_tree(child);
        node->children[i] = nullptr;
    }
    if (child_index >= 0) return;
    size_t kept_count = 0;
    for (size_t i = 0; i < node->intervals.count; i++) {
        sb_query_interval *interval = node->intervals.data[i];
        interval->remaining_count -= interval != inserted && is_dominating(inserted, interval);
        if (interval->remaining_count > 0) node->intervals.data[kept_count++] = interval;
    }
    node->intervals.count = kept_count;
}

static void insert_interval(tree_node *node, sb_query_interval *interval) {
    for (;;) {
        for (size_t i = 0; i < node->intervals.count; i++)
            if (is_dominating(node->intervals.data[i], interval) && !--interval->remaining_count)
                return;
        const int child_index = find_child_index(node, interval);
        if (child_index < 0 || !node->children[child_index]) break;
        node = node->children[child_index];
    }
    const bool was_leaf = is_leaf(node);
    SB_PUSH(node->intervals, interval);
    cull_subtree(node, interval);
    if (was_leaf && node->intervals.count >= SPLIT_COUNT) split_leaf(node);
}

void sb_cull_intervals(sb_query_intervals *intervals, const sb_query *query, int culling_limit) {

    const bool can_cull = (size_t)culling_limit < intervals->count;
    tree_node *roots[SB_MAX_CONTEXTS] = {};
    for (size_t i = 0; can_cull && i < intervals->count; i++) {
        sb_query_interval *interval = sb_query_intervals_get(intervals, i);
        tree_node **root = &roots[interval->layer];
        if (!*root) *root = create_node(0, query->contexts[interval->hsp->context].length);
        interval->remaining_count = culling_limit;
        insert_interval(*root, interval);
    }
    for (size_t i = 0; i < SB_MAX_CONTEXTS; i++) destroy_tree(roots[i]);
}
