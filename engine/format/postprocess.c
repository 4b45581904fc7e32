#include "engine/format/postprocess.h"

#include "engine/base/file.h"
#include "engine/format/archive_assembler.h"
#include "engine/format/query_files.h"
#include "engine/format/sam_assembler.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int COPY_BUFFER_SIZE = 1 << 16;

typedef struct {
    FILE *intermediate, *out;
    const char *out_path;
    char *line;
    size_t length, capacity;
} pass_state;

static bool read_line(pass_state *pass) {
    ssize_t length = getline(&pass->line, &pass->capacity, pass->intermediate);
    pass->length = length > 0 ? (size_t)length : 0;
    return length > 0;
}

static bool write_line(const pass_state *pass) {
    return fwrite(pass->line, pass->length, 1, pass->out) == 1;
}

static bool run_pass(int intermediate_fd, int out_fd, const char *out_path,
                     bool (*write_output)(pass_state *pass)) {
    pass_state pass = {.intermediate = sb_open_duplicate_stream(intermediate_fd, "r"),
                       .out = sb_open_duplicate_stream(out_fd, "w"),
                       .out_path = out_path};
    bool succeeded = pass.intermediate && pass.out && fseek(pass.intermediate, 0, SEEK_SET) == 0 &&
                     write_output(&pass) && !ferror(pass.intermediate);
    free(pass.line);
    if (pass.intermediate) fclose(pass.intermediate);
    return pass.out && fclose(pass.out) == 0 && succeeded;
}

/* BLAST+ numbers the iterations of all queries consecutively. start_tag cannot occur in a title,
 * where '<' is escaped. */
static bool write_renumbered_xml(pass_state *pass) {
    static const char start_tag[] = "  <Iteration_iter-num>";
    bool succeeded = true;
    for (uint64_t iteration_number = 0; succeeded && read_line(pass);)
        succeeded = strncmp(pass->line, start_tag, strlen(start_tag)) != 0
                        ? write_line(pass)
                        : fprintf(pass->out, "%s%" PRIu64 "</Iteration_iter-num>\n", start_tag,
                                  ++iteration_number) > 0;
    return succeeded;
}

static bool write_copy(pass_state *pass) {
    char block[COPY_BUFFER_SIZE];
    while (!feof(pass->intermediate) && !ferror(pass->intermediate)) {
        const size_t size = fread(block, 1, sizeof block, pass->intermediate);
        if (fwrite(block, 1, size, pass->out) != size) return false;
    }
    return true;
}

static bool write_archives(pass_state *pass) {
    return sb_archive_assemble_output(pass->intermediate, pass->out);
}

static bool write_json_files(pass_state *pass) {
    return sb_write_json_query_files(pass->intermediate, pass->out, pass->out_path);
}

static bool write_xml_files(pass_state *pass) {
    return sb_write_xml_query_files(pass->intermediate, pass->out, pass->out_path);
}

bool sb_copy_intermediate(int intermediate_fd, int out_fd, const char *out_path) {
    return run_pass(intermediate_fd, out_fd, out_path, write_copy);
}

static bool renumber_iterations(int intermediate_fd, int out_fd, const char *out_path) {
    return run_pass(intermediate_fd, out_fd, out_path, write_renumbered_xml);
}

static bool merge_archives(int intermediate_fd, int out_fd, const char *out_path) {
    return run_pass(intermediate_fd, out_fd, out_path, write_archives);
}

static bool split_json(int intermediate_fd, int out_fd, const char *out_path) {
    return run_pass(intermediate_fd, out_fd, out_path, write_json_files);
}

static bool split_xml(int intermediate_fd, int out_fd, const char *out_path) {
    return run_pass(intermediate_fd, out_fd, out_path, write_xml_files);
}

static bool assemble_sam(int intermediate_fd, int out_fd, const char *out_path) {
    (void)out_path;
    return sb_sam_assemble_output(intermediate_fd, out_fd);
}

sb_postprocessor *sb_get_postprocessor(const sb_search_description *search, uint64_t query_count) {
    bool is_iterative = search->scoring.program->is_iterative && search->max_iterations != 1;
    switch (search->formatting.format.kind) {
    case SB_FORMAT_SAM: return assemble_sam;
    case SB_FORMAT_ARCHIVE: return merge_archives;
    case SB_FORMAT_JSON_FILES: return split_json;
    case SB_FORMAT_XML2_FILES: return split_xml;
    case SB_FORMAT_XML: return is_iterative && query_count > 1 ? renumber_iterations : nullptr;
    default: return nullptr;
    }
}
