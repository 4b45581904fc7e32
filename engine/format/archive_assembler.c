#include "engine/format/archive_assembler.h"

#include "engine/base/buffer.h"
#include "engine/base/map.h"

/* Readers hold one archive in memory. An archive also has at least as many bytes of results as of
 * -subject sequences, which each archive repeats. */
constexpr off_t TARGET_ARCHIVE_BYTES = 64 << 20;

typedef struct {
    FILE *intermediate, *out;
    char *section; /* the current one, with its type and terminator */
    size_t capacity, size;
    sb_buffer head, options;
    /* Of the archive that is being written. */
    sb_buffer parameters, masks, statistics;
    sb_map keys;
} assembler;

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): getdelim reuses `section`, which is freed at the end */
static bool read_section(assembler *state) {
    const ssize_t size =
        getdelim(&state->section, &state->capacity, SB_ARCHIVE_SECTION_END, state->intermediate);
    state->size = size > 0 ? (size_t)size : 0;
    return size >= 2;
}

static void append_section(const assembler *state, sb_buffer *buffer) {
    sb_put_bytes(buffer, state->section + 1, state->size - 2);
}

static void write_buffer(const assembler *state, const sb_buffer *buffer) {
    if (buffer->count) fwrite(buffer->data, 1, buffer->count, state->out);
}

static void write_list_element(const assembler *state, size_t index) {
    if (index) fputc(',', state->out);
    fwrite(state->section + 1, 1, state->size - 2, state->out);
}

/* Returns whether the query of the current key can be added. Alignments refer to a query by its id,
 * which must be unique in an archive. */
static bool add_key(assembler *state) {
    return state->size > 2 &&
           !sb_map_put(&state->keys, strtoull(state->section + 1, nullptr, 16), 1);
}

/* Writes the queries of the archive that starts at offset `start`, and collects its other sections
 * except the alignments. Returns its end offset. */
static off_t write_queries(assembler *state, off_t start) {
    off_t end = start;
    sb_map_clear(&state->keys);
    state->parameters.count = state->masks.count = state->statistics.count = 0;
    for (size_t query_count = 0; read_section(state); end += (off_t)state->size) {
        switch (state->section[0]) {
        case SB_SECTION_KEY:
            if ((!add_key(state) ||
                 end - start > SB_MAX(TARGET_ARCHIVE_BYTES, (off_t)state->options.count)) &&
                query_count)
                return end;
            if (!query_count) write_buffer(state, &state->head);
            break;
        case SB_SECTION_QUERY: write_list_element(state, query_count++); break;
        case SB_SECTION_PARAMETERS:
            if (query_count == 1) append_section(state, &state->parameters);
            break;
        case SB_SECTION_MASK:
            if (state->masks.count) sb_put_char(&state->masks, ',');
            append_section(state, &state->masks);
            break;
        case SB_SECTION_STATISTICS:
            if (query_count == 1) append_section(state, &state->statistics);
            break;
        default: break;
        }
    }
    return end;
}

static bool write_archives(assembler *state) {
    if (!read_section(state)) return false;
    append_section(state, &state->head);
    if (!read_section(state)) return false;
    append_section(state, &state->options);
    for (off_t offset = ftello(state->intermediate), end;
         (end = write_queries(state, offset)) > offset;) {
        write_buffer(state, &state->options);
        write_buffer(state, &state->parameters);
        if (fseeko(state->intermediate, offset, SEEK_SET)) return false;
        for (size_t hit_count = 0; offset < end; offset += (off_t)state->size) {
            if (!read_section(state)) return false;
            if (state->section[0] == SB_SECTION_ALIGNMENTS) write_list_element(state, hit_count++);
        }
        fputs("\n    },\n    masks {", state->out);
        write_buffer(state, &state->masks);
        write_buffer(state, &state->statistics);
    }
    return !ferror(state->intermediate) && !ferror(state->out);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

bool sb_archive_assemble_output(FILE *intermediate, FILE *out) {
    assembler state = {intermediate, .out = out};
    const bool succeeded = write_archives(&state);
    free(state.section);
    free(state.head.data);
    free(state.options.data);
    free(state.parameters.data);
    free(state.masks.data);
    free(state.statistics.data);
    free(state.keys.slots.data);
    return succeeded;
}
