/* Reads residues from a database sequence: a protein, or one frame of DNA, of which only the
 * requested range is translated. */
#pragma once

#include "engine/align/extender.h"
#include "engine/align/parameters.h"
#include "engine/base/buffer.h"
#include "engine/db/volume.h"
#include "engine/hits/batch.h"

typedef SB_ARRAY(uint8_t) sb_residue_array;

typedef struct {
    const sb_volume *volume; /* nullptr if the residues are those of `query` */
    const sb_query *query;
    uint32_t index;
    uint32_t length;      /* in database letters: bases for DNA */
    bool is_untranslated; /* DNA is read as bases; frame 1 is the plus strand */
    sb_residue_array residues, bases;
    sb_frame_masks frame_masks; /* of the latest sb_subject_read_range */
} sb_subject;

/* Selects sequence `index` of `volume`. `subject` must be zero-initialized before its first use;
 * its buffers are reused. */
void sb_subject_open(sb_subject *subject, const sb_volume *volume, uint32_t index);

/* Selects the masked contexts of `query` instead, for a search with exchanged sides. */
void sb_subject_open_query(sb_subject *subject, const sb_query *query);
void sb_subject_release(sb_subject *subject);

static inline bool sb_subject_has_masks(const sb_subject *subject) {
    return subject->volume && sb_volume_get_masks(subject->volume, subject->index).count > 0;
}

static inline int32_t sb_subject_get_frame_length(const sb_subject *subject, int frame) {
    return (int32_t)(frame && !subject->is_untranslated
                         ? sb_get_frame_length(subject->length, frame)
                         : subject->length);
}

/* Returns residues `start` to `end` of `frame`, clamped to the frame, with SB_XDROP_BATCH_PADDING
 * zeros on both sides and X in place of invalid codes. They are a copy, which the next call
 * overwrites. */
sb_sequence_view sb_subject_read_range(sb_subject *subject, const sb_codon_table *table, int frame,
                                       int64_t start, int64_t end);

/* Returns the residues of the latest sb_subject_read_range as writable memory, for masking. */
static inline uint8_t *sb_subject_get_residues(sb_subject *subject) {
    return subject->residues.data + SB_XDROP_BATCH_PADDING;
}

static inline sb_sequence_view sb_context_get_view(const sb_context *context) {
    return (sb_sequence_view){context->residues, 0, (int32_t)context->length, nullptr};
}
