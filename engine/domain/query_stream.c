#include "engine/domain/query_stream.h"

#include "engine/protein/diagonal_scanner.h"

/* Residues. A group's seeds fill the vector lanes of the extensions, and fit in a thread's cache.
 */
constexpr size_t GROUP_LENGTH = 1 << 16;

static int compare_frames(const void *first, const void *second) {
    const sb_stream_frame *a = first, *b = second;
    if (a->query_trigger != b->query_trigger) return SB_COMPARE(a->query_trigger, b->query_trigger);
    return a->query_index != b->query_index ? SB_COMPARE(a->query_index, b->query_index)
                                            : SB_COMPARE(a->context, b->context);
}

static void add_frames(sb_query_stream *stream, const sb_query *query, uint32_t query_index) {
    const sb_context *end = query->contexts + query->context_count;
    int32_t trigger = INT32_MAX;
    for (const sb_context *context = query->contexts; context < end; context++)
        if (context->searchable) trigger = SB_MIN(trigger, context->gap_trigger);
    for (const sb_context *context = query->contexts; context < end; context++)
        if (context->searchable)
            SB_PUSH(stream->frames, (sb_stream_frame){0, context, query_index, trigger});
}

void sb_query_stream_init(sb_query_stream *stream, const sb_batch *batch) {
    *stream = (sb_query_stream){};
    for (uint32_t i = 0; i < batch->count; i++) add_frames(stream, &batch->queries[i], i);
    const size_t frame_count = stream->frames.count;
    sb_stream_frame *frames = SB_RESERVE(stream->frames, frame_count + 1);
    qsort(frames, frame_count, sizeof *frames, compare_frames);
    size_t length = 0, group_offset = 0;
    for (size_t i = 0; i < frame_count; i++) {
        if (!i || (frames[i].query_index != frames[i - 1].query_index &&
                   length - group_offset >= GROUP_LENGTH)) {
            SB_PUSH(stream->group_bounds, i);
            group_offset = length;
        }
        frames[i].offset = length;
        length += frames[i].context->length + SB_DIAGONAL_SEPARATOR_LENGTH;
    }
    frames[frame_count] = (sb_stream_frame){.offset = length};
    SB_PUSH(stream->group_bounds, frame_count);
    SB_RESERVE(stream->residues, length);
    for (size_t i = 0; i < frame_count; i++) /* a context's padding supplies the separator */
        memcpy(stream->residues.data + frames[i].offset, frames[i].context->residues,
               frames[i + 1].offset - frames[i].offset);
}

void sb_query_stream_release(sb_query_stream *stream) {
    free(stream->residues.data);
    free(stream->frames.data);
    free(stream->group_bounds.data);
}
