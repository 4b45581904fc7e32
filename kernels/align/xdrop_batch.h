/* Computes several extensions of xdrop.h at once, each in a slot that can be reassigned as soon as
 * its extension ends. A slot has a band of fixed width, which is several times faster than a
 * growing band. An extension that overflows the band fails with SB_XDROP_BAND_OVERFLOW, and the
 * caller repeats it with a wider band or with xdrop.h. */
#pragma once

#include "kernels/align/xdrop.h"

constexpr int SB_XDROP_BATCH_MAX_SLOTS = 8;
constexpr int SB_XDROP_BATCH_WORKSPACE_SIZE = 7 << 20;
constexpr int SB_XDROP_BATCH_PADDING = 320; /* zeros required on both sides of a subject */
constexpr int SB_XDROP_BAND_OVERFLOW = -1;

/* All state is in workspace: SB_XDROP_BATCH_WORKSPACE_SIZE bytes, 64-byte aligned.
 * extension->workspace is not used. */
typedef struct {
    /* Returns the number of slots, all free, or 0 if the band or the lanes are too small for
     * scoring. Tier 0 selects the narrowest sufficient band, and each higher tier a wider one.
     * Without needs_traceback, less memory is touched. */
    size_t (*init_batch)(void *workspace, const sb_xdrop_scoring *scoring, size_t tier,
                         bool needs_traceback);

    /* Borrows scoring and extension until the slot is reassigned. scoring may differ from that of
     * init_batch only in the contents of its tables. */
    void (*assign_slot)(void *workspace, size_t slot, const sb_xdrop_scoring *scoring,
                        sb_xdrop_extension *extension);

    /* Runs until at least one extension ends, and returns a mask of the freed slots. Their
     * extensions hold a result, or the score SB_XDROP_BAND_OVERFLOW. At least one slot must be
     * assigned. */
    unsigned (*run_batch)(void *workspace);

    /* As in xdrop.h, for a slot that the last run_batch freed and that has not been reassigned. */
    size_t (*trace_back)(const void *workspace, size_t slot, uint32_t *edit_ops);
} sb_xdrop_batch_kernels;

SB_KERNEL_FAMILY(sb_xdrop_batch_kernels)
