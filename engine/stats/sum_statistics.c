#include "engine/stats/sum_statistics.h"

#include "engine/base/memory.h"
#include "engine/seq/log_factorial.h"
#include "engine/stats/romberg.h"
#include "kernels/math/elementary.h"

constexpr int START_WINDOW =
    SB_LINK_OVERLAP + SB_LINK_GAP + 1; /* start positions of the next HSP */

/* P-values for r = 2, 3 and 4 HSPs, at x = -2r, -2r + 0.5, ... r^2 + r - 1. The values are from
 * NCBI's BLAST+ 2.12, which is in the public domain. */
static const double p_values_2[] = {0.9989,  0.9944, 0.9806,  0.949,  0.8931, 0.8114, 0.7092,
                                    0.5965,  0.4836, 0.3794,  0.289,  0.2146, 0.1559, 0.1111,
                                    0.07794, 0.0539, 0.03683, 0.0249, 0.01669};
static const double p_values_3[] = {
    0.998,    0.9939,   0.9846,   0.9667,    0.9367,    0.8922,    0.8326,    0.7596,   0.6765,
    0.5881,   0.4994,   0.4145,   0.3368,    0.2682,    0.2097,    0.1612,    0.122,    0.09103,
    0.06704,  0.0488,   0.03514,  0.02505,   0.0177,    0.0124,    0.008627,  0.005958, 0.004088,
    0.002789, 0.001893, 0.001278, 0.0008587, 0.0005745, 0.0003829, 0.0002542, 0.0001682};
static const double p_values_4[] = {
    0.9963,    0.9915,    0.9827,    0.9679,    0.9451,    0.9127,    0.8699,    0.8168,
    0.7544,    0.6849,    0.611,     0.5355,    0.4612,    0.3906,    0.3254,    0.2669,
    0.2157,    0.1719,    0.1352,    0.1051,    0.08068,   0.06128,   0.04607,   0.03431,
    0.02532,   0.01853,   0.01346,   0.009702,  0.006948,  0.004942,  0.003494,  0.002457,
    0.001718,  0.001195,  0.0008275, 0.0005704, 0.0003915, 0.0002677, 0.0001823, 0.0001237,
    8.368e-05, 5.641e-05, 3.791e-05, 2.541e-05, 1.698e-05, 1.132e-05, 7.524e-06, 4.99e-06,
    3.302e-06, 2.181e-06, 1.437e-06, 9.45e-07,  6.203e-07, 4.064e-07, 2.658e-07};

/* BLAST+'s P-values underflow gradually, and that decides which of two very strong chains is taken
 * first. sb_exp has no subnormal results, so above this x we compute P * exp(LOG_SCALE) and then
 * scale it down. */
static const double MIN_SCALED_X = 600, LOG_SCALE = 64;

static double get_log_scale(double x) { return x > MIN_SCALED_X ? LOG_SCALE : 0; }

static double interpolate_p_value(uint32_t hsp_count, double x) {
    static const double *const tables[] = {p_values_2, p_values_3, p_values_4};
    double r = hsp_count;
    if (x <= -2 * r) return 1;
    if (x >= r * r + r - 1)
        return r *
               sb_exp((r - 1) * sb_log(x) - x - 2 * sb_log_factorial(hsp_count) + get_log_scale(x));
    double position = 2 * x + 4 * r, fraction = position - floor(position);
    const double *p = tables[hsp_count - 2] + (size_t)position;
    return fraction > 0 ? fraction * p[1] + (1 - fraction) * p[0] : p[0];
}

/* Karlin and Altschul's P-value is the integral, over t >= x and z >= 0, of
 * r^(r - 2) z^(r - 2) exp(-t - exp(z - t / r)) / ((r - 1)! (r - 2)!).
 * The estimate of BLAST+ has errors of up to 15%. To reproduce its E-values, this code uses the
 * same integration rule, tolerance and limits. */
static const double TOLERANCE = 0.002;

typedef struct {
    double r, log_factor, t;
} integrand_state;

static double evaluate_joint_density(double z, const void *state) {
    const integrand_state *p = state;
    if (z <= 0) return 0;
    return sb_exp((p->r - 2) * sb_log(z) + p->log_factor - p->t - sb_exp(z - p->t / p->r));
}

static double evaluate_sum_density(double t, const void *state) {
    integrand_state p = *(const integrand_state *)state;
    p.t = t;
    return sb_integrate_romberg((sb_integrand){evaluate_joint_density, &p}, 0,
                                SB_MAX(t / p.r, 0) + 3, TOLERANCE, 1);
}

static double integrate_p_value(uint32_t hsp_count, double x) {
    double r = hsp_count, mean = r * (1 - sb_log(r)) - 0.5, deviation = sqrt(r);
    if (x <= mean - 4 * deviation) return 1;
    integrand_state point = {.r = r,
                             .log_factor = (r - 2) * sb_log(r) - sb_log_factorial(hsp_count - 1) -
                                           sb_log_factorial(hsp_count - 2) + get_log_scale(x)};
    sb_integrand density = {evaluate_sum_density, &point};
    if (x >= mean) return sb_integrate_romberg(density, x, x + 6 * deviation, TOLERANCE, 1);
    /* Below the mean, p < 0.4 indicates that the step was too coarse to sample the peak. */
    double p = 0;
    for (int halvings = 2; halvings <= 4 && p < 0.4; halvings++)
        p = sb_integrate_romberg(density, x, mean + 6 * deviation, TOLERANCE, halvings);
    return p;
}

/* Returns the geometric prior weight of a set of `hsp_count` HSPs, which corrects for testing sets
 * of every size. */
static double compute_size_weight(const sb_scoring_model *model, uint32_t hsp_count) {
    double decay = sb_get_gap_decay_rate(model);
    return (1 - decay) * sb_exp((hsp_count - 1) * sb_log(decay));
}

/* Returns the E-value of a linked set. `x` is its normalized sum score before subtracting
 * `area_exponent` * ln(effective query length * effective subject length). */
static double compute_set_evalue(const sb_scoring_model *model, const sb_context *context,
                                 uint32_t hsp_count, double x, uint32_t area_exponent,
                                 uint32_t subject_length) {
    int32_t length_adjustment = context->length_adjustment;
    bool divides_adjustment =
        model->uses_ungapped_chains && model->options.program->subject == SB_SEQUENCE_TRANSLATED;
    double area = SB_MAX((double)context->length - length_adjustment, 1) *
                  SB_MAX((double)subject_length -
                             (divides_adjustment ? length_adjustment / 3 : length_adjustment),
                         1);
    x -= area_exponent * sb_log(area);
    double p = (hsp_count <= 4 ? interpolate_p_value : integrate_p_value)(hsp_count, x) *
               sb_exp(-get_log_scale(x));
    double weight = compute_size_weight(model, hsp_count);
    if (p >= 1 || weight == 0) return INT32_MAX;
    double expected = p < 1e-5 ? p + p * p / 2 : -sb_log(1 - p);
    return SB_MIN(expected * ((double)context->search_space / area) / weight, INT32_MAX);
}

double sb_compute_single_hsp_evalue(const sb_scoring_model *model, const sb_context *context,
                                    double score, uint32_t subject_length) {
    return sb_compute_evalue(model, context, score, subject_length) /
           (1 - sb_get_gap_decay_rate(model));
}

double sb_single_chain_evalue(const sb_scoring_model *model, const sb_context *context,
                              double normalized_sum) {
    const double p = sb_exp(get_log_scale(normalized_sum) - normalized_sum) *
                     sb_exp(-get_log_scale(normalized_sum));
    return (double)context->search_space * p / (1 - sb_get_gap_decay_rate(model));
}

double sb_compute_linked_evalue(const sb_scoring_model *model, const sb_context *context,
                                uint32_t hsp_count, double normalized_sum,
                                uint32_t subject_length) {
    double start_count = START_WINDOW * (SB_LINK_OVERLAP + model->max_intron_length + 1.0);
    double x = normalized_sum - (hsp_count - 1) * sb_log(start_count) - sb_log_factorial(hsp_count);
    return compute_set_evalue(model, context, hsp_count, x, 1, subject_length);
}

double sb_compute_large_gap_evalue(const sb_scoring_model *model, const sb_context *context,
                                   uint32_t hsp_count, double normalized_sum,
                                   uint32_t subject_length) {
    return compute_set_evalue(model, context, hsp_count,
                              normalized_sum + sb_log_factorial(hsp_count), hsp_count,
                              subject_length);
}

/* Returns BLAST's mean context length over all frames, searched or not, each including the
 * separator that follows it. */
static double compute_mean_length(const sb_scoring_model *model, const sb_context *contexts,
                                  uint32_t context_count) {
    const sb_scoring_options *options = &model->options;
    bool one_strand = contexts->frame && options->strand != SB_STRAND_BOTH;
    int64_t sum = contexts->frame && options->strand == SB_STRAND_PLUS ? -1 : -2;
    for (uint32_t i = 0; i < context_count; i++) sum += contexts[i].length + 1;
    uint32_t frame_count = SB_MAX(context_count, 1) * (one_strand ? 2 : 1);
    const int64_t mean_length = sum / frame_count;
    return (double)SB_MAX(mean_length, 1);
}

sb_chain_cutoffs sb_compute_chain_cutoffs(const sb_scoring_model *model, const sb_context *contexts,
                                          uint32_t context_count, uint32_t subject_length) {
    sb_karlin karlin = {.lambda = INFINITY};
    int32_t gap_trigger = INT32_MAX;
    for (const sb_context *context = contexts; context < contexts + context_count; context++) {
        if (!context->searchable) continue;
        if (context->ungapped.lambda < karlin.lambda) karlin = context->ungapped;
        gap_trigger = SB_MIN(gap_trigger, context->gap_trigger);
    }
    double query_length = compute_mean_length(model, contexts, context_count),
           effective_subject_length = SB_MAX(subject_length, 1);
    double length_adjustment =
        round(sb_log(karlin.k * query_length * effective_subject_length) / karlin.h);
    effective_subject_length = SB_MAX(effective_subject_length - length_adjustment, 1);
    double area = SB_MAX(query_length - length_adjustment, 1) * effective_subject_length;
    /* Uses the actual database size, ignoring -dbsize. */
    uint64_t database_length = model->totals.letter_count /
                               (model->options.program->subject == SB_SEQUENCE_TRANSLATED ? 3 : 1);
    double total_length = (double)database_length > effective_subject_length
                              ? (double)database_length
                              : effective_subject_length + length_adjustment;
    double length_ratio = total_length > effective_subject_length
                              ? total_length / effective_subject_length
                              : 1.001; /* 1.001 keeps its log positive */
    double y = sb_log(length_ratio) * karlin.k / sb_get_gap_decay_rate(model);
    bool uses_small_gap = area > 8 * START_WINDOW * START_WINDOW;
    int32_t large_gap =
        (int32_t)floor(sb_log(y * area / (uses_small_gap ? 2 : 4)) / karlin.lambda) + 1;
    int32_t small_gap =
        (int32_t)floor(sb_log(y * 2 * START_WINDOW * START_WINDOW) / karlin.lambda) + 1;
    return (sb_chain_cutoffs){uses_small_gap ? SB_MAX(small_gap, gap_trigger) : 0, large_gap};
}
