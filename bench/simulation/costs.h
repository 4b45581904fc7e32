/* The times that calibrate.c measured, by subject block size and batch size. They are interpolated
 * linearly, and constant below the smallest size. A size above the largest aborts the
 * simulation. */
#pragma once

#include "engine/db/database.h"

constexpr int SB_BATCH_SIZE_COUNT = 5;

typedef enum {
    SB_COST_PREPARE,
    SB_COST_PROBE,
    SB_COST_SCORE,         /* the preliminary stage, on the probe's subjects and in the main pass */
    SB_COST_MAX_POLL_GAP,  /* the longest time between two polls */
    SB_COST_MEAN_POLL_GAP, /* the mean of the other gaps, weighted by their length */
    SB_COST_KIND_COUNT
} sb_cost_kind;

typedef struct {
    double letter_count, seconds[SB_COST_KIND_COUNT];
} sb_batch_costs;

typedef struct {
    double letter_count;
    sb_batch_costs batches[SB_BATCH_SIZE_COUNT]; /* largest first */
} sb_block_costs;

typedef struct {
    double align_seconds, hit_bytes, format_seconds, text_bytes;
} sb_result_costs;

/* One query's subjects in the whole database. */
typedef struct {
    double probed_count, scored_count;
} sb_subject_counts;

typedef struct {
    sb_database_info database;
    int thread_count;                /* of a rank; it determines the default -max_memory */
    SB_ARRAY(sb_block_costs) blocks; /* smallest first */
    SB_ARRAY(sb_subject_counts) subject_counts;
    sb_result_costs results;
} sb_costs;

/* Reads the file that SB_CALIBRATION names, once for all simulated ranks. */
const sb_costs *sb_get_calibrated_costs(void);

double sb_interpolate_cost(sb_cost_kind kind, double block_letters, double batch_letters);

/* Describes a database by `size` alone: sequences, letters, bytes and maximum
 * sequence length. */
static inline sb_database_info sb_make_mock_database_info(const double size[4]) {
    return (sb_database_info){.sequence_count = (uint64_t)size[0],
                              .letter_count = (uint64_t)size[1],
                              .stats_sequence_count = (uint64_t)size[0],
                              .stats_letter_count = (uint64_t)size[1],
                              .stored_sequence_count = (uint64_t)size[0],
                              .stored_letter_count = (uint64_t)size[1],
                              .byte_count = (uint64_t)size[2],
                              .max_length = (uint32_t)size[3],
                              .date = "2005"};
}
