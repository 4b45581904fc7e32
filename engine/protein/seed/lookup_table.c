#include "engine/protein/seed/lookup_table.h"

#include "engine/protein/seed/neighborhood.h"

#include <string.h>

/* A lookup table under construction, whose entries are contiguous. */
typedef struct {
    const sb_query_block *queries;
    size_t prefix_count;
    uint32_t *last_letter_masks, *entry_counts; /* indexed by prefix */
    SB_ARRAY(uint32_t) entries;
    size_t max_entries;
    double seed_rate_budget; /* remaining seeds per subject letter */
} table_builder;

/* Adds the words that extend `node` by one last letter. `frequency` is the background frequency of
 * `prefix`. Only entries of this prefix separate two entries of one word, so their distance always
 * fits in an entry. */
static void add_words(table_builder *builder, const sb_word_node *node, uint32_t prefix,
                      double frequency) {
    uint32_t last_letter_mask = 0;
    for (size_t mask_index = 0; mask_index < node->branches.count; mask_index++)
        for (int reduced_letter = 0; reduced_letter < SB_REDUCED_ALPHABET_SIZE; reduced_letter++)
            last_letter_mask |=
                (uint32_t)(node->branches.data[mask_index].masks[reduced_letter] != 0)
                << reduced_letter;
    size_t first = builder->entries.count,
           end = first + (size_t)__builtin_popcount(last_letter_mask);
    uint32_t *entries =
        SB_RESERVE(builder->entries, first + SB_REDUCED_ALPHABET_SIZE * node->seeds.count);
    for (uint32_t remaining_mask = last_letter_mask; remaining_mask;
         remaining_mask &= remaining_mask - 1, first++) {
        const int reduced_letter = __builtin_ctz(remaining_mask);
        size_t last = first, count = 0;
        for (size_t mask_index = 0; mask_index < node->branches.count; mask_index++) {
            for (uint64_t bits = node->branches.data[mask_index].masks[reduced_letter]; bits;
                 bits &= bits - 1) {
                if (count++) {
                    entries[last] |= (uint32_t)(end - last) << SB_ENTRY_POSITION_BITS;
                    last = end++;
                }
                entries[last] =
                    node->seeds.data[64 * mask_index + (size_t)__builtin_ctzll(bits)].position;
            }
        }
        builder->seed_rate_budget -=
            (double)count * frequency * builder->queries->plan->reduced_frequency[reduced_letter];
    }
    builder->last_letter_masks[prefix] = last_letter_mask;
    builder->entry_counts[prefix] = (uint32_t)(end - builder->entries.count);
    builder->entries.count = end;
}

/* Adds all words below `node`, using the array elements after it for its descendants. Returns false
 * if the table exceeds max_entries or seed_rate_budget. */
static bool add_subtree(table_builder *builder, sb_word_node *node, uint32_t prefix,
                        double frequency) {
    const sb_seed_plan *plan = builder->queries->plan;
    if (node->depth + 1 == plan->shape.weight) {
        add_words(builder, node, prefix, frequency);
        return builder->seed_rate_budget >= 0 && builder->entries.count <= builder->max_entries;
    }
    for (uint32_t reduced_letter = 0; reduced_letter < SB_REDUCED_ALPHABET_SIZE; reduced_letter++)
        if (sb_word_node_fill_child(node + 1, builder->queries, node, reduced_letter) &&
            !add_subtree(builder, node + 1, prefix << 4 | reduced_letter,
                         frequency * plan->reduced_frequency[reduced_letter]))
            return false;
    return true;
}

static size_t count_units(size_t entry_count, int unit_bits) {
    return (entry_count + ((size_t)1 << unit_bits) - 1) >> unit_bits;
}

static size_t count_total_units(const table_builder *builder, int unit_bits) {
    size_t unit_count = 0;
    for (size_t prefix = 0; prefix < builder->prefix_count; prefix++)
        unit_count += count_units(builder->entry_counts[prefix], unit_bits);
    return unit_count;
}

/* Aligns each prefix's entries to the smallest unit with which every start offset fits in the upper
 * bits of `prefixes`. */
static sb_word_lookup_table pack_table(const table_builder *builder) {
    int unit_bits = 0;
    while (count_total_units(builder, unit_bits) > UINT32_MAX >> SB_REDUCED_ALPHABET_SIZE)
        unit_bits++;
    uint32_t *prefixes = SB_NEW(uint32_t, builder->prefix_count);
    uint32_t *entries = SB_NEW(uint32_t, count_total_units(builder, unit_bits) << unit_bits);
    const uint32_t *source = builder->entries.data;
    for (size_t prefix = 0, unit = 0; prefix < builder->prefix_count;
         source += builder->entry_counts[prefix++]) {
        prefixes[prefix] =
            (uint32_t)unit << SB_REDUCED_ALPHABET_SIZE | builder->last_letter_masks[prefix];
        memcpy(entries + (unit << unit_bits), source,
               builder->entry_counts[prefix] * sizeof *entries);
        unit += count_units(builder->entry_counts[prefix], unit_bits);
    }
    return (sb_word_lookup_table){prefixes, unit_bits, entries};
}

double sb_lookup_table_init(sb_word_lookup_table *table, const sb_query_block *queries,
                            size_t memory_limit, double max_seed_rate) {
    const size_t position_count = (size_t)queries->tile_count * SB_QUERY_TILE_SIZE;
    const size_t prefix_count = (size_t)1 << 4 * (queries->plan->shape.weight - 1);
    /* An entry or a prefix takes about three uint32_t in the builder and the table together. */
    const size_t capacity = memory_limit / (3 * sizeof(uint32_t));
    if (position_count > 1 << SB_ENTRY_POSITION_BITS || prefix_count > capacity) return -1;

    table_builder builder = {queries,
                             prefix_count,
                             SB_NEW(uint32_t, prefix_count),
                             SB_NEW(uint32_t, prefix_count),
                             .max_entries = capacity - prefix_count,
                             .seed_rate_budget = max_seed_rate};
    SB_RESERVE(builder.entries, 1);
    sb_word_node path[SB_MAX_SEED_WEIGHT] = {};
    sb_word_node_fill_root(path, queries, 0, queries->tile_count);
    const bool fits = add_subtree(&builder, path, 0, 1);
    if (fits) *table = pack_table(&builder);
    sb_word_nodes_release(path, countof(path));
    free(builder.last_letter_masks);
    free(builder.entry_counts);
    free(builder.entries.data);
    return fits ? max_seed_rate - builder.seed_rate_budget : -1;
}

void sb_lookup_table_release(sb_word_lookup_table *table) {
    free((void *)table->prefixes);
    free((void *)table->entries);
}

/* Each iteration of the while loop takes one entry of every found word. A loop over each word's
 * entries would have an unpredictable trip count. */
void sb_lookup_table_find_seeds(const sb_word_lookup_table *table, const sb_seed_plan *plan,
                                const uint8_t *subjects, uint32_t first, size_t count,
                                const sb_seed_queues *queues) {
    const sb_word_kernels *kernels = sb_word_kernels_select(plan->model->isa);
    const sb_seed_queues local_queues = *queues;
    for (const size_t end = first + count; first < end; first += SB_WORD_CHUNK_SIZE) {
        sb_word_matches found;
        sb_word_list list;
        size_t word_count =
            kernels->list_words(subjects + first, SB_MIN(end - first, SB_WORD_CHUNK_SIZE),
                                &plan->shape, UINT16_MAX, list);
        kernels->look_up_words(table, list, word_count, &found);
        while ((word_count = found.count)) {
            kernels->pop_entries(table, &found, list);
            for (size_t i = 0; i < word_count; i++)
                sb_seed_queues_push(&local_queues, list[i] % (1 << SB_WORD_KEY_BITS),
                                    first + (list[i] >> SB_WORD_KEY_BITS));
        }
    }
}
