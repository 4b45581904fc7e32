#include "bench/simulation/costs.h"

#include <stdio.h>
#include <string.h>

/* Allows for a batch whose last query exceeds the limit, and for unequal fragments. */
static const double MAX_EXTRAPOLATION = 1.05;

static bool starts_with(const char *line, const char *prefix) {
    return !strncmp(line, prefix, strlen(prefix));
}

static void read_costs(FILE *file, sb_costs *costs) {
    size_t batch_index = 0;
    for (char line[256]; fgets(line, sizeof line, file);) {
        double fields[1 + SB_COST_KIND_COUNT];
        char *rest = line + strcspn(line, " ");
        for (size_t i = 0; i < countof(fields); i++) fields[i] = strtod(rest, &rest);
        if (starts_with(line, "database")) {
            costs->database = sb_make_mock_database_info(fields);
            costs->thread_count = (int)fields[4];
        } else if (starts_with(line, "block")) {
            SB_PUSH(costs->blocks, (sb_block_costs){.letter_count = fields[0]});
        } else if (starts_with(line, "batch") && costs->blocks.count) {
            costs->blocks.data[costs->blocks.count - 1]
                .batches[batch_index++ % SB_BATCH_SIZE_COUNT] = (sb_batch_costs){
                fields[0], {fields[1], fields[2], fields[3], fields[4], fields[5]}};
        } else if (starts_with(line, "subjects")) {
            SB_PUSH(costs->subject_counts, (sb_subject_counts){fields[0], fields[1]});
        } else if (starts_with(line, "results")) {
            costs->results = (sb_result_costs){fields[0], fields[1], fields[2], fields[3]};
        }
    }
}

static double interpolate(double x, double x0, double y0, double x1, double y1) {
    if (x > MAX_EXTRAPOLATION * x1) {
        fprintf(stderr, "%g letters are needed, but at most %g were calibrated\n", x, x1);
        abort();
    }
    return y0 + (y1 - y0) * (SB_MAX(x, x0) - x0) / (x1 - x0);
}

/* A larger batch never costs more per letter, so a time below the chord of its neighbors is noise.
 * It would make the smaller batches of a large run too fast. */
static void raise_to_chords(sb_block_costs *block) {
    for (sb_batch_costs *batch = block->batches + SB_BATCH_SIZE_COUNT - 2; batch > block->batches;
         batch--)
        batch->seconds[SB_COST_SCORE] = SB_MAX(
            batch->seconds[SB_COST_SCORE],
            interpolate(batch->letter_count, batch[1].letter_count, batch[1].seconds[SB_COST_SCORE],
                        batch[-1].letter_count, batch[-1].seconds[SB_COST_SCORE]));
}

const sb_costs *sb_get_calibrated_costs(void) {
    static sb_costs costs;
    if (costs.blocks.count) return &costs;
    const char *path = getenv("SB_CALIBRATION");
    FILE *file = path ? fopen(path, "r") : nullptr;
    if (!file) abort();
    read_costs(file, &costs);
    fclose(file);
    if (costs.blocks.count < 2) abort();
    for (size_t i = 0; i < costs.blocks.count; i++) raise_to_chords(&costs.blocks.data[i]);
    return &costs;
}

static double interpolate_batch_cost(sb_cost_kind kind, const sb_block_costs *block,
                                     double batch_letters) {
    const sb_batch_costs *low = block->batches + 1;
    while (low + 1 < block->batches + SB_BATCH_SIZE_COUNT && batch_letters < low->letter_count)
        low++;
    return interpolate(batch_letters, low->letter_count, low->seconds[kind], low[-1].letter_count,
                       low[-1].seconds[kind]);
}

double sb_interpolate_cost(sb_cost_kind kind, double block_letters, double batch_letters) {
    const sb_costs *costs = sb_get_calibrated_costs();
    const sb_block_costs *low = costs->blocks.data, *last = low + costs->blocks.count - 1;
    while (low + 1 < last && block_letters > low[1].letter_count) low++;
    return interpolate(block_letters, low->letter_count,
                       interpolate_batch_cost(kind, low, batch_letters), low[1].letter_count,
                       interpolate_batch_cost(kind, low + 1, batch_letters));
}
