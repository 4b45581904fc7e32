#include "engine/format/request.h"

#include "engine/format/seq_align.h"
#include "engine/format/titles.h"

static const char HEX_DIGITS[] = "0123456789ABCDEF";
constexpr int LETTERS_PER_LINE = 78;

/* The commands that a request names by another command's program, and a service. */
static const struct {
    const char *command, *program, *service;
} services[] = {{"psiblast", "blastp", "psi"},
                {"deltablast", "blastp", "delta_blast"},
                {"rpsblast", "blastp", "rpsblast"},
                {"rpstblastn", "tblastn", "rpsblast"}};

const char *sb_request_get_command_name(const char *program, sb_bytes service) {
    for (size_t i = 0; i < countof(services); i++)
        if (!strcmp(program, services[i].program) &&
            sb_bytes_equal_string(service, services[i].service))
            return services[i].command;
    return program;
}

void sb_request_open_queries(sb_writer *writer, const sb_search_description *search) {
    const char *command = search->scoring.program->name,
               *program = strcmp(command, "psitblastn") ? command : "tblastn",
               *service = search->task && strstr(search->task, "megablast") ? "megablast" : "plain";
    for (size_t i = 0; i < countof(services); i++) {
        if (strcmp(command, services[i].command) != 0) continue;
        program = services[i].program;
        service = services[i].service;
    }
    sb_writer_open_container(writer, "body queue-search", SB_SEQUENCE);
    sb_write_string(writer, "program", program);
    sb_write_string(writer, "service", service);
    sb_writer_open_container(writer, "queries bioseq-set", SB_SEQUENCE);
    sb_writer_open_container(writer, "seq-set", SB_SEQUENCE_OF);
}

static void write_original_title(sb_writer *writer, sb_bytes title) {
    sb_writer_open_container(writer, "user", SB_SEQUENCE);
    sb_write_object_id(writer, "type", SB_TITLE_OBJECT_TYPE);
    sb_writer_open_container(writer, "data", SB_SEQUENCE_OF);
    sb_writer_open_container(writer, nullptr, SB_SEQUENCE);
    sb_write_object_id(writer, "label", "title");
    sb_write_verbatim(writer, "data os", "'");
    for (size_t i = 0; i < title.size; i++) sb_put_format(writer->out, "%02X", title.data[i]);
    sb_put_text(writer->out, "'H");
    for (int i = 0; i < 3; i++) sb_writer_close_container(writer, SB_SEQUENCE);
}

static void write_title(sb_writer *writer, sb_bytes title) {
    if (!title.size) return;
    sb_writer_open_container(writer, "descr", SB_SET_OF);
    sb_write_bytes(writer, "title", title);
    size_t ascii_count = 0;
    while (ascii_count < title.size && title.data[ascii_count] <= '~') ascii_count++;
    if (ascii_count < title.size) write_original_title(writer, title);
    sb_writer_close_container(writer, SB_SET_OF);
}

/* The codes of letters [start, start + length) of a sequence of full_length letters. */
typedef struct {
    const uint8_t *codes;
    uint32_t start, length, full_length;
    bool is_protein;
} partial_sequence;

static void write_instance(sb_writer *writer, partial_sequence sequence) {
    sb_buffer *out = writer->out;
    sb_writer_open_container(writer, "inst", SB_SEQUENCE);
    sb_write_verbatim(writer, "repr", "raw");
    sb_write_verbatim(writer, "mol", sequence.is_protein ? "aa" : "na");
    sb_write_integer(writer, "length", sequence.full_length);
    sb_write_verbatim(writer, "seq-data", sequence.is_protein ? "ncbieaa \"" : "ncbi4na '");
    for (uint32_t i = 0; i < sequence.full_length; i++) {
        if (i && i % LETTERS_PER_LINE == 0) sb_put_char(out, '\n');
        const uint8_t code = i - sequence.start < sequence.length
                                 ? sequence.codes[i - sequence.start] & (SB_LOWER_CASE - 1)
                             : sequence.is_protein ? SB_RESIDUE_X
                                                   : SB_BASE_N;
        sb_put_char(out, (char)(sequence.is_protein ? sb_decode_residue(code)
                                                    : HEX_DIGITS[code % SB_BASE_CODE_COUNT]));
    }
    sb_put_text(out, sequence.is_protein ? "\"" : sequence.full_length % 2 ? "0'H" : "'H");
    sb_writer_close_container(writer, SB_SEQUENCE);
}

/* `generated_id` is written if `defline` has no parsed ids. */
static void write_bioseq(sb_writer *writer, const char *name, const sb_defline *defline,
                         sb_seqid generated_id, partial_sequence sequence) {
    sb_writer_open_container(writer, name, SB_SEQUENCE);
    sb_writer_open_container(writer, "id", SB_SET_OF);
    if (!defline->parsed) sb_seqid_write(writer, &generated_id);
    sb_seqid id;
    for (sb_bytes ids = defline->ids; defline->parsed && sb_seqid_decode(&ids, &id);)
        sb_seqid_write(writer, &id);
    sb_writer_close_container(writer, SB_SET_OF);
    write_title(writer, defline->title);
    write_instance(writer, sequence);
    sb_writer_close_container(writer, SB_SEQUENCE);
}

void sb_request_write_query(sb_writer *writer, const sb_search_description *search,
                            const sb_sequence *sequence, uint32_t start, uint32_t full_length) {
    SB_AUTO_FREE sb_buffer header = {};
    const sb_defline defline = sb_parse_query_defline(search, sequence->title, &header);
    sb_id_storage storage;
    write_bioseq(writer, "seq", &defline,
                 sb_get_query_reference_id(&defline, sequence->record_index, &storage),
                 (partial_sequence){sequence->letters, start, sequence->length, full_length,
                                    search->scoring.program->query == SB_SEQUENCE_PROTEIN});
}

static void write_subject(sb_writer *writer, const sb_search_description *search,
                          const sb_volume *volume, uint32_t index) {
    const sb_bytes header = sb_volume_get_sequence_header(volume, index);
    sb_defline defline = sb_get_first_defline(header);
    defline.ordinal = volume->first_oid + index;
    const uint32_t length = sb_volume_get_sequence_length(volume, index);
    SB_AUTO_FREE uint8_t *bases = volume->protein ? nullptr : SB_NEW(uint8_t, length);
    if (!volume->protein) sb_volume_unpack_bases(volume, index, 0, length, bases);
    sb_id_storage storage;
    write_bioseq(
        writer, nullptr, &defline, sb_get_subject_reference_id(search, &defline, &storage),
        (partial_sequence){volume->protein ? sb_volume_get_sequence_data(volume, index) : bases,
                           (uint32_t)search->input.subject_loc.start, length,
                           sb_read_full_subject_length(search, header, length), volume->protein});
}

sb_status sb_request_write_subjects(sb_writer *writer, const sb_search_description *search,
                                    const sb_database *database, sb_error *err) {
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
    sb_writer_close_container(writer, SB_SEQUENCE);
    if (search->database.db) {
        sb_write_string(writer, "subject database", search->database.db);
        return SB_OK;
    }
    SB_AUTO_FREE sb_fragment volumes = {};
    SB_TRY(sb_database_get_fragment(database, 0, 1, 1, &volumes, err));
    sb_writer_open_container(writer, "subject sequences", SB_SEQUENCE_OF);
    for (size_t i = 0; i < volumes.count; i++)
        for (uint32_t index = 0; index < volumes.data[i].sequence_count; index++)
            write_subject(writer, search, &volumes.data[i], index);
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
    return SB_OK;
}

void sb_request_open_mask(sb_writer *writer, const char *name) {
    sb_writer_open_container(writer, name, SB_SEQUENCE);
    sb_writer_open_container(writer, "locations", SB_SEQUENCE_OF);
    sb_writer_open_container(writer, "packed-int", SB_SEQUENCE_OF);
}

void sb_request_write_masked_range(sb_writer *writer, const sb_seqid *query_id, int64_t from,
                                   int64_t to) {
    sb_writer_open_container(writer, nullptr, SB_SEQUENCE);
    sb_write_integer(writer, "from", from);
    sb_write_integer(writer, "to", to);
    sb_write_seqid_choice(writer, "id", query_id);
    sb_writer_close_container(writer, SB_SEQUENCE);
}

void sb_request_close_mask(sb_writer *writer, int frame) {
    static const char *const frame_names[] = {"minus3", "minus2", "minus1", "notset",
                                              "plus1",  "plus2",  "plus3"};
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
    sb_write_verbatim(writer, "frame", frame_names[frame + 3]);
    sb_writer_close_container(writer, SB_SEQUENCE);
}

void sb_request_open_parameter(sb_writer *writer, const char *name) {
    sb_writer_open_container(writer, nullptr, SB_SEQUENCE);
    sb_write_string(writer, "name", name);
    sb_writer_open_container(writer, "value", SB_CHOICE);
}

void sb_request_close_parameter(sb_writer *writer) {
    sb_writer_close_container(writer, SB_CHOICE);
    sb_writer_close_container(writer, SB_SEQUENCE);
}

void sb_request_write_integer_parameter(sb_writer *writer, const char *name, int64_t value) {
    sb_request_open_parameter(writer, name);
    sb_write_integer(writer, "integer", value);
    sb_request_close_parameter(writer);
}
