/* Benchmarks the nucleotide band filter. Its run time does not depend on the bases. */
#include "bench/kernels/microbenchmark.h"
#include "kernels/seed/nucleotide_band_filter.h"

static double run_band_filter(sb_isa isa, void *batch) {
    sb_dna_band_kernels_select(isa)->score_batch((sb_dna_band_scoring){2, -3, 7, 2}, batch);
    return SB_DNA_BAND_LANES * SB_DNA_BAND_ROWS * (2 * SB_DNA_BAND_HALF_WIDTH + 1);
}

int main(void) {
    static sb_dna_band_batch batch;
    /* Per cell: the affine recurrence, plus an XOR and a shuffle for the substitution score. */
    sb_bench_run_kernel("DNA band filter", sb_bench_get_affine_cell_cost(1, 2), run_band_filter,
                        &batch);
}
