/* Benchmarks X-drop extension of homologous proteins from their midpoints, as in the preliminary
 * and traceback stages. The last X-drop value is too large for xdrop_batch.h, so that case times
 * xdrop.h. */
#include "bench/kernels/microbenchmark.h"
#include "engine/align/extender.h"
#include "tests/support/random.h"

constexpr int PAIR_COUNT = 64;
constexpr int LENGTH = 400;
constexpr int COMPOSITION_SCALE = 32;

typedef struct {
    uint8_t query[PAIR_COUNT][LENGTH], subject[PAIR_COUNT][LENGTH + 2 * SB_XDROP_BATCH_PADDING];
    int8_t scores8[SB_XDROP_ALPHABET_SIZE][SB_XDROP_ALPHABET_SIZE];
    int16_t scores16[SB_XDROP_ALPHABET_SIZE][SB_XDROP_ALPHABET_SIZE];
    sb_xdrop_scoring scoring;
    sb_extender extender;
    sb_edit_scripts edit_scripts;
    bool needs_traceback;
    sb_hsp hsps[PAIR_COUNT];
    size_t next_index;
} workload;

static bool get_next_extension(void *state, size_t source, sb_extension *next) {
    workload *w = state;
    (void)source;
    if (w->next_index == PAIR_COUNT) return false;
    const size_t i = w->next_index++;
    w->hsps[i] = (sb_hsp){.query_seed = LENGTH / 2, .subject_seed = LENGTH / 2};
    *next = (sb_extension){&w->scoring,
                           {w->query[i], .end = LENGTH},
                           {w->subject[i] + SB_XDROP_BATCH_PADDING, .end = LENGTH},
                           &w->hsps[i],
                           w->needs_traceback ? &w->edit_scripts : nullptr};
    return true;
}

static double run_extensions(sb_isa isa, void *state) {
    workload *w = state;
    w->extender.isa = isa;
    w->edit_scripts.count = w->next_index = 0;
    sb_extender_extend_all(&w->extender, get_next_extension, w);
    double row_count = 0;
    for (size_t i = 0; i < PAIR_COUNT; i++)
        row_count += w->hsps[i].query_end - w->hsps[i].query_start;
    return row_count;
}

static void run_benchmark(const char *label, workload *w, int scale, int xdrop,
                          bool needs_traceback) {
    for (int i = 0; i < SB_XDROP_ALPHABET_SIZE; i++)
        for (int j = 0; j < SB_XDROP_ALPHABET_SIZE; j++) {
            w->scores8[i][j] = (int8_t)(!j ? INT8_MIN : i == j ? 5 : (i + j) % 4 - 3);
            w->scores16[i][j] = (int16_t)(w->scores8[i][j] * scale);
        }
    w->scoring = (sb_xdrop_scoring){w->scores16, scale == 1 ? w->scores8 : nullptr,
                                    5 * scale,   11 * scale,
                                    scale,       xdrop * scale};
    w->needs_traceback = needs_traceback;
    /* A row spans the longest gap in each direction. A cell also needs a lookup and the X-drop
     * test. */
    const int cells_per_row = 2 * (xdrop - 11) + 1;
    const sb_bench_cost cell_cost = sb_bench_get_affine_cell_cost(scale == 1 ? 1 : 2, 2);
    sb_bench_run_kernel(label,
                        (sb_bench_cost){"rows", .operations = cells_per_row * cell_cost.operations},
                        run_extensions, w);
}

int main(void) {
    workload *w = SB_NEW(workload, 1);
    sb_random random = {1};
    for (size_t i = 0; i < PAIR_COUNT; i++) {
        uint8_t *subject = w->subject[i] + SB_XDROP_BATCH_PADDING;
        sb_generate_protein(&random, w->query[i], LENGTH);
        sb_generate_protein(&random, subject, LENGTH);
        sb_generate_protein_homolog(&random, w->query[i], LENGTH, 50, subject, LENGTH);
    }
    sb_extender_init(&w->extender, SB_ISA_REFERENCE);
    run_benchmark("batch, score", w, 1, 38, false);
    run_benchmark("batch, traceback", w, 1, 64, true);
    run_benchmark("batch, traceback, 32x", w, COMPOSITION_SCALE, 64, true);
    run_benchmark("xdrop, traceback", w, 1, 100, true);
    sb_extender_release(&w->extender);
    free(w->edit_scripts.data);
    free(w);
    return 0;
}
