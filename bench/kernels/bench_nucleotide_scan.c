/* Benchmarks nucleotide seeding: a query batch of 600,000 bases against a random subject. */
#include "bench/kernels/microbenchmark.h"
#include "tests/support/kmer_fixture.h"

constexpr int QUERY_LENGTH = 600000;
constexpr int SUBJECT_LENGTH = 1 << 20;
constexpr int HIT_CAPACITY = 4096;

typedef struct {
    sb_kmer_fixture fixture;
    sb_kmer_hit hits[HIT_CAPACITY];
    uint8_t codes[1 << 14];
} workload;

static double run_find_hits(sb_isa isa, void *state) {
    workload *work = state;
    for (sb_scan_cursor cursor = {.end = SUBJECT_LENGTH}; cursor.position < cursor.end;)
        sb_dna_scan_kernels_select(isa)->find_hits(&work->fixture.index.table,
                                                   work->fixture.packed_subject + SB_SCAN_PADDING,
                                                   &cursor, work->hits, HIT_CAPACITY);
    return SUBJECT_LENGTH;
}

static double run_filter_hits(sb_isa isa, void *state) {
    workload *work = state;
    for (uint32_t i = 0; i < HIT_CAPACITY; i++)
        work->hits[i] = (sb_kmer_hit){i * 7919 % QUERY_LENGTH, i * 9};
    sb_dna_scan_kernels_select(isa)->filter_hits(
        (sb_ungapped_filter_scoring){2, -3, 22, 28},
        work->fixture.strands.bases + work->fixture.index.start / 4,
        work->fixture.packed_subject + SB_SCAN_PADDING, work->hits, HIT_CAPACITY);
    return HIT_CAPACITY;
}

static double run_unpack_bases(sb_isa isa, void *state) {
    workload *work = state;
    sb_dna_scan_kernels_select(isa)->unpack_bases(work->fixture.packed_subject, 1,
                                                  sizeof work->codes, work->codes);
    return sizeof work->codes;
}

int main(void) {
    static const char *const labels[] = {"k-mer scan, word 28", "k-mer scan, word 11",
                                         "k-mer scan, 11 of 18"};
    const sb_nucleotide_word words[] = {
        {.span = 28},
        {.span = 11},
        sb_make_nucleotide_word(&(sb_seeding_options){.word_size = 11, .template_length = 18})};
    static workload work;
    for (int i = 0; i < 3; i++) {
        sb_kmer_fixture_init(&work.fixture, &words[i], QUERY_LENGTH, SUBJECT_LENGTH, 100,
                             300000000);
        /* Per sampled k-mer: a 64-bit mask, multiply and shift. The table lookups are scalar. */
        const double stride = work.fixture.index.table.shape.stride;
        sb_bench_run_kernel(
            labels[i], (sb_bench_cost){"bases", .operations = 24 / stride, .memory_bytes = 0.25},
            run_find_hits, &work);
        if (i == 2) {
            /* Per hit: 24 packed bytes, each split, looked up, and merged with its neighbor 4
             * times. */
            sb_bench_run_kernel("ungapped filter", (sb_bench_cost){"seeds", .operations = 24 * 25},
                                run_filter_hits, &work);
            /* Per base: two shuffles, two masks, a shift and an OR. */
            sb_bench_run_kernel("unpack", (sb_bench_cost){"bases", .operations = 6},
                                run_unpack_bases, &work);
        }
        sb_kmer_fixture_release(&work.fixture);
    }
}
