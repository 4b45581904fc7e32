#include "kernels/seed/window_match.h"

static void match_windows(const uint8_t *queries, const uint8_t *subjects,
                          const sb_seed_hit *windows, size_t count, int min_matches,
                          uint64_t *identity_masks) {
    for (size_t i = 0; i < count; i++) {
        const uint8_t *query = queries + windows[i].query_position,
                      *subject = subjects + windows[i].subject_position;
        uint64_t mask = 0;
        int match_count = 0, unmatched_count = 0;
        for (int column = 0; column < SB_MATCH_WINDOW_LENGTH; column++) {
            unmatched_count += query[column] == SB_UNMATCHED_RESIDUE;
            if (query[column] == SB_UNMATCHED_RESIDUE) continue;
            mask |= (uint64_t)(query[column] == subject[column]) << column;
            match_count += (query[column] & 15) == (subject[column] & 15);
        }
        match_count += unmatched_count / SB_UNMATCHED_COLUMNS_PER_MATCH;
        identity_masks[i] = match_count >= min_matches ? mask : 0;
    }
}

const sb_window_match_kernels sb_window_match_kernels_reference = {match_windows};
