/* The tree is complete and implicit: node 1 is the root, and node i has children 2i and 2i + 1.
 * Each leaf owns a contiguous range of at most LEAF_SIZE entries. */
#include "engine/hits/kd_tree.h"

#include "engine/base/memory.h"

constexpr int LEAF_SIZE = 16;

typedef struct {
    int64_t key;
    sb_kd_point point;
    uint32_t index;
} kd_entry;

typedef struct {
    int64_t max_key;
    sb_kd_box bounds;
    uint32_t begin, end; /* its range of entries */
} kd_node;

typedef struct {
    uint32_t entry, leaf;
} kd_location;

struct sb_kd_tree {
    size_t leaf_count; /* a power of 2; also the index of the first leaf */
    kd_node *nodes;
    kd_entry *entries;
    kd_location *locations; /* by point index */
};

static sb_kd_box compute_bounds(const kd_entry *entries, uint32_t begin, uint32_t end) {
    sb_kd_box bounds = {{INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN}};
    for (uint32_t i = begin; i < end; i++)
        for (int axis = 0; axis < 2; axis++) {
            bounds.min[axis] = SB_MIN(bounds.min[axis], entries[i].point.coordinates[axis]);
            bounds.max[axis] = SB_MAX(bounds.max[axis], entries[i].point.coordinates[axis]);
        }
    return bounds;
}

/* Hoare's quickselect: partitions the entries from `first` to `last` around position `median`. */
static void partition_entries(kd_entry *entries, int64_t first, int64_t last, int64_t median,
                              int axis) {
    while (first < last) {
        const int32_t pivot = entries[median].point.coordinates[axis];
        int64_t left = first, right = last;
        while (left <= right) {
            while (entries[left].point.coordinates[axis] < pivot) left++;
            while (entries[right].point.coordinates[axis] > pivot) right--;
            if (left > right) break;
            const kd_entry swapped = entries[left];
            entries[left++] = entries[right];
            entries[right--] = swapped;
        }
        if (right < median) first = left;
        if (median < left) last = right;
    }
}

static void build_subtree(sb_kd_tree *tree, size_t node, uint32_t begin, uint32_t end, int axis) {
    tree->nodes[node] =
        (kd_node){SB_KD_NO_KEY, compute_bounds(tree->entries, begin, end), begin, end};
    if (node >= tree->leaf_count) {
        for (uint32_t i = begin; i < end; i++)
            tree->locations[tree->entries[i].index] = (kd_location){i, (uint32_t)node};
        return;
    }
    const uint32_t median = begin + (end - begin) / 2;
    partition_entries(tree->entries, begin, (int64_t)end - 1, median, axis);
    build_subtree(tree, 2 * node, begin, median, !axis);
    build_subtree(tree, 2 * node + 1, median, end, !axis);
}

sb_kd_tree *sb_kd_tree_create(const sb_kd_point *points, uint32_t point_count) {
    size_t leaf_count = 1;
    while (leaf_count * LEAF_SIZE < point_count) leaf_count *= 2;
    sb_kd_tree *tree = SB_NEW(sb_kd_tree, 1);
    *tree = (sb_kd_tree){leaf_count, SB_NEW(kd_node, 2 * leaf_count), SB_NEW(kd_entry, point_count),
                         SB_NEW(kd_location, point_count)};
    for (uint32_t i = 0; i < point_count; i++)
        tree->entries[i] = (kd_entry){SB_KD_NO_KEY, points[i], i};
    build_subtree(tree, 1, 0, point_count, 0);
    return tree;
}

void sb_kd_tree_destroy(sb_kd_tree *tree) {
    if (!tree) return;
    free(tree->nodes);
    free(tree->entries);
    free(tree->locations);
    free(tree);
}

void sb_kd_tree_set_key(sb_kd_tree *tree, uint32_t index, int64_t key) {
    const kd_location location = tree->locations[index];
    kd_node *nodes = tree->nodes;
    tree->entries[location.entry].key = key;
    int64_t max_key = key;
    for (uint32_t i = nodes[location.leaf].begin; i < nodes[location.leaf].end; i++)
        max_key = SB_MAX(max_key, tree->entries[i].key);
    for (size_t node = location.leaf; node && nodes[node].max_key != max_key; node /= 2) {
        nodes[node].max_key = max_key;
        max_key = SB_MAX(max_key, nodes[node ^ 1].max_key);
    }
}

int64_t sb_kd_tree_get_max_key(const sb_kd_tree *tree) { return tree->nodes[1].max_key; }

static bool intersects_box(const sb_kd_box *a, const sb_kd_box *b) {
    return (a->min[0] <= b->max[0]) & (b->min[0] <= a->max[0]) & (a->min[1] <= b->max[1]) &
           (b->min[1] <= a->max[1]);
}

static bool matches_query(const kd_entry *entry, const sb_kd_query *query) {
    const int32_t x = entry->point.coordinates[0], y = entry->point.coordinates[1];
    return intersects_box(&(sb_kd_box){{x, y}, {x, y}}, &query->box) &
           (entry->index < query->index_limit);
}

/* The child with the greater key is visited first, so a subtree inside the box costs one
 * descent. */
int64_t sb_kd_tree_find_max_key(const sb_kd_tree *tree, const sb_kd_query *query) {
    const kd_node *nodes = tree->nodes;
    int64_t max_key = query->default_key;
    size_t stack[32]; /* one sibling for each level */
    stack[0] = 1;
    for (size_t depth = 1; depth;) {
        size_t node = stack[--depth];
        while (nodes[node].max_key > max_key && intersects_box(&nodes[node].bounds, &query->box)) {
            if (node >= tree->leaf_count) {
                for (uint32_t i = nodes[node].begin; i < nodes[node].end; i++) {
                    const kd_entry *entry = &tree->entries[i];
                    const int64_t key = matches_query(entry, query) ? entry->key : SB_KD_NO_KEY;
                    max_key = SB_MAX(max_key, key);
                }
                break;
            }
            node = 2 * node + (nodes[2 * node + 1].max_key > nodes[2 * node].max_key);
            stack[depth++] = node ^ 1;
        }
    }
    return max_key;
}
