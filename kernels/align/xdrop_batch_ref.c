/* The reference has a single slot, which runs the reference extension of xdrop.h. */
#include "kernels/align/xdrop_batch.h"

typedef struct {
    alignas(64) const sb_xdrop_scoring *scoring;
    sb_xdrop_extension *result, extension;
} slot_state;

static size_t init_batch(void *workspace, const sb_xdrop_scoring *scoring, size_t tier,
                         bool needs_traceback) {
    (void)workspace, (void)scoring, (void)needs_traceback;
    return tier == 0;
}

static void assign_slot(void *workspace, size_t slot, const sb_xdrop_scoring *scoring,
                        sb_xdrop_extension *extension) {
    slot_state *state = (slot_state *)workspace + slot;
    *state = (slot_state){scoring, extension, *extension};
    state->extension.workspace = state + 1;
    state->extension.workspace_size = SB_XDROP_BATCH_WORKSPACE_SIZE - sizeof *state;
}

static unsigned run_batch(void *workspace) {
    slot_state *state = workspace;
    const bool succeeded = sb_xdrop_kernels_reference.extend(state->scoring, &state->extension, 1);
    state->result->score = succeeded ? state->extension.score : SB_XDROP_BAND_OVERFLOW;
    state->result->query_extent = state->extension.query_extent;
    state->result->subject_extent = state->extension.subject_extent;
    return 1;
}

static size_t trace_back(const void *workspace, size_t slot, uint32_t *edit_ops) {
    const slot_state *state = (const slot_state *)workspace + slot;
    return sb_xdrop_kernels_reference.trace_back(state->scoring, &state->extension, edit_ops);
}

const sb_xdrop_batch_kernels sb_xdrop_batch_kernels_reference = {init_batch, assign_slot, run_batch,
                                                                 trace_back};
