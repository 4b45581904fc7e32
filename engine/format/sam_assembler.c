#include "engine/format/sam_assembler.h"

#include "engine/base/file.h"
#include "engine/format/sam_names.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define REFERENCE_PREFIX "@SQ\tSN:"

constexpr int BLOCK_SIZE = 1 << 16;

typedef struct {
    sb_bytes id;
    uint64_t ordinal;
} intermediate_name;

/* run_count (runs of equal ordinals) and max_ordinal are both upper bounds on the number of
 * distinct sequences. */
typedef struct {
    uint64_t run_count, last_ordinal, max_ordinal;
} sequence_counter;

typedef struct {
    int intermediate_fd;
    uint64_t intermediate_size; /* the name tables are stored after this offset */
    FILE *out;
    sequence_counter reference_counter, read_counter;
    sb_sam_names references, reads;
} sam_assembler;

/* `line` has no newline. Returns false if I/O fails. */
typedef bool line_handler(sam_assembler *assembler, sb_bytes line);

/* Calls handle_line for each line of the intermediate file. Reads at explicit offsets, because
 * writes to the name tables move the file position. */
static bool visit_lines(sam_assembler *assembler, line_handler *handle_line) {
    sb_buffer pending = {};
    bool success = true;
    for (uint64_t offset = 0; success && offset < assembler->intermediate_size;
         offset += BLOCK_SIZE) {
        size_t size = SB_MIN(assembler->intermediate_size - offset, BLOCK_SIZE);
        char *block = sb_buffer_extend(&pending, size);
        success = sb_pread_all(assembler->intermediate_fd, block, size, offset);
        const char *last_newline = success ? memrchr(block, '\n', size) : nullptr;
        if (!last_newline) continue;
        sb_bytes remainder = sb_bytes_from_buffer(&pending);
        sb_bytes lines =
            sb_bytes_take_prefix(&remainder, (size_t)(last_newline + 1 - pending.data));
        while (success && lines.size)
            success = handle_line(assembler, sb_bytes_split(&lines, '\n'));
        memmove(pending.data, remainder.data, remainder.size);
        pending.count = remainder.size;
    }
    free(pending.data);
    return success;
}

static bool is_header_line(sb_bytes line) { return line.size && line.data[0] == '@'; }

static bool strip_reference_prefix(sb_bytes *line) {
    size_t length = strlen(REFERENCE_PREFIX);
    if (line->size < length || memcmp(line->data, REFERENCE_PREFIX, length) != 0) return false;
    sb_bytes_take_prefix(line, length);
    return true;
}

/* Removes the first field, and its tab, from *line. */
static intermediate_name consume_name(sb_bytes *line) {
    sb_bytes field = sb_bytes_split(line, '\t'), id = sb_bytes_split(&field, ' ');
    return (intermediate_name){id, (uint64_t)sb_bytes_parse_decimal(field)};
}

static void count_name(sequence_counter *counter, intermediate_name name) {
    counter->run_count += name.ordinal != counter->last_ordinal;
    counter->last_ordinal = name.ordinal;
    counter->max_ordinal = SB_MAX(counter->max_ordinal, name.ordinal);
}

static bool count_sequences(sam_assembler *assembler, sb_bytes line) {
    if (strip_reference_prefix(&line))
        count_name(&assembler->reference_counter, consume_name(&line));
    else if (!is_header_line(line))
        count_name(&assembler->read_counter, consume_name(&line));
    return true;
}

static bool create_table(sam_assembler *assembler, sb_sam_names *names, sequence_counter counter) {
    return sb_sam_names_init(names, assembler->intermediate_fd,
                             SB_MIN(counter.run_count, counter.max_ordinal));
}

static bool resolve_name(sb_sam_names *names, sb_bytes *line) {
    intermediate_name name = consume_name(line);
    return sb_sam_names_resolve(names, name.id, name.ordinal);
}

static bool write_line(FILE *out, sb_bytes line) {
    return fwrite(line.data, 1, line.size, out) == line.size && fputc('\n', out) != EOF;
}

static bool write_header_line(sam_assembler *assembler, sb_bytes line) {
    if (!is_header_line(line)) return true;
    if (!strip_reference_prefix(&line)) return write_line(assembler->out, line);
    if (!resolve_name(&assembler->references, &line)) return false;
    return !assembler->references.is_new ||
           (fprintf(assembler->out, REFERENCE_PREFIX "%s\t", assembler->references.name) > 0 &&
            write_line(assembler->out, line));
}

static bool write_record(sam_assembler *assembler, sb_bytes line) {
    if (is_header_line(line)) return true;
    if (!resolve_name(&assembler->reads, &line)) return false;
    sb_bytes flag = sb_bytes_split(&line, '\t');
    return resolve_name(&assembler->references, &line) &&
           fprintf(assembler->out, "%s\t%.*s\t%s\t", assembler->reads.name, (int)flag.size,
                   flag.data, assembler->references.name) > 0 &&
           write_line(assembler->out, line);
}

bool sb_sam_assemble_output(int intermediate_fd, int out_fd) {
    struct stat status;
    if (fstat(intermediate_fd, &status)) return false;
    sam_assembler assembler = {.intermediate_fd = intermediate_fd,
                               .intermediate_size = (uint64_t)status.st_size,
                               .out = sb_open_duplicate_stream(out_fd, "w")};
    if (!assembler.out) return false;
    bool success = visit_lines(&assembler, count_sequences) &&
                   create_table(&assembler, &assembler.references, assembler.reference_counter) &&
                   create_table(&assembler, &assembler.reads, assembler.read_counter) &&
                   visit_lines(&assembler, write_header_line) &&
                   visit_lines(&assembler, write_record);
    bool is_closed = !fclose(assembler.out);
    return !ftruncate(intermediate_fd, status.st_size) && is_closed && success;
}
