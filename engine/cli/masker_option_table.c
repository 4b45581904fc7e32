/* The option table of dustmasker and segmasker. */
#include "engine/cli/option_table.h"

#define FIELD(type, field) &sb_##type##_type, offsetof(sb_invocation, masker.field)
#define FORMATS                                                                                    \
    "interval fasta maskinfo_asn1_bin maskinfo_asn1_text maskinfo_xml seqloc_asn1_bin "            \
    "seqloc_asn1_text seqloc_xml"
#define FORMAT_HELP                                                                                \
    "Output format. Positions are 0-based and inclusive; fasta has the masked letters in "         \
    "lowercase; maskinfo_asn1_bin and maskinfo_asn1_text are input for makeblastdb -mask_data."

static const sb_option masker_options[] = {
    {"in", SB_MASKER_COMMANDS, FIELD(path, in), .default_value = "-",
     .help = "Input file or database. - is standard input."},
    {"infmt", SB_MASKER_COMMANDS, FIELD(keyword, infmt), .choices = "fasta blastdb",
     .default_value = "fasta",
     .help = "Input format; fasta also accepts FASTQ and compressed files."},
    {"parse_seqids", SB_MASKER_COMMANDS, FIELD(flag, parse_seqids),
     .help = "Parse the first word of each defline as NCBI sequence IDs."},
    {"out", SB_MASKER_COMMANDS, FIELD(path, out), .default_value = "-",
     .help = "Output file. - is standard output."},
    {"outfmt", SB_DUSTMASKER, FIELD(choice, outfmt), .choices = FORMATS " acclist",
     .default_value = "interval", .help = FORMAT_HELP},
    {"outfmt", SB_SEGMASKER, FIELD(choice, outfmt), .choices = FORMATS, .default_value = "interval",
     .help = FORMAT_HELP},
    {"hard_masking", SB_DUSTMASKER, FIELD(flag, hard_masking),
     .help = "With -outfmt fasta, replace masked bases by N."},
    {"window", SB_DUSTMASKER, FIELD(int, dust.window), .default_value = "64", .min = 8, .max = 64,
     .help = "Window length."},
    {"level", SB_DUSTMASKER, FIELD(int, dust.level), .default_value = "20", .min = 2, .max = 64,
     .help = "Score threshold; a lower level masks more."},
    {"linker", SB_DUSTMASKER, FIELD(int, dust.linker), .default_value = "1", .min = 1, .max = 32,
     .help = "Merge masks that are separated by fewer than this many bases."},
    {"window", SB_SEGMASKER, FIELD(int, seg.window), .default_value = "12", .min = 1,
     .help = "Window length."},
    {"locut", SB_SEGMASKER, FIELD(real, seg.low_cutoff), .default_value = "2.2",
     .help = "Entropy in bits at or below which a window starts a mask."},
    {"hicut", SB_SEGMASKER, FIELD(real, seg.high_cutoff), .default_value = "2.5",
     .help = "Entropy in bits at or below which a window extends a mask."},
};

const sb_option_group sb_masker_option_groups[] = {
    SB_OPTION_GROUP("Options", masker_options),
    {0},
};
