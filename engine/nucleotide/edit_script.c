#include "engine/nucleotide/edit_script.h"

#include "engine/stats/nucleotide_scoring.h"

#include <endian.h>
#include <string.h>

void sb_script_move_seed(sb_hsp *hsp, sb_pair_bases bases) {
    constexpr int SUFFICIENT_MATCH_RUN = 16;
    const uint8_t *query = bases.query + hsp->query_seed,
                  *subject = bases.subject + (hsp->subject_seed - bases.subject_start);
    const int32_t start =
        -SB_MIN(hsp->query_seed - hsp->query_start, hsp->subject_seed - hsp->subject_start);
    const int32_t end =
        SB_MIN(hsp->query_end - hsp->query_seed, hsp->subject_end - hsp->subject_seed);
    if (start > 0 || end <= 0) return;
    int32_t match_start = 0, match_end = 0;
    while (match_end < SB_MIN(end, SB_MIN_SEED_MATCH_RUN + 1) &&
           query[match_end] == subject[match_end])
        match_end++;
    while (match_end && hsp->subject_seed + match_start > bases.subject_start &&
           match_end - match_start <= SB_MIN_SEED_MATCH_RUN &&
           query[match_start - 1] == subject[match_start - 1])
        match_start--;
    if (match_end - match_start >= SB_MIN_SEED_MATCH_RUN) return;

    int32_t max_run_length = 0, shift = 0;
    for (int32_t offset = start, run_length = 0;
         offset < end && max_run_length < SUFFICIENT_MATCH_RUN; offset++) {
        run_length = query[offset] == subject[offset] ? run_length + 1 : 0;
        if (run_length > max_run_length)
            max_run_length = run_length, shift = run_length == SUFFICIENT_MATCH_RUN
                                                     ? offset + 1 - SUFFICIENT_MATCH_RUN / 2
                                                     : offset + 1 - run_length / 2;
    }
    shift = SB_MIN(shift, end - 1);
    hsp->query_seed += shift;
    hsp->subject_seed += shift;
}

constexpr int ANCHOR_RUN_LENGTH = 12; /* an ungapped run this long is assumed to be correct */

static int32_t get_op_length(sb_edit_op op) { return (int32_t)sb_edit_get_length(op); }
static bool is_match_op(sb_edit_op op) { return sb_edit_get_type(op) == SB_EDIT_MATCH; }
static sb_edit_op make_match_op(int32_t length) {
    return sb_edit_make_op(SB_EDIT_MATCH, (uint32_t)length);
}

static void add_op_length(sb_edit_op *op, int32_t delta) {
    *op = sb_edit_make_op(sb_edit_get_type(*op), (uint32_t)(get_op_length(*op) + delta));
}

/* Removes empty operations and merges adjacent ones of the same kind. An insertion next to a
 * deletion is replaced by aligned pairs for their common length. */
static void normalize_script(sb_edit_op *script) {
    sb_edit_op *ops = script + 1;
    size_t kept_count = 0;
    for (size_t i = 0; i < script[0]; i++) {
        sb_edit_op op = ops[i];
        if (kept_count && !is_match_op(op) && !is_match_op(ops[kept_count - 1]) &&
            sb_edit_get_type(op) != sb_edit_get_type(ops[kept_count - 1])) {
            const int32_t common_length =
                SB_MIN(get_op_length(op), get_op_length(ops[kept_count - 1]));
            if (kept_count == 1) { /* the script starts with the gap */
                ops[kept_count++] = ops[0];
                ops[0] = make_match_op(0);
            }
            add_op_length(&ops[kept_count - 2], common_length);
            add_op_length(&ops[kept_count - 1], -common_length);
            add_op_length(&op, -common_length);
            kept_count -= get_op_length(ops[kept_count - 1]) == 0;
        }
        if (!get_op_length(op)) continue;
        if (kept_count && sb_edit_get_type(ops[kept_count - 1]) == sb_edit_get_type(op))
            add_op_length(&ops[kept_count - 1], get_op_length(op));
        else
            ops[kept_count++] = op;
    }
    script[0] = (sb_edit_op)kept_count;
}

/* Extends the match operation at `op_index` by `extra_length` pairs in direction `step` (1 or -1),
 * and replaces the operations that it overlaps by a single gap. Does nothing if the script ends
 * first. */
static void extend_match_op(sb_edit_op *script, ptrdiff_t op_index, ptrdiff_t step,
                            int32_t extra_length) {
    sb_edit_op *ops = script + 1;
    int32_t query_span = extra_length, subject_span = extra_length;
    ptrdiff_t last_index = op_index;
    while (query_span > 0 || subject_span > 0) {
        last_index += step;
        if (last_index < 0 || last_index >= (ptrdiff_t)script[0]) return;
        query_span -= sb_edit_get_query_length(ops[last_index]);
        subject_span -= sb_edit_get_subject_length(ops[last_index]);
    }
    if (last_index == op_index || last_index == op_index + step) return;
    ops[last_index] = make_match_op(-SB_MAX(query_span, subject_span));
    for (ptrdiff_t i = op_index + step; i != last_index; i += step) ops[i] = make_match_op(0);
    ops[op_index + step] =
        sb_edit_make_op(query_span > subject_span ? SB_EDIT_DELETION : SB_EDIT_INSERTION,
                        (uint32_t)abs(query_span - subject_span));
    add_op_length(&ops[op_index], extra_length);
}

static void extend_anchor_runs(const sb_hsp *hsp, sb_edit_op *script, const uint8_t *query,
                               const uint8_t *subject) {
    const int32_t query_span = hsp->query_end - hsp->query_start,
                  subject_span = hsp->subject_end - hsp->subject_start;
    int32_t query_offset = 0, subject_offset = 0;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)script[0]; i++) {
        const sb_edit_op op = script[1 + i];
        if (is_match_op(op) && get_op_length(op) >= ANCHOR_RUN_LENGTH) {
            int32_t left_length = 0, right_length = 0;
            while (left_length < SB_MIN(query_offset, subject_offset) &&
                   query[query_offset - left_length - 1] ==
                       subject[subject_offset - left_length - 1])
                left_length++;
            extend_match_op(script, i, -1, left_length);
            query_offset += get_op_length(op), subject_offset += get_op_length(op);
            while (right_length + 1 <
                       SB_MIN(query_span - query_offset, subject_span - subject_offset) &&
                   query[query_offset + right_length] == subject[subject_offset + right_length])
                right_length++;
            const int32_t length = get_op_length(script[1 + i]);
            extend_match_op(script, i, 1, right_length);
            query_offset += get_op_length(script[1 + i]) - length,
                subject_offset += get_op_length(script[1 + i]) - length;
        } else {
            query_offset += sb_edit_get_query_length(op),
                subject_offset += sb_edit_get_subject_length(op);
        }
    }
}

static int32_t count_matches(const uint8_t *a, const uint8_t *b, int32_t length) {
    int32_t match_count = 0;
    for (int32_t i = 0; i < length; i++) match_count += a[i] == b[i];
    return match_count;
}

/* Cancels an insertion and a nearby deletion against each other, unless that loses more matches
 * than their common length. */
static void cancel_opposite_gaps(sb_edit_op *script, const uint8_t *query, const uint8_t *subject) {
    for (sb_edit_op *gap = script + 1; gap < script + 1 + script[0]; gap++) {
        const int32_t query_span = sb_edit_get_query_length(*gap),
                      subject_span = sb_edit_get_subject_length(*gap);
        if (gap > script + 2 && !is_match_op(*gap) && !is_match_op(gap[-2]) &&
            get_op_length(gap[-2]) && sb_edit_get_type(gap[-2]) != sb_edit_get_type(*gap)) {
            const int32_t match_length = get_op_length(gap[-1]),
                          total_length =
                              get_op_length(gap[-2]) + match_length + get_op_length(*gap);
            const int32_t common_length = SB_MIN(get_op_length(gap[-2]), get_op_length(*gap));
            const uint8_t *match_query = query - match_length,
                          *match_subject = subject - match_length;
            if (total_length == 3 ||
                (total_length < ANCHOR_RUN_LENGTH &&
                 count_matches(query_span ? match_query : match_query - common_length,
                               query_span ? match_subject - common_length : match_subject,
                               match_length + common_length) +
                         common_length >=
                     count_matches(match_query, match_subject, match_length))) {
                add_op_length(&gap[-2], -common_length);
                add_op_length(&gap[-1], common_length);
                add_op_length(gap, -common_length);
            }
        }
        query += query_span, subject += subject_span;
    }
}

static const uint8_t *get_subject_start(const sb_hsp *hsp, sb_pair_bases bases) {
    return bases.subject + (hsp->subject_start - bases.subject_start);
}

void sb_script_reduce_gaps(const sb_hsp *hsp, sb_edit_op *script, sb_pair_bases bases) {
    if (script[0] < 3) return;
    extend_anchor_runs(hsp, script, bases.query + hsp->query_start, get_subject_start(hsp, bases));
    normalize_script(script);
    cancel_opposite_gaps(script, bases.query + hsp->query_start, get_subject_start(hsp, bases));
    normalize_script(script);
}

/* A position in an edit script, `op_offset` columns into operation `op_index`. The query and
 * subject offsets are relative to the start of the HSP. */
typedef struct {
    uint32_t op_index;
    int32_t op_offset, query_offset, subject_offset;
} script_position;

static void trim_script(sb_hsp *hsp, sb_edit_op *script, script_position start,
                        script_position end) {
    sb_edit_op *ops = script + 1;
    add_op_length(&ops[end.op_index], end.op_offset - get_op_length(ops[end.op_index]));
    add_op_length(&ops[start.op_index], -start.op_offset);
    script[0] = end.op_index + 1 - start.op_index;
    memmove(ops, ops + start.op_index, script[0] * sizeof *ops);
    normalize_script(script);
    hsp->query_end = hsp->query_start + end.query_offset;
    hsp->subject_end = hsp->subject_start + end.subject_offset;
    hsp->query_start += start.query_offset;
    hsp->subject_start += start.subject_offset;
}

static script_position advance_position(script_position position, int32_t pair_count) {
    return (script_position){position.op_index, position.op_offset + pair_count,
                             position.query_offset + pair_count,
                             position.subject_offset + pair_count};
}

static script_position skip_op(script_position position, sb_edit_op op) {
    return (script_position){position.op_index + 1, 0,
                             position.query_offset + sb_edit_get_query_length(op),
                             position.subject_offset + sb_edit_get_subject_length(op)};
}

static bool is_unambiguous_match(uint8_t a, uint8_t b) { return a == b && a && !(a & (a - 1)); }

static void extend_exact_matches(const sb_scoring_model *model, sb_hsp *hsp, sb_edit_op *script,
                                 sb_pair_bases bases) {
    const int32_t start = hsp->subject_start - bases.subject_start,
                  end = hsp->subject_end - bases.subject_start;
    int32_t left_length = 0, right_length = 0;
    while (left_length < start &&
           is_unambiguous_match(bases.query[hsp->query_start - left_length - 1],
                                bases.subject[start - left_length - 1]))
        left_length++;
    while (hsp->subject_end + right_length < bases.subject_end &&
           is_unambiguous_match(bases.query[hsp->query_end + right_length],
                                bases.subject[end + right_length]))
        right_length++;
    add_op_length(&script[1], left_length);
    add_op_length(&script[script[0]], right_length);
    hsp->query_start -= left_length, hsp->subject_start -= left_length;
    hsp->query_end += right_length, hsp->subject_end += right_length;
    hsp->score += (left_length + right_length) * model->options.reward;
}

/* Returns the number of leading unambiguous matches among eight bases. */
static int32_t count_leading_matches(const uint8_t *query, const uint8_t *subject) {
    constexpr uint64_t ONES = UINT64_MAX / UINT8_MAX;
    uint64_t a, b;
    memcpy(&a, query, sizeof a);
    memcpy(&b, subject, sizeof b);
    a = le64toh(a), b = le64toh(b);
    const uint64_t mismatches = (a ^ b) | ((a - ONES) & (a | ONES << 7));
    return mismatches ? __builtin_ctzll(mismatches) / 8 : 8;
}

void sb_script_rescore_and_trim(const sb_scoring_model *model, sb_hsp *hsp, sb_edit_op *script,
                                sb_pair_bases bases) {
    const uint8_t *query = bases.query + hsp->query_start, *subject = get_subject_start(hsp, bases);
    script_position start = {}, best_start = {}, best_end = {};
    int64_t score = 0, best_score = 0; /* twice the raw score */
    for (script_position position = {}; position.op_index < script[0];
         position = skip_op(position, script[1 + position.op_index])) {
        const sb_edit_op op = script[1 + position.op_index];
        if (!is_match_op(op)) {
            score -= sb_get_doubled_gap_cost(&model->options, get_op_length(op));
            if (score < 0) score = 0, start = skip_op(position, op);
            continue;
        }
        for (int32_t i = 0; i < get_op_length(op);) {
            const uint8_t *query_base = query + position.query_offset + i,
                          *subject_base = subject + position.subject_offset + i;
            const int32_t run_length =
                i + 8 <= get_op_length(op) ? count_leading_matches(query_base, subject_base) : 0;
            score += 2 * (run_length ? run_length * model->options.reward
                                     : model->matrix[*query_base][*subject_base]);
            i += SB_MAX(run_length, 1);
            if (score < 0) score = 0, start = advance_position(position, i);
            if (score > best_score)
                best_score = score, best_start = start, best_end = advance_position(position, i);
        }
    }
    hsp->score = (int32_t)(best_score / 2);
    if (!best_score) return;
    trim_script(hsp, script, best_start, best_end);
    extend_exact_matches(model, hsp, script, bases);
}

bool sb_script_trim_overlap(sb_hsp *hsp, sb_edit_op *script, const sb_hsp *other, bool shares_end) {
    if (shares_end ? hsp->query_start >= other->query_start : hsp->query_end <= other->query_end)
        return false;
    const int32_t query_span =
        (shares_end ? other->query_start : other->query_end) - hsp->query_start;
    const int32_t subject_span =
        (shares_end ? other->subject_start : other->subject_end) - hsp->subject_start;
    const script_position end = {script[0] - 1, get_op_length(script[script[0]]),
                                 hsp->query_end - hsp->query_start,
                                 hsp->subject_end - hsp->subject_start};
    for (script_position position = {}; position.op_index < script[0];
         position = skip_op(position, script[1 + position.op_index])) {
        const sb_edit_op op = script[1 + position.op_index];
        script_position boundary = skip_op(position, op);
        if (boundary.query_offset < query_span || boundary.subject_offset < subject_span) continue;
        boundary.op_index = position.op_index, boundary.op_offset = get_op_length(op);
        if (is_match_op(op))
            boundary = advance_position(position, SB_MAX(query_span - position.query_offset,
                                                         subject_span - position.subject_offset));
        trim_script(hsp, script, shares_end ? (script_position){} : boundary,
                    shares_end ? boundary : end);
        return script[0] > 0;
    }
    return true;
}

double sb_script_compute_percent_identity(const sb_hsp *hsp, const sb_edit_op *script,
                                          sb_pair_bases bases) {
    const uint8_t *query = bases.query + hsp->query_start, *subject = get_subject_start(hsp, bases);
    double identity_count = 0, alignment_length = 0;
    for (const sb_edit_op *op = script + 1; op <= script + script[0]; op++) {
        if (is_match_op(*op)) identity_count += count_matches(query, subject, get_op_length(*op));
        alignment_length += get_op_length(*op);
        query += sb_edit_get_query_length(*op), subject += sb_edit_get_subject_length(*op);
    }
    return 100 * identity_count / alignment_length;
}
