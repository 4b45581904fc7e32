#include "engine/format/query_files.h"

#include "engine/serial/escape.h"

static const char JSON_EXTENSION[] = ".json", XML_EXTENSION[] = ".xml";

typedef struct {
    const char *extension;
    const char *first_line; /* of each document; no other line equals it */
    const char *prologue, *separator, *entry_start, *entry_end, *epilogue; /* of the index */
    void (*escape)(sb_buffer *out, size_t start);
} index_layout;

/* As in BLAST+, the extension of `path` is not repeated. */
static void build_query_path(const char *extension, const char *path, size_t number,
                             sb_buffer *query_path) {
    const char *dot = strrchr(path, '.');
    query_path->count = 0;
    sb_put_bytes(query_path, path,
                 dot && !strcmp(dot, extension) ? (size_t)(dot - path) : strlen(path));
    sb_put_format(query_path, "_%zu%s", number, extension);
}

void sb_build_query_file_path(const sb_format *format, const char *path, size_t number,
                              sb_buffer *query_path) {
    build_query_path(format->kind == SB_FORMAT_JSON_FILES ? JSON_EXTENSION : XML_EXTENSION, path,
                     number, query_path);
}

static void write_index_entry(const index_layout *layout, const char *query_path, size_t number,
                              FILE *index) {
    SB_AUTO_FREE sb_buffer name = {};
    sb_put_text(&name, basename(query_path));
    layout->escape(&name, 0);
    fprintf(index, "%s%s%s%s", number > 1 ? layout->separator : "", layout->entry_start,
            sb_buffer_get_string(&name), layout->entry_end);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): getline reuses `line`, which SB_AUTO_FREE frees */
static bool write_query_files(const index_layout *layout, FILE *intermediate, FILE *index,
                              const char *path) {
    SB_AUTO_FREE sb_buffer query_path = {};
    SB_AUTO_FREE char *line = nullptr;
    size_t capacity = 0;
    fputs(layout->prologue, index);
    ssize_t length = getline(&line, &capacity, intermediate);
    for (size_t number = 1; length > 0; number++) {
        build_query_path(layout->extension, path, number, &query_path);
        FILE *file = fopen(sb_buffer_get_string(&query_path), "we");
        if (!file) return false;
        bool is_written;
        do {
            is_written = fwrite(line, (size_t)length, 1, file) == 1;
            length = getline(&line, &capacity, intermediate);
        } while (is_written && length > 0 && strcmp(line, layout->first_line) != 0);
        if (fclose(file) || !is_written) return false;
        write_index_entry(layout, query_path.data, number, index);
    }
    return fputs(layout->epilogue, index) >= 0;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

bool sb_write_json_query_files(FILE *intermediate, FILE *index, const char *path) {
    static const index_layout layout = {JSON_EXTENSION,
                                        "{\n",
                                        "{\n\t\"BlastJSON\": [\n",
                                        ",\n",
                                        "\t\t{\"File\": \"",
                                        "\" }",
                                        "\n\t]\n}",
                                        sb_escape_json};
    return write_query_files(&layout, intermediate, index, path);
}

bool sb_write_xml_query_files(FILE *intermediate, FILE *index, const char *path) {
    static const index_layout layout = {
        XML_EXTENSION,
        SB_XML_DECLARATION,
        SB_XML_DECLARATION
        "<BlastXML2\n" SB_XML2_NAMESPACE
        "\nxmlns:xi=\"http://www.w3.org/2003/XInclude\"\n" SB_XML2_SCHEMA("\n") ">\n",
        "",
        "\t<xi:include href=\"",
        "\"/>\n",
        "</BlastXML2>\n",
        sb_escape_xml};
    return write_query_files(&layout, intermediate, index, path);
}
