#include "engine/protein/seed/neighborhood.h"

#include "engine/protein/seed/threshold_offsets.h"

/* Returns the best word score at `position` minus the threshold; negative if it cannot be a
 * seed. */
static int compute_score_margin(const sb_query_block *queries, const sb_context_entry *entry,
                                uint32_t position) {
    const sb_seed_plan *plan = queries->plan;
    const uint8_t *masked = entry->context->masked + (position - entry->block_offset);
    int score_margin = -entry->thresholds.word - queries->threshold_offsets[position];
    if (queries->threshold_offsets[position] == SB_NO_SEED_OFFSET) return -1;
    bool matches_itself = true;
    for (int k = 0; k < plan->shape.weight; k++) {
        int offset = plan->shape.offsets[k];
        uint16_t row = queries->rows[position + (uint32_t)offset];
        if (row == SB_SENTINEL_ROW || masked[offset]) return -1;
        score_margin += queries->word_rows[row].best_score;
        matches_itself &= queries->word_rows[row].best_score > 0;
    }
    return matches_itself ? SB_MAX(score_margin, 0) : score_margin;
}

sb_query_seed sb_compute_query_seed(const sb_query_block *queries, uint32_t position) {
    const sb_context_entry *entry = sb_get_tile_context(queries, position / SB_QUERY_TILE_SIZE);
    return (sb_query_seed){position, (int16_t)compute_score_margin(queries, entry, position),
                           (int8_t)(entry->thresholds.ungapped - 1),
                           entry->thresholds.has_short_flanks};
}

bool sb_is_seed(const sb_query_block *queries, sb_query_seed seed, const uint8_t *subject) {
    const sb_spaced_seed *shape = &queries->plan->shape;
    int score_margin = seed.score_margin;
    for (int k = 0; k < shape->weight; k++) {
        const uint32_t offset = (uint32_t)shape->offsets[k], reduced_letter = subject[offset] & 15U;
        if (reduced_letter == SB_REDUCED_OTHER) return false;
        score_margin -=
            queries->word_rows[queries->rows[seed.position + offset]].deficits[reduced_letter];
    }
    return score_margin >= 0 && sb_word_is_unmasked(shape, subject);
}

static void find_branches(sb_word_node *node, const sb_query_block *queries) {
    const sb_seed_plan *plan = queries->plan;
    if (node->depth == plan->shape.weight) return;
    node->branches.count = (node->seeds.count + 63) / 64;
    sb_word_kernels_select(plan->model->isa)
        ->find_letters_within_margin(
            node->seeds.data, node->seeds.count, queries->rows + plan->shape.offsets[node->depth],
            queries->word_rows, SB_RESERVE(node->branches, node->branches.count));
}

void sb_word_node_fill_root(sb_word_node *root, const sb_query_block *queries, uint32_t first_tile,
                            uint32_t end_tile) {
    root->depth = 0;
    root->seeds.count = 0;
    for (uint32_t position = first_tile * SB_QUERY_TILE_SIZE;
         position < end_tile * SB_QUERY_TILE_SIZE; position++) {
        const sb_query_seed seed = sb_compute_query_seed(queries, position);
        if (seed.score_margin >= 0) SB_PUSH(root->seeds, seed);
    }
    find_branches(root, queries);
}

bool sb_word_node_fill_child(sb_word_node *child, const sb_query_block *queries,
                             const sb_word_node *parent, uint32_t reduced_letter) {
    const sb_word_scores *scores = queries->word_rows;
    const uint16_t *rows = queries->rows + queries->plan->shape.offsets[parent->depth];
    sb_query_seed *out = SB_RESERVE(child->seeds, parent->seeds.count);
    /* Most nodes are leaves, which need no score margin, so skip the deficit lookup for them. */
    const bool is_leaf = parent->depth + 1 == queries->plan->shape.weight;
    for (size_t mask_index = 0; mask_index < parent->branches.count; mask_index++) {
        const sb_query_seed *seeds = parent->seeds.data + 64 * mask_index;
        for (uint64_t bits = parent->branches.data[mask_index].masks[reduced_letter]; bits;
             bits &= bits - 1, out++) {
            const sb_query_seed *seed = &seeds[__builtin_ctzll(bits)];
            *out = *seed;
            if (!is_leaf)
                out->score_margin =
                    (int16_t)(seed->score_margin -
                              scores[rows[seed->position]].deficits[reduced_letter]);
        }
    }
    child->depth = parent->depth + 1;
    child->seeds.count = (size_t)(out - child->seeds.data);
    find_branches(child, queries);
    return child->seeds.count > 0;
}

void sb_word_nodes_release(sb_word_node *nodes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(nodes[i].seeds.data);
        free(nodes[i].branches.data);
    }
}
