/* A wavefront advances by one vector of diagonals at a time. Each live diagonal is then extended
 * over its matches: eight bases in one comparison, and whole vectors if all eight match. */
#include "kernels/align/greedy.h"
#include "kernels/simd/vec_nucleotide.h"

#include <endian.h>
#include <string.h>

constexpr int LANES = VEC_BYTES / 4;
constexpr int UNREACHABLE = SB_GREEDY_UNREACHABLE;

/* Unreachable cells on each side of a wavefront, so that the next one can read adjacent diagonals
 * without bounds checks. */
constexpr int BORDER = 2;

/* Returns the number of leading matches in the next eight bases, or -1 if all eight match. */
SB_INLINE int32_t count_matches_8(const uint8_t *query, const uint8_t *subject, bool backward) {
    uint64_t a, b;
    memcpy(&a, backward ? query - 7 : query, sizeof a);
    memcpy(&b, backward ? subject - 7 : subject, sizeof b);
    if (__builtin_expect(a == b, 0)) return -1;
    return (backward ? __builtin_clzll(le64toh(a ^ b)) : __builtin_ctzll(le64toh(a ^ b))) / 8;
}

SB_INLINE int32_t count_matches(const uint8_t *query, const uint8_t *subject, bool backward) {
    for (int32_t length = 0;; length += VEC_BYTES) {
        const int32_t offset = backward ? 1 - VEC_BYTES - length : length;
        const uint64_t mismatch_mask =
            v8_compare_equal(v_load(query + offset), v_load(subject + offset)) ^
            UINT64_MAX >> (64 - VEC_BYTES);
        if (mismatch_mask)
            return length + (backward ? __builtin_clzll(mismatch_mask) - (64 - VEC_BYTES)
                                      : __builtin_ctzll(mismatch_mask));
    }
}

SB_INLINE vec make_diagonal_vector(int32_t low) {
    static const int32_t ramp[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return V(add_epi32)(v_load(ramp), V(set1_epi32)(low));
}

/* Returns a vector that is negative in the lanes to prune: those with a diagonal above high,
 * outside the sequences, or with row + column < min_antidiagonal. */
SB_INLINE vec compute_margins(const sb_xdrop_extension *extension, vec column, vec diagonal,
                              int32_t min_antidiagonal, int32_t high) {
    const vec row = V(add_epi32)(column, diagonal);
    vec margins = V(sub_epi32)(V(add_epi32)(row, column), V(set1_epi32)(min_antidiagonal));
    margins = v_or(margins, V(sub_epi32)(V(set1_epi32)(extension->subject_length), column));
    margins = v_or(margins, V(sub_epi32)(V(set1_epi32)(extension->query_length), row));
    return v_or(margins, V(sub_epi32)(V(set1_epi32)(high), diagonal));
}

SB_INLINE vec prune_columns(vec margins, vec columns) {
    return v32_select_greater(v_zero(), margins, V(set1_epi32)(UNREACHABLE), columns);
}

/* Loads the columns of state on LANES diagonals from low, or UNREACHABLE outside the wavefront.
 * Affine gap costs need this check because the ranges of source wavefronts may be far apart. */
SB_INLINE vec load_columns(const sb_greedy_wavefront *wavefront, int state, int32_t low) {
    if (low > wavefront->max_diagonal || low + LANES <= wavefront->min_diagonal)
        return V(set1_epi32)(UNREACHABLE);
    const vec diagonal = make_diagonal_vector(low);
    const vec margins = v_or(V(sub_epi32)(diagonal, V(set1_epi32)(wavefront->min_diagonal)),
                             V(sub_epi32)(V(set1_epi32)(wavefront->max_diagonal), diagonal));
    return prune_columns(margins, v_load(wavefront->columns + state * wavefront->stride +
                                         (low - wavefront->min_diagonal)));
}

/* The wavefronts from which a mismatch, a gap opening and a gap extension start. */
typedef struct {
    const sb_greedy_wavefront *mismatch, *gap_open, *gap_extend;
} source_wavefronts;

/* On entry, wavefront spans every diagonal that sources can reach. Sets the entry column of each,
 * and shrinks the range to the live diagonals. */
SB_INLINE void advance_wavefront(bool is_affine, const sb_xdrop_extension *extension,
                                 source_wavefronts sources, int32_t min_antidiagonal,
                                 sb_greedy_wavefront *wavefront) {
    const vec one = V(set1_epi32)(1);
    const int32_t low = wavefront->min_diagonal, high = wavefront->max_diagonal,
                  stride = wavefront->stride;
    int32_t *const cells = wavefront->columns, first = 0, last = -1;
    for (int32_t i = 0; low + i <= high; i += LANES) {
        vec same_diagonal, above, below;
        if (is_affine) {
            same_diagonal = load_columns(sources.mismatch, SB_GREEDY_BEST, low + i);
            above =
                V(max_epi32)(load_columns(sources.gap_open, SB_GREEDY_BEST, low + i + 1),
                             load_columns(sources.gap_extend, SB_GREEDY_QUERY_GAP, low + i + 1));
            below =
                V(max_epi32)(load_columns(sources.gap_open, SB_GREEDY_BEST, low + i - 1),
                             load_columns(sources.gap_extend, SB_GREEDY_SUBJECT_GAP, low + i - 1));
        } else {
            const int32_t *previous = sources.mismatch->columns + i - 1;
            same_diagonal = v_load(previous), above = v_load(previous + 1),
            below = v_load(previous - 1);
        }
        const vec column =
            V(max_epi32)(V(add_epi32)(V(max_epi32)(same_diagonal, above), one), below);
        const vec margins = compute_margins(extension, column, make_diagonal_vector(low + i),
                                            min_antidiagonal, high);
        v_store(cells + i, prune_columns(margins, column));
        if (is_affine) {
            v_store(cells + SB_GREEDY_QUERY_GAP * stride + i,
                    prune_columns(margins, V(add_epi32)(above, one)));
            v_store(cells + SB_GREEDY_SUBJECT_GAP * stride + i, prune_columns(margins, below));
        }
        const uint64_t live_mask =
            v8_compare_greater(margins, V(set1_epi8)(-1)) & UINT64_MAX / 15 * 8;
        if (!live_mask) continue;
        if (last < 0) first = i + __builtin_ctzll(live_mask) / 4;
        last = i + (63 - __builtin_clzll(live_mask)) / 4;
    }
    wavefront->columns += first, wavefront->min_diagonal = low + first,
                                 wavefront->max_diagonal = low + last;
    for (int32_t i = 1; i <= BORDER && !is_affine; i++)
        cells[first - i] = cells[last + i] = UNREACHABLE;
}

/* Returns a wavefront, without cells, that spans every diagonal reachable from sources. */
SB_INLINE sb_greedy_wavefront compute_diagonal_range(bool is_affine, source_wavefronts sources) {
    const sb_greedy_wavefront *wavefronts[] = {sources.mismatch, sources.gap_open,
                                               sources.gap_extend};
    sb_greedy_wavefront wavefront = {.min_diagonal = -UNREACHABLE, .max_diagonal = UNREACHABLE};
    for (int i = 0; i < (is_affine ? 3 : 1); i++) {
        if (wavefronts[i]->min_diagonal > wavefronts[i]->max_diagonal) continue;
        wavefront.min_diagonal = wavefronts[i]->min_diagonal - 1 < wavefront.min_diagonal
                                     ? wavefronts[i]->min_diagonal - 1
                                     : wavefront.min_diagonal;
        wavefront.max_diagonal = wavefronts[i]->max_diagonal + 1 > wavefront.max_diagonal
                                     ? wavefronts[i]->max_diagonal + 1
                                     : wavefront.max_diagonal;
    }
    wavefront.stride =
        wavefront.min_diagonal > wavefront.max_diagonal
            ? 0
            : (wavefront.max_diagonal - wavefront.min_diagonal + LANES) / LANES * LANES;
    return wavefront;
}

/* Extends each live cell of wavefront over its matches, and returns the maximum row + column. */
SB_INLINE int32_t extend_matches(const sb_xdrop_extension *extension, bool backward,
                                 const sb_greedy_wavefront *wavefront,
                                 sb_greedy_match_run *longest_run) {
    const ptrdiff_t step = backward ? -1 : 1;
    const uint8_t *const subject = extension->subject;
    const uint8_t *query = extension->query + extension->query_offset +
                           step * wavefront->min_diagonal; /* for column 0 */
    int32_t *cell = wavefront->columns,
            *const last = cell + (wavefront->max_diagonal - wavefront->min_diagonal), furthest = 0;
    for (int32_t diagonal = wavefront->min_diagonal; cell <= last;
         diagonal++, cell++, query += step) {
        const ptrdiff_t column = *cell;
        if (__builtin_expect(column < 0, 0)) continue;
        int32_t length = count_matches_8(query + step * column, subject + step * column, backward);
        if (__builtin_expect(length < 0, 0)) {
            length = count_matches(query + step * column, subject + step * column, backward);
            if (length > longest_run->length)
                *longest_run =
                    (sb_greedy_match_run){(int32_t)column + diagonal, (int32_t)column, length};
        }
        const int32_t antidiagonal = 2 * (*cell = (int32_t)column + length) + diagonal;
        furthest = antidiagonal > furthest ? antidiagonal : furthest;
    }
    return furthest;
}

static void set_end_point(sb_xdrop_extension *extension, const sb_greedy_wavefront *wavefront,
                          int32_t antidiagonal) {
    int32_t diagonal = wavefront->min_diagonal;
    while (2 * wavefront->columns[diagonal - wavefront->min_diagonal] + diagonal != antidiagonal)
        diagonal++;
    extension->subject_extent = wavefront->columns[diagonal - wavefront->min_diagonal];
    extension->query_extent = extension->subject_extent + diagonal;
}

SB_INLINE bool extend_specialized(bool is_affine, bool backward, sb_greedy_scoring scoring,
                                  sb_xdrop_extension *extension, sb_greedy_match_run *longest_run) {
    static const sb_greedy_wavefront empty_wavefront = {.min_diagonal = -UNREACHABLE,
                                                        .max_diagonal = UNREACHABLE};
    const int32_t lag = sb_greedy_get_xdrop_lag(scoring),
                  start = count_matches(extension->query + extension->query_offset,
                                        extension->subject, backward);
    const int32_t max_cost =
        scoring.mismatch > scoring.gap_open_extend ? scoring.mismatch : scoring.gap_open_extend;
    const int32_t origin[] = {UNREACHABLE, UNREACHABLE, start, UNREACHABLE,
                              UNREACHABLE}; /* gap states are in the border */
    int32_t *cells = memcpy((int32_t *)extension->workspace + LANES, origin, sizeof origin);
    sb_greedy_wavefront *wavefront = sb_greedy_get_wavefronts(extension),
                        *best_wavefront = wavefront;
    int32_t best = 2 * scoring.reward * start, best_antidiagonal = 2 * start;
    *wavefront = (sb_greedy_wavefront){cells + BORDER, 0, 0, 1, best};
    *longest_run = (sb_greedy_match_run){0, 0, start};
    cells += 3 * BORDER + 1;
    for (int32_t distance = 1, last_live_distance = 0; distance - last_live_distance <= max_cost;
         distance++) {
        wavefront--;
        const source_wavefronts sources = {
            distance < scoring.mismatch ? &empty_wavefront : wavefront + scoring.mismatch,
            distance < scoring.gap_open_extend ? &empty_wavefront
                                               : wavefront + scoring.gap_open_extend,
            distance < scoring.gap_extend ? &empty_wavefront : wavefront + scoring.gap_extend};
        sb_greedy_wavefront next = compute_diagonal_range(is_affine, sources);
        next.columns = cells;
        cells += is_affine ? SB_GREEDY_STATE_COUNT * next.stride
                           : next.max_diagonal - next.min_diagonal + 1 + 2 * BORDER;
        if ((void *)(cells + 2 * LANES) > (void *)wavefront) return false;
        const int32_t min_score = (distance < lag ? 0 : wavefront[lag].best_score) - scoring.xdrop +
                                  distance * scoring.cost_unit;
        advance_wavefront(is_affine, extension, sources,
                          min_score > 0 ? (min_score + scoring.reward - 1) / scoring.reward : 0,
                          &next);
        if (next.min_diagonal <= next.max_diagonal) {
            const int32_t antidiagonal = extend_matches(extension, backward, &next, longest_run),
                          score = antidiagonal * scoring.reward - distance * scoring.cost_unit;
            if (score >= best + is_affine)
                best = score, best_antidiagonal = antidiagonal, best_wavefront = wavefront;
            last_live_distance = distance;
        }
        next.best_score = best;
        *wavefront = next;
    }
    extension->score = best;
    set_end_point(extension, best_wavefront, best_antidiagonal);
    return true;
}

static bool extend(sb_greedy_scoring scoring, sb_xdrop_extension *extension,
                   sb_greedy_match_run *longest_run) {
    if (scoring.is_affine)
        return extension->step < 0
                   ? extend_specialized(true, true, scoring, extension, longest_run)
                   : extend_specialized(true, false, scoring, extension, longest_run);
    scoring.mismatch = scoring.gap_open_extend = scoring.gap_extend =
        1; /* enables constant folding */
    return extension->step < 0 ? extend_specialized(false, true, scoring, extension, longest_run)
                               : extend_specialized(false, false, scoring, extension, longest_run);
}

const sb_greedy_kernels SB_VARIANT(sb_greedy_kernels) = {extend};
