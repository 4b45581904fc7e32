/* A vector holds one flank column of many subject positions. For one query position, a column then
 * costs one shuffle of that residue's score row and one add. */
#include "kernels/seed/seed_join.h"
#include "kernels/simd/vec_transpose.h"

#include <string.h>

static_assert(SB_FLANK_STEP * SB_MAX_REDUCED_SCORE <= INT8_MAX, "a step's sum must not wrap");

constexpr int COLUMNS = SB_FLANK_LEFT + SB_FLANK_RIGHT;
constexpr int TILE_VECTORS = SB_SUBJECT_TILE_SIZE / VEC_BYTES;
/* The query positions and subject vectors that advance together; their scores fill the registers.
 * Each query position costs scalar instructions, so a block takes as many vectors as it can. */
constexpr int QUERY_UNROLL = 4;
constexpr int VECTOR_UNROLL = TILE_VECTORS < 4 ? TILE_VECTORS : 4;
constexpr int MAX_BLOCK_SCORES = SB_VECTOR_BITS == 512 ? 8 : 4;
constexpr int SEEDS_PER_BATCH = 48; /* query positions between calls of collect_hits */

/* Flanks to prefetch. A burst of prefetches would stall, so each step issues a small number, which
 * overlap with its arithmetic. */
typedef struct {
    const uint8_t *flanks;
    const uint32_t *next, *end;
} prefetch_queue;

SB_INLINE prefetch_queue make_prefetch_queue(const sb_subject_tile *tile, const uint8_t *subjects) {
    return (prefetch_queue){subjects - SB_FLANK_LEFT, tile->prefetch_positions,
                            tile->prefetch_positions + tile->prefetch_count};
}

SB_INLINE void prefetch_flanks(prefetch_queue *prefetches, const int max_count) {
    for (int i = 0; i < max_count && prefetches->next < prefetches->end; i++, prefetches->next++) {
        __builtin_prefetch(prefetches->flanks + *prefetches->next, 0, 2);
        __builtin_prefetch(prefetches->flanks + *prefetches->next + COLUMNS - 1, 0, 2);
    }
}

static void load_tile(sb_subject_tile *tile, const uint8_t *subjects, const uint32_t *positions,
                      size_t count) {
    memcpy(tile->positions, positions, count * sizeof *positions);
    memset(tile->positions + count, 0, 16 * sizeof *positions);
    tile->count = count;
    prefetch_queue prefetches = make_prefetch_queue(tile, subjects);
    for (size_t lane = 0; lane < count; lane += VEC_BYTES) {
        for (int column = 0; column < COLUMNS; column += VEC_BYTES) {
            vec *submatrix = (vec *)&tile->flanks[column][lane];
            for (size_t lane_offset = 0; lane_offset < VEC_BYTES && lane + lane_offset < count;
                 lane_offset += 16) {
                prefetch_flanks(&prefetches, VEC_BYTES / 8);
                v_gather_rows(subjects - SB_FLANK_LEFT + column,
                              tile->positions + lane + lane_offset,
                              submatrix + lane_offset * TILE_VECTORS, TILE_VECTORS);
            }
            SB_UNROLL for (size_t i = 0; i < 16; i++) {
                v_transpose_subvectors(submatrix + i * TILE_VECTORS, 16 * TILE_VECTORS);
            }
        }
    }
    tile->prefetch_positions = prefetches.next;
    tile->prefetch_count = (size_t)(prefetches.end - prefetches.next);
}

typedef vec8 score_vectors[QUERY_UNROLL][VECTOR_UNROLL];

/* Extends through one flank, starting from the scores in best, and updates best. */
SB_INLINE void extend_flank(score_vectors best, const vec *flanks, const int vector_count,
                            const uint16_t *const queries[QUERY_UNROLL], const int query_count,
                            const sb_reduced_score_row *score_rows, const int first,
                            const int direction, int column_count, prefetch_queue *prefetches) {
    prefetch_flanks(prefetches, 8);
    score_vectors score;
    SB_UNROLL for (int q = 0; q < query_count; q++) {
        SB_UNROLL for (int v = 0; v < vector_count; v++) score[q][v] = best[q][v];
    }
    for (ptrdiff_t offset = 0; offset < column_count; offset += SB_FLANK_STEP) {
        const ptrdiff_t min_column =
            direction > 0 ? first + offset : first - offset - (SB_FLANK_STEP - 1);
        SB_UNROLL for (int q = 0; q < query_count; q++) {
            /* Scalar loads compete with vector loads, so a step's row indexes are loaded at once.
             */
            uint64_t row_indexes;
            memcpy(&row_indexes, queries[q] + min_column, sizeof row_indexes);
            vec rows[SB_FLANK_STEP];
            SB_UNROLL for (int step = 0; step < SB_FLANK_STEP; step++) {
                rows[step] = v_load(score_rows + (uint16_t)(row_indexes >> 16 * step));
            }
            SB_UNROLL for (int v = 0; v < vector_count; v++) {
                /* More execution ports have a wrapping add than a saturating one. */
                vec8 sum = {};
                SB_UNROLL for (int step = 0; step < SB_FLANK_STEP; step++) {
                    sum += v8_shuffle(rows[step], flanks[(min_column + step) * TILE_VECTORS + v]);
                }
                score[q][v] = v8_add(score[q][v], sum);
                best[q][v] = v8_max(best[q][v], score[q][v]);
            }
        }
    }
}

/* The lanes of one vector that exceed the cutoff. Most vectors have none, so masks are appended
 * without a branch and decoded later. */
typedef struct {
    uint64_t lane_mask;
    uint32_t query_position, first_lane;
} hit_mask;

/* Scores up to QUERY_UNROLL seeds with equal flanks against vector_count vectors of the tile.
 * Appends the nonzero masks, and returns the new end of masks. */
SB_INLINE hit_mask *score_block(const sb_subject_tile *tile, size_t lane, const int vector_count,
                                const sb_sequence_blocks *blocks, const sb_query_seed *seeds,
                                const int seed_count, prefetch_queue *prefetches, hit_mask *masks) {
    const uint16_t *queries[QUERY_UNROLL];
    const bool is_short = seeds->has_short_flanks;
    score_vectors best;
    SB_UNROLL for (int q = 0; q < seed_count; q++) {
        queries[q] = blocks->queries + seeds[q].position;
        SB_UNROLL for (int v = 0; v < vector_count; v++) best[q][v] = v8_broadcast(0);
    }
    const vec *flanks = (const vec *)&tile->flanks[SB_FLANK_LEFT][lane];
    extend_flank(best, flanks, vector_count, queries, seed_count, blocks->reduced_rows, -1, -1,
                 is_short ? SB_SHORT_FLANK_LEFT : SB_FLANK_LEFT, prefetches);
    extend_flank(best, flanks, vector_count, queries, seed_count, blocks->reduced_rows, 0, 1,
                 is_short ? SB_SHORT_FLANK_RIGHT : SB_FLANK_RIGHT, prefetches);
    SB_UNROLL for (int q = 0; q < seed_count; q++) {
        sb_query_seed seed = seeds[q];
        vec cutoff = V(set1_epi8)(seed.ungapped_cutoff);
        SB_UNROLL for (int v = 0; v < vector_count; v++) {
            uint64_t lane_mask = v8_compare_greater((vec)best[q][v], cutoff);
            *masks = (hit_mask){lane_mask, seed.position, (uint32_t)lane + (uint32_t)v * VEC_BYTES};
            masks += lane_mask != 0;
        }
    }
    return masks;
}

/* Scores `seeds` against vector_count vectors of the tile, from `lane` on. */
SB_INLINE hit_mask *score_seeds(const sb_subject_tile *tile, size_t lane, const int vector_count,
                                const sb_sequence_blocks *blocks, const sb_query_seed *seeds,
                                size_t seed_count, prefetch_queue *prefetches, hit_mask *masks) {
    const size_t block_size = MAX_BLOCK_SCORES / vector_count < QUERY_UNROLL
                                  ? (size_t)(MAX_BLOCK_SCORES / vector_count)
                                  : QUERY_UNROLL;
    for (size_t q = 0, count; q < seed_count; q += count) {
        count = 1;
        while (count < block_size && q + count < seed_count &&
               seeds[q + count].has_short_flanks == seeds[q].has_short_flanks)
            count++;
        for (size_t ahead = q + QUERY_UNROLL;
             ahead < seed_count && ahead < q + QUERY_UNROLL + count; ahead++) {
            const uint16_t *query = blocks->queries + seeds[ahead].position;
            __builtin_prefetch(query - SB_FLANK_LEFT);
            __builtin_prefetch(query);
            __builtin_prefetch(query + SB_FLANK_RIGHT - 1);
        }
        SB_UNROLL for (int constant_count = QUERY_UNROLL; constant_count > 0; constant_count--) {
            if ((size_t)constant_count <= block_size && count == (size_t)constant_count)
                masks = score_block(tile, lane, vector_count, blocks, seeds + q, constant_count,
                                    prefetches, masks);
        }
    }
    return masks;
}

/* Converts masks to seed hits, one lane of every mask per pass: most masks have a single bit set,
 * so the branches are predictable. */
static sb_seed_hit *collect_hits(const sb_subject_tile *tile, hit_mask *masks, size_t count,
                                 sb_seed_hit *out) {
    while (count) {
        size_t remaining = 0;
        for (size_t i = 0; i < count; i++) {
            hit_mask mask = masks[i];
            size_t lane = mask.first_lane + (size_t)__builtin_ctzll(mask.lane_mask);
            *out = (sb_seed_hit){mask.query_position, tile->positions[lane]};
            out += lane < tile->count;
            mask.lane_mask &= mask.lane_mask - 1;
            masks[remaining] = mask;
            remaining += mask.lane_mask != 0;
        }
        count = remaining;
    }
    return out;
}

static size_t join_seeds(sb_subject_tile *tile, const sb_sequence_blocks *blocks,
                         const sb_query_seed *seeds, size_t seed_count, sb_seed_hit *out) {
    prefetch_queue prefetches = make_prefetch_queue(tile, blocks->subjects);
    sb_seed_hit *end = out;
    for (size_t batch_start = 0; batch_start < seed_count; batch_start += SEEDS_PER_BATCH) {
        hit_mask masks[SEEDS_PER_BATCH * TILE_VECTORS + 1], *next = masks;
        const size_t count =
            seed_count - batch_start < SEEDS_PER_BATCH ? seed_count - batch_start : SEEDS_PER_BATCH;
        for (size_t lane = 0; lane < tile->count; lane += VECTOR_UNROLL * VEC_BYTES) {
            const size_t vector_count = (tile->count - lane - 1) / VEC_BYTES + 1;
            SB_UNROLL for (int constant_count = 1; constant_count <= VECTOR_UNROLL;
                           constant_count++) {
                if (constant_count ==
                    (vector_count < VECTOR_UNROLL ? (int)vector_count : VECTOR_UNROLL))
                    next = score_seeds(tile, lane, constant_count, blocks, seeds + batch_start,
                                       count, &prefetches, next);
            }
        }
        end = collect_hits(tile, masks, (size_t)(next - masks), end);
    }
    prefetch_flanks(&prefetches, SB_SUBJECT_TILE_SIZE);
    tile->prefetch_count = 0;
    return (size_t)(end - out);
}

const sb_join_kernels SB_VARIANT(sb_join_kernels) = {load_tile, join_seeds};
