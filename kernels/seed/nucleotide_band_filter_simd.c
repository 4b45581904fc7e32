/* A vertical gap directly after a horizontal gap scores the same as the reverse order, so that
 * transition is omitted. This shortens the dependency chain between adjacent cells to two
 * operations. */
#include "kernels/seed/nucleotide_band_filter.h"
#include "kernels/simd/vec.h"

constexpr int WIDTH = 2 * SB_DNA_BAND_HALF_WIDTH + 1;

SB_INLINE void unpack_bases(const uint8_t *packed, vec *bases) {
    const vec bytes = v_load(packed), mask = V(set1_epi8)(3);
    bases[0] = v_and(V(srli_epi16)(bytes, 6), mask);
    bases[1] = v_and(V(srli_epi16)(bytes, 4), mask);
    bases[2] = v_and(V(srli_epi16)(bytes, 2), mask);
    bases[3] = v_and(bytes, mask);
}

static void score_vector(sb_dna_band_scoring scoring, sb_dna_band_batch *batch, int lane) {
    vec query[SB_DNA_BAND_ROWS], subject[SB_DNA_BAND_HALF_WIDTH + SB_DNA_BAND_COLUMNS],
        h_row[WIDTH], f_row[WIDTH + 1];
    for (int i = 0; i < SB_DNA_BAND_HALF_WIDTH; i++) subject[i] = v_zero();
    for (int i = 0; i < SB_DNA_BAND_ROWS; i += 4)
        unpack_bases(&batch->query[i / 4][lane], &query[i]);
    for (int i = 0; i < SB_DNA_BAND_COLUMNS; i += 4)
        unpack_bases(&batch->subject[i / 4][lane], &subject[SB_DNA_BAND_HALF_WIDTH + i]);

    const int8_t scores_by_xor[16] = {scoring.reward, scoring.penalty, scoring.penalty,
                                      scoring.penalty};
    const vec table = v_load_broadcast(scores_by_xor), min_score = V(set1_epi8)(INT8_MIN);
    const vec open_extend = V(set1_epi8)(scoring.gap_open_extend),
              extend = V(set1_epi8)(scoring.gap_extend);
    for (int i = 0; i < WIDTH; i++) h_row[i] = f_row[i] = min_score;
    h_row[SB_DNA_BAND_HALF_WIDTH] = v_zero();
    for (int i = SB_DNA_BAND_HALF_WIDTH + 1; i < WIDTH; i++)
        h_row[i] =
            V(subs_epi8)(h_row[i - 1], i == SB_DNA_BAND_HALF_WIDTH + 1 ? open_extend : extend);
    f_row[SB_DNA_BAND_HALF_WIDTH] = h_row[SB_DNA_BAND_HALF_WIDTH + 1];
    f_row[WIDTH] = min_score;

    vec best = v_zero(), row_max = min_score;
    for (int row = 0; row < SB_DNA_BAND_ROWS; row++) {
        vec e_score = row_max = min_score;
        SB_UNROLL
        for (int i = 0; i < WIDTH; i++) {
            const vec substitution = V(shuffle_epi8)(table, v_xor(query[row], subject[row + i]));
            const vec h_partial = V(max_epi8)(V(adds_epi8)(h_row[i], substitution), f_row[i + 1]),
                      open_score = V(subs_epi8)(h_partial, open_extend);
            h_row[i] = V(max_epi8)(h_partial, e_score);
            f_row[i] = V(max_epi8)(V(subs_epi8)(f_row[i + 1], extend), open_score);
            e_score = V(max_epi8)(V(subs_epi8)(e_score, extend), open_score);
            row_max = V(max_epi8)(row_max, h_partial);
        }
        best = V(max_epi8)(best, row_max);
    }
    v_store(&batch->best_scores[lane], best);
    v_store(&batch->last_row_scores[lane], row_max);
}

static void score_batch(sb_dna_band_scoring scoring, sb_dna_band_batch *batch) {
    for (int lane = 0; lane < SB_DNA_BAND_LANES; lane += VEC_BYTES)
        score_vector(scoring, batch, lane);
}

const sb_dna_band_kernels SB_VARIANT(sb_dna_band_kernels) = {score_batch};
