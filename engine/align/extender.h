/* Gapped X-drop extension of HSPs from their seeds, several at a time. Supports PSSMs and any
 * alphabet of up to 32 codes. An extender belongs to one thread. */
#pragma once

#include "engine/db/subject_masks.h"
#include "engine/hits/hsp.h"
#include "engine/stats/context.h"
#include "kernels/align/xdrop_batch.h"

/* Returns the model's unadjusted scoring. `xdrop` is raised to the cost of the shortest gap. */
static inline sb_xdrop_scoring sb_make_xdrop_scoring(const sb_scoring_model *model, int32_t xdrop) {
    const int32_t gap_open = model->options.gap_open, gap_extend = model->options.gap_extend;
    return (sb_xdrop_scoring){.scores16 = model->matrix16,
                              .scores8 = model->matrix,
                              .max_score = model->max_score,
                              .gap_open = gap_open,
                              .gap_extend = gap_extend,
                              .xdrop = SB_MAX(xdrop, gap_open + gap_extend)};
}

typedef SB_ARRAY(int16_t) sb_profile_scores; /* SB_MATRIX_DIMENSION for each query position */

/* Replaces the matrix of `scoring` by the PSSM of `context`, which is widened into `storage`. */
void sb_use_profile_scoring(sb_xdrop_scoring *scoring, const sb_context *context,
                            sb_profile_scores *storage);

/* Residues `start` to `end` of a strand or frame. An alignment is confined to this range. */
typedef struct {
    const uint8_t *residues; /* points to the residue at `start` */
    int32_t start, end;
    const sb_frame_masks *masks; /* nullptr unless this is a subject with soft masks */
} sb_sequence_view;

/* A request to set the score and ranges of `hsp` by extension from its seed. The seed's residue
 * pair belongs to the left extension. */
typedef struct {
    const sb_xdrop_scoring *scoring;
    /* For a PSSM, query.residues is nullptr and the first score row is that of query.start. The
     * subject must have SB_XDROP_BATCH_PADDING zeros on both sides. */
    sb_sequence_view query, subject;
    sb_hsp *hsp;
    sb_edit_scripts *edit_scripts; /* receives the edit script; nullptr for score only */
} sb_extension;

/* An extension that overflows the band of a first-tier slot restarts in the second tier. */
constexpr int SB_EXTENSION_TIER_COUNT = 2;
constexpr int SB_EXTENSION_SOURCE_COUNT = SB_EXTENSION_TIER_COUNT * SB_XDROP_BATCH_MAX_SLOTS;

/* Sets *extension to the next request of `source`, or returns false if it has no more. The previous
 * extension of `source` is complete when this is called. */
typedef bool sb_extension_source(void *state, size_t source, sb_extension *extension);

typedef struct {
    sb_isa isa;
    char *memory, *batch_workspaces;   /* batch_workspaces is `memory` aligned to 64 bytes */
    sb_page_buffer fallback_workspace; /* for extensions that overflow both tiers */
    sb_edit_scripts edit_ops[SB_EXTENSION_SOURCE_COUNT][2]; /* traceback of each direction */
} sb_extender;

void sb_extender_init(sb_extender *extender, sb_isa isa);
void sb_extender_release(sb_extender *extender);

/* Runs extensions until every source is exhausted. All requests must have the same scoring
 * parameters, apart from the contents of the score tables, and either all or none must request edit
 * scripts. */
void sb_extender_extend_all(sb_extender *extender, sb_extension_source *get_next_extension,
                            void *source_state);

/* Runs a single extension without batching. `subject` needs only SB_XDROP_PADDING zeros of
 * padding. */
void sb_extender_extend_hsp(sb_extender *extender, const sb_xdrop_scoring *scoring,
                            sb_sequence_view query, sb_sequence_view subject, sb_hsp *hsp,
                            sb_edit_scripts *edit_scripts);
