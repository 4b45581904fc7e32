/* Prepares the input of xdrop_batch_rows.h for one block of BLOCK_ROWS rows: subject residues as
 * striped lookup keys, and query residues as pointers to the score rows that the keys index. */
#pragma once

#include "kernels/align/xdrop_batch_rows.h"

/* Returns for how many key vectors one 16-byte subject load supplies two bytes of a subvector. */
SB_INLINE int get_keys_per_load(band_shape shape) {
    return shape.lane_size == 1 && shape.depth > 8 ? SUBVEC_BYTES - shape.depth : 8;
}

/* The current subject position of each band in a vector group. */
typedef struct {
    const uint8_t *positions[SUBVEC_COUNT]; /* the residue of the band's first cell */
    unsigned backward_mask;                 /* one bit per subvector */
} subject_cursors;

/* Sets sources[i] to the lowest address of residues [first, first + count) of subvector i's
 * subject, counted in the direction of its extension. */
SB_INLINE void compute_addresses(const subject_cursors *subjects, int first, int count,
                                 const uint8_t **sources) {
    SB_UNROLL
    for (int subvector = 0; subvector < SUBVEC_COUNT; subvector++)
        sources[subvector] =
            subjects->positions[subvector] + first -
            (int)(subjects->backward_mask >> subvector & 1) * (2 * first + count - 1);
}

#define V_PAIR_INDEX(b, unused) ((b) % SUBVEC_BYTES / 2)
#define V_ODD_MASK(b, unused) ((b) % 2 * 255)

/* Reverses the bytes of the subvectors whose extensions run backward. */
SB_INLINE vec reverse_backward_subvectors(const subject_cursors *subjects, vec v) {
    const vec forward = v_load_broadcast(subvec_get_shift_indexes(0));
    const vec backward = v_xor(forward, lanes_broadcast(1, SUBVEC_BYTES - 1));
    return V(shuffle_epi8)(v, subvec_blend(subjects->backward_mask, backward, forward));
}

/* Builds the key vectors from index first on, by transposition. Backward subjects are also loaded
 * in memory order, and their lanes are reversed at the end. */
SB_INLINE void gather_keys(band_shape shape, const subject_cursors *subjects, int first,
                           subvec_array *keys) {
    static const v_bytes pair_indexes = {V_BYTES(V_PAIR_INDEX, 0)}, odd = {V_BYTES(V_ODD_MASK, 0)};
    const int count = get_keys_per_load(shape);
    const vec pair_index = subvec_blend(
        subjects->backward_mask, V(sub_epi8)(lanes_broadcast(1, count - 1), v_load(&pair_indexes)),
        v_load(&pair_indexes));
    const vec indexes = V(add_epi8)(
        pair_index, v_and(v_load(&odd), lanes_broadcast(1, (2 - shape.lane_size) * shape.depth)));
    const uint8_t *sources[SUBVEC_COUNT];
    compute_addresses(subjects, first, get_band_width(shape) - shape.depth + count, sources);
    vec pairs[8];
    SB_UNROLL
    for (int i = 0; i < 8; i++)
        pairs[i] = V(shuffle_epi8)(subvec_load(sources, i * get_band_width(shape) / 8), indexes);
    subvec_transpose(pairs);
    SB_UNROLL
    for (int k = 0; k < count; k++)
        if (first + k < shape.depth)
            keys[first + k].vector = subvec_make_lookup_keys(
                shape.lane_size, reverse_backward_subvectors(subjects, pairs[k]));
}

/* Builds the keys of one block: lane l of keys[k] represents residue l * depth + k, and row r
 * starts at keys[r]. Reads up to SUBVEC_BYTES residues on both sides of the band. */
SB_INLINE void make_keys(band_shape shape, const subject_cursors *subjects, subvec_array *keys) {
    SB_UNROLL
    for (int first = 0; first < shape.depth; first += get_keys_per_load(shape))
        gather_keys(shape, subjects, first, keys);

    /* The last key vector of each later row is an earlier vector shifted by one lane. */
    const uint8_t *sources[SUBVEC_COUNT];
    compute_addresses(subjects, get_band_width(shape), SUBVEC_BYTES, sources);
    const vec next = reverse_backward_subvectors(subjects, subvec_load(sources, 0));
    const vec shift_indexes = v_load_broadcast(subvec_get_shift_indexes(shape.lane_size));
    SB_UNROLL
    for (int r = 0; r < BLOCK_ROWS - 1; r++) {
        const vec residues = shape.lane_size == 1 ? next
                             : r < 8              ? V(unpacklo_epi8)(next, next)
                                                  : V(unpackhi_epi8)(next, next);
        const int byte_offset = r * shape.lane_size % SUBVEC_BYTES + shape.lane_size - SUBVEC_BYTES;
        const vec last = V(shuffle_epi8)(subvec_make_lookup_keys(shape.lane_size, residues),
                                         v_load_broadcast(subvec_get_shift_indexes(byte_offset)));
        keys[shape.depth + r].vector =
            v8_blend(shift_indexes, last, V(shuffle_epi8)(keys[r].vector, shift_indexes));
    }
}

#define V_ROW_RESIDUE(b, first, step) ((b) % 8 ? SHUFFLE_ZERO : (first) + (step) * ((b) / 8))

/* Sets rows to the addresses of the table rows of BLOCK_ROWS residues, in reverse order if
 * backward. */
SB_INLINE void compute_row_addresses(int lane_size, const uint8_t *table, const uint8_t *residues,
                                     bool backward, const uint8_t **rows) {
    static_assert(sizeof *rows == 8, "a pointer must fill a 64-bit lane");
    static const v_bytes index_table[2][2] = {
        {{V_BYTES(V_ROW_RESIDUE, 0, 1)}, {V_BYTES(V_ROW_RESIDUE, 8, 1)}},
        {{V_BYTES(V_ROW_RESIDUE, 15, -1)}, {V_BYTES(V_ROW_RESIDUE, 7, -1)}}};
    const vec codes = v_load_broadcast(residues), base = v64_broadcast((int64_t)(uintptr_t)table);
    SB_UNROLL
    for (int r = 0; r < BLOCK_ROWS; r += VEC_BYTES / 8) {
        const vec row_indexes =
            V(shuffle_epi8)(codes, v_load((const uint8_t *)index_table[backward] + 8 * r));
        v_store(rows + r, V(add_epi64)(base, lane_size == 1 ? V(slli_epi64)(row_indexes, 5)
                                                            : V(slli_epi64)(row_indexes, 6)));
    }
}
