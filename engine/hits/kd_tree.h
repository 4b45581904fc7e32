/* A k-d tree over fixed 2D points with mutable keys, for range maximum queries. An update takes
 * O(log n) time and a query O(sqrt n). A tree belongs to one thread. */
#pragma once

#include <stdint.h>

/* The key of a point that no query returns. */
#define SB_KD_NO_KEY INT64_MIN

typedef struct {
    int32_t coordinates[2];
} sb_kd_point;

/* Both bounds are inclusive. */
typedef struct {
    int32_t min[2], max[2];
} sb_kd_box;

typedef struct {
    sb_kd_box box;
    uint32_t index_limit; /* only points with a lower index match */
    int64_t default_key;  /* the result if no matching point has a greater key */
} sb_kd_query;

typedef struct sb_kd_tree sb_kd_tree;

/* Copies the points. Every key starts as SB_KD_NO_KEY. */
sb_kd_tree *sb_kd_tree_create(const sb_kd_point *points, uint32_t point_count);
void sb_kd_tree_destroy(sb_kd_tree *tree); /* accepts nullptr */

/* `index` refers to the array that was passed to sb_kd_tree_create. */
void sb_kd_tree_set_key(sb_kd_tree *tree, uint32_t index, int64_t key);

/* Returns the maximum key of all points, in O(1) time. */
int64_t sb_kd_tree_get_max_key(const sb_kd_tree *tree);

/* Returns the maximum key of the points that match the query. */
int64_t sb_kd_tree_find_max_key(const sb_kd_tree *tree, const sb_kd_query *query);
