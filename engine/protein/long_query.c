/* The preliminary stage for one pair with a long translated query. The word finder searches one
 * region at a time. Here a region is a range of diagonals (query position minus subject position)
 * in all frames of one query strand. A gapped search treats each of BLAST+'s query chunks
 * separately, because the ranges and scores of preliminary HSPs determine the composition of their
 * window. */
#include "engine/hits/link.h"
#include "engine/hits/purge.h"
#include "engine/protein/pair_state.h"

/* A region extends this many residues, plus the maximum intron length, on each side of an anchor,
 * so that it includes the HSPs that could be linked to the anchor's HSP. */
constexpr int REGION_MARGIN = 128;
/* see get_current_band */
constexpr int MAX_BAND_WIDTH = 1 << 14;
constexpr int BAND_WIDTH_FACTOR = 4;

/* BLAST+ splits the query of a gapped search into overlapping chunks, measured in bases. The last
 * chunk also includes the remainder. */
constexpr int CHUNK_LENGTH = 10002;
constexpr int CHUNK_OVERLAP = 297;
constexpr int CHUNK_STRIDE = CHUNK_LENGTH - CHUNK_OVERLAP;

constexpr int MERGE_DIAGONAL_LIMIT = 10; /* HSPs this many diagonals apart are not merged */

static int get_strand(int frame) { return SB_COMPARE(frame, 0); }

static uint32_t count_chunks(const sb_pair_state *state) {
    return state->shared->model->options.ungapped
               ? 1
               : SB_MAX(state->shared->query->sequence.length / CHUNK_STRIDE, 1);
}

/* Returns the residues of `context` whose codons lie entirely in `chunk`. */
static sb_sequence_view get_chunk_range(const sb_pair_state *state, const sb_context *context,
                                        uint32_t chunk) {
    const uint32_t length = state->shared->query->sequence.length,
                   first_base = chunk * CHUNK_STRIDE,
                   end_base = chunk + 1 < count_chunks(state) ? first_base + CHUNK_LENGTH : length;
    const int frame = context->frame;
    const uint32_t start =
                       sb_get_frame_length((frame > 0 ? first_base : length - end_base) + 2, frame),
                   end = sb_get_frame_length(frame > 0 ? end_base : length - first_base, frame);
    return (sb_sequence_view){context->residues + start, (int32_t)start, .end = (int32_t)end};
}

/* Adds a copy of `region` for each chunk that its diagonals can cross. */
static void add_region(sb_pair_state *state, sb_region region) {
    const int64_t last_chunk = count_chunks(state) - 1,
                  base_count = 3 * (region.end - region.start + state->subject.length + 1),
                  first_base = region.strand > 0 ? 3 * region.start
                                                 : state->shared->query->sequence.length -
                                                       3 * region.start - base_count;
    region.chunk =
        (uint32_t)SB_MIN(SB_MAX(first_base - CHUNK_OVERLAP, 0) / CHUNK_STRIDE, last_chunk);
    for (; region.chunk <= SB_MIN((first_base + base_count) / CHUNK_STRIDE, last_chunk);
         region.chunk++)
        SB_PUSH(state->regions, region);
}

static void choose_all_regions(sb_pair_state *state) {
    const sb_query *query = state->shared->query;
    const int max_strand = !state->pair->subject.volume->protein;
    const int64_t length = sb_subject_get_frame_length(&state->subject, max_strand);
    for (const sb_context *context = query->contexts;
         context < query->contexts + query->context_count; context += 3)
        for (int strand = max_strand; strand >= -max_strand; strand -= 2)
            for (uint32_t chunk = 0; chunk < count_chunks(state); chunk++) {
                const sb_sequence_view range = get_chunk_range(state, context, chunk);
                SB_PUSH(state->regions, (sb_region){context->frame,
                                                    range.start - length - 1,
                                                    range.end + 1,
                                                    {strand, 0, length},
                                                    chunk});
            }
}

/* A protein subject is searched in full. A translated subject occurs only in ungapped searches,
 * where the anchors are the ends of HSPs. */
static void choose_regions(sb_pair_state *state) {
    const int64_t margin = (int64_t)REGION_MARGIN + state->shared->model->max_intron_length;
    state->regions.count = 0;
    for (size_t i = 0; i < state->anchors.count; i++) {
        const sb_anchor *anchor = &state->anchors.data[i];
        const int64_t diagonal = (int64_t)anchor->query_position - anchor->subject_position;
        add_region(state, (sb_region){
                              get_strand(state->shared->query->contexts[anchor->context].frame),
                              diagonal - margin,
                              diagonal + margin,
                              {get_strand(anchor->subject_frame), anchor->subject_position - margin,
                               anchor->subject_position + margin},
                              0});
    }
    if (!state->anchors.count) choose_all_regions(state);
    sb_regions_merge(&state->regions);
}

/* Returns the first band of the current region: at most MAX_BAND_WIDTH diagonals, or
 * BAND_WIDTH_FACTOR times the subject length if that is greater. */
static sb_region get_current_band(const sb_pair_state *state) {
    sb_region band = state->regions.data[state->long_query.region_index];
    const int64_t subject_length =
        sb_subject_get_frame_length(&state->subject, band.subject.strand);
    band.end =
        SB_MIN(band.end, band.start + SB_MAX(MAX_BAND_WIDTH, BAND_WIDTH_FACTOR * subject_length));
    return band;
}

/* Appends the current band's ungapped HSPs to state->pending. */
static void search_band(sb_pair_state *state) {
    const sb_region band = get_current_band(state);
    const int frame = band.subject.strand * state->long_query.frame_number;
    if (frame) sb_pair_read_subject(state, frame, band.subject.start, band.subject.end);
    const sb_query *query = state->shared->query;
    for (uint8_t i = 0; i < query->context_count; i++)
        if (query->contexts[i].frame * band.strand > 0)
            sb_word_finder_search_band(state->shared->word_finder, i,
                                       get_chunk_range(state, &query->contexts[i], band.chunk),
                                       band.start, band.end, state->subject_view, frame,
                                       &state->pending);
}

/* Sets E-values from the length of `chunk` and the search space of the whole query, as BLAST+ does.
 * HSPs therefore pass the cutoff at lower scores than with the whole query's length. */
static void compute_chunk_evalues(const sb_pair_state *state, sb_hsp *hsps, size_t hsp_count,
                                  uint32_t chunk) {
    const sb_query *query = state->shared->query;
    sb_context contexts[SB_MAX_CONTEXTS];
    for (uint32_t i = 0; i < query->context_count; i++) {
        const sb_sequence_view range = get_chunk_range(state, &query->contexts[i], chunk);
        contexts[i] = query->contexts[i];
        contexts[i].length = (uint32_t)(range.end - range.start);
    }
    const sb_link_parameters pair = {state->shared->model, contexts, query->context_count,
                                     state->subject.length, 1};
    sb_hsps_set_evalues(&pair, hsps, hsp_count);
}

static bool contains_point(const sb_hsp *hsp, int32_t query_offset, int32_t subject_offset) {
    return hsp->query_start <= query_offset && query_offset <= hsp->query_end &&
           hsp->subject_start <= subject_offset && subject_offset <= hsp->subject_end;
}

/* Merges `right`, from the next chunk, into `left` and returns true if they overlap on nearby
 * diagonals. The merged HSP has the seed of the higher-scoring one, the E-value of `left`, and a
 * score estimated from the mean score density. */
static bool merge_hsps(sb_hsp *left, const sb_hsp *right) {
    if (left->context != right->context ||
        abs(left->query_end - left->subject_end - right->query_start + right->subject_start) >=
            MERGE_DIAGONAL_LIMIT ||
        !(contains_point(left, right->query_start, right->subject_start) ||
          contains_point(left, right->query_end, right->subject_end)))
        return false;
    const double density =
        (double)(left->score + right->score) /
        (left->query_end - left->query_start + right->query_end - right->query_start);
    left->query_start = SB_MIN(left->query_start, right->query_start);
    left->query_end = SB_MAX(left->query_end, right->query_end);
    left->subject_start = SB_MIN(left->subject_start, right->subject_start);
    left->subject_end = SB_MAX(left->subject_end, right->subject_end);
    if (right->score > left->score) {
        left->score = right->score;
        left->query_seed = right->query_seed;
        left->subject_seed = right->subject_seed;
    }
    left->score = SB_MAX(left->score, (int32_t)(density * (left->query_end - left->query_start)));
    return true;
}

/* Filters the gapped HSPs of `chunk` and merges them with those of earlier chunks. BLAST+ merges
 * only on the plus strand; on the minus strand both halves of an HSP reach the traceback. */
static void finish_chunk(sb_pair_state *state, uint32_t chunk) {
    sb_hsps *kept = &state->results;
    const size_t merged_count = state->long_query.merged_count;
    if (kept->count == merged_count) return;
    sb_hsp *hsps = kept->data + merged_count;
    size_t hsp_count = sb_hsps_purge_common_endpoints(hsps, kept->count - merged_count);
    compute_chunk_evalues(state, hsps, hsp_count, chunk);
    hsp_count = sb_hsps_purge_by_evalue(
        hsps, hsp_count,
        sb_get_preliminary_evalue(state->shared->model, state->shared->query->contexts));
    sb_hsps_sort_by_score(hsps, hsp_count);
    kept->count = merged_count;
    for (const sb_hsp *hsp = hsps; hsp < hsps + hsp_count; hsp++) {
        const bool is_in_overlap =
            sb_pair_get_context(state, hsp)->frame > 0 &&
            hsp->query_start < (int64_t)(chunk * CHUNK_STRIDE + CHUNK_OVERLAP) / 3;
        bool is_merged = false;
        for (size_t i = 0; is_in_overlap && !is_merged && i < merged_count; i++)
            is_merged = merge_hsps(&kept->data[i], hsp);
        if (!is_merged) kept->data[kept->count++] = *hsp;
    }
    state->long_query.merged_count = kept->count;
}

/* Advances to the next subject frame, band or region. Returns false if none remains. */
static bool advance_band(sb_pair_state *state) {
    sb_long_query_state *stage = &state->long_query;
    if (state->pair->subject.volume->protein || ++stage->frame_number > 3) {
        sb_region *region = &state->regions.data[stage->region_index];
        region->start = get_current_band(state).end;
        if (region->start == region->end && ++stage->region_index == state->regions.count)
            return false;
        stage->frame_number = 1;
    }
    return true;
}

/* A gapped search groups the seeds of a whole chunk, since an HSP suppresses the seeds within its
 * ranges on any diagonal. An ungapped search takes one band at a time. */
static void open_seed_group(sb_pair_state *state) {
    state->long_query.chunk = get_current_band(state).chunk;
    state->pending.count = state->next_pending = 0;
    do search_band(state);
    while (advance_band(state) && !state->shared->model->options.ungapped &&
           get_current_band(state).chunk == state->long_query.chunk);
    sb_pair_begin_ungapped_group(state);
}

static void begin_stage(sb_pair_state *state) {
    state->long_query = (sb_long_query_state){.frame_number = 1};
    choose_regions(state);
    if (state->pair->subject.volume->protein)
        sb_pair_read_subject(state, 0, 0, state->subject.length);
    open_seed_group(state);
}

static bool resume_stage(sb_pair_state *state, sb_extension *extension) {
    sb_pair_save_if_above_cutoff(state);
    while (!sb_pair_take_uncontained_hsp(state)) {
        const bool is_ungapped = state->shared->model->options.ungapped;
        if (!is_ungapped) finish_chunk(state, state->long_query.chunk);
        if (state->long_query.region_index == state->regions.count) {
            if (is_ungapped) sb_pair_apply_preliminary_cutoff(state, 1);
            return false;
        }
        open_seed_group(state);
    }
    *extension = sb_pair_make_preliminary_extension(state);
    extension->query = get_chunk_range(state, sb_pair_get_context(state, state->current_hsp),
                                       state->long_query.chunk);
    return true;
}

const sb_aligner_stage sb_long_query_stage = {begin_stage, resume_stage};
