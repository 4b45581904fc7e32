/* The option tables of the database tools and of serve. */
#include "engine/cli/option_table.h"

#define FIELD(type, field) &sb_##type##_type, offsetof(sb_invocation, field)

static const sb_option makeblastdb_options[] = {
    {"in", SB_MAKEBLASTDB, FIELD(path, makeblastdb.in), .default_value = "-",
     .help = "Space-separated FASTA or FASTQ files, optionally compressed with gzip, bzip2, "
             "xz or zstd, or database names. - is standard input."},
    {"input_type", SB_MAKEBLASTDB, FIELD(keyword, makeblastdb.input_type), .default_value = "fasta",
     .choices = "fasta blastdb",
     .help = "Whether -in names sequence files, or BLAST databases to copy."},
    {"dbtype", SB_MAKEBLASTDB, FIELD(keyword, makeblastdb.dbtype), .choices = "prot nucl",
     .required = true, .help = "Molecule type: protein or nucleotide."},
    {"out", SB_MAKEBLASTDB, FIELD(path, makeblastdb.out),
     .help = "Database name. Defaults to the input file name."},
    {"title", SB_MAKEBLASTDB, FIELD(string, makeblastdb.title),
     .help = "Database title, shown in reports. Defaults to the input file name."},
    {"parse_seqids", SB_MAKEBLASTDB, FIELD(flag, makeblastdb.parse_seqids),
     .help = "Parse the first word of each defline as NCBI sequence IDs."},
    {"taxid", SB_MAKEBLASTDB, FIELD(int, makeblastdb.taxid), .excludes = "taxid_map",
     .help = "Taxonomy ID to assign to every sequence."},
    {"taxid_map", SB_MAKEBLASTDB, FIELD(path, makeblastdb.taxid_map), .depends_on = "parse_seqids",
     .help = "File with a sequence ID and its taxonomy ID on each line."},
    {"mask_data", SB_MAKEBLASTDB, FIELD(path, makeblastdb.masks.paths),
     .help = "Comma-separated files of masks to store, from a masker's -outfmt maskinfo_asn1_bin "
             "or maskinfo_asn1_text."},
    {"mask_id", SB_MAKEBLASTDB, FIELD(string, makeblastdb.masks.names), .depends_on = "mask_data",
     .help = "Comma-separated names for the masking algorithms of -mask_data."},
    {"mask_desc", SB_MAKEBLASTDB, FIELD(string, makeblastdb.masks.descriptions),
     .depends_on = "mask_id", .help = "Comma-separated descriptions of those algorithms."},
    {"hash_index", SB_MAKEBLASTDB, FIELD(flag, makeblastdb.hash_index),
     .help = "Accepted for BLAST+ compatibility; prints a warning, because no hash index is "
             "written."},
    {"blastdb_version", SB_MAKEBLASTDB, FIELD(int, makeblastdb.blastdb_version),
     .default_value = "5", .min = 4, .max = 5, .help = "Database format version."},
    {"metadata_output_prefix", SB_MAKEBLASTDB, FIELD(string, makeblastdb.metadata_output_prefix),
     .help = "Directory to write before the file names in the .pjs or .njs file."},
    {"oid_masks", SB_MAKEBLASTDB, FIELD(int, makeblastdb.oid_masks), .max = 1,
     .help = "1 also writes a bitmap that omits predicted sequences, for blastdb_aliastool."},
    {"max_file_sz", SB_MAKEBLASTDB, FIELD(size, makeblastdb.max_file_sz), .min = 1,
     .help = "Maximum file size; a new volume is started before a file exceeds it."},
    {"fragments", SB_MAKEBLASTDB, FIELD(int, makeblastdb.fragments), .min = 1, .is_extension = true,
     .help = "Write this many volumes of about equal total length. Searches do not require it."},
    {"logfile", SB_MAKEBLASTDB, FIELD(path, makeblastdb.logfile),
     .help = "Write the log to this file instead of standard output."},
};

static const sb_option serve_options[] = {
    {"db", SB_SERVE, FIELD(path, serve.db), .required = true,
     .help = "Database to serve. Clients request it by this name, without the directory."},
    {"dbtype", SB_SERVE, FIELD(choice, serve.dbtype), .choices = "guess prot nucl",
     .default_value = "guess", .help = "Molecule type; guess tries protein first."},
    {"fragment", SB_SERVE, FIELD(string, serve.fragment),
     .help = "Serve only fragment I of F, written I/F, where I is 0-based."},
    {"listen", SB_SERVE, FIELD(string, serve.listen), .default_value = "127.0.0.1:7457",
     .help = "HOST:PORT to listen on; port 0 selects a free port. A non-loopback host requires "
             "-token_file."},
    {"token_file", SB_SERVE, FIELD(path, serve.token_file),
     .help = "File whose first line is the token that authenticates clients. Defaults to "
             "~/.scatterblast-token, which the server creates with mode 0600."},
    {"timeout", SB_SERVE, FIELD(int, serve.timeout), .default_value = "60", .min = 1, .max = 86400,
     .help = "Timeout in seconds for an unresponsive client."},
};

#define ENTRY_OPTIONS                                                                              \
    "entry entry_batch ipg ipg_batch taxids taxidlist range strand target_only ctrl_a get_dups "   \
    "long_seqids mask_sequence_with"

static const sb_option blastdbcmd_options[] = {
    {"db", SB_BLASTDBCMD, FIELD(path, blastdbcmd.db), .default_value = "nr",
     .help = "Database, looked up in the current directory and then in BLASTDB."},
    {"dbtype", SB_BLASTDBCMD, FIELD(keyword, blastdbcmd.dbtype), .default_value = "guess",
     .choices = "guess prot nucl", .help = "Molecule type; guess tries protein first."},
    {"info", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.info),
     .excludes = ENTRY_OPTIONS " outfmt metadata tax_info",
     .help = "Print the database's title, totals, date and volumes."},
    {"exact_length", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.exact_length), .depends_on = "info",
     .help = "Count the bases of an alias's subset instead of estimating them."},
    {"metadata", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.metadata),
     .excludes = ENTRY_OPTIONS " outfmt tax_info",
     .help = "Print the database's totals and files as JSON."},
    {"metadata_output_prefix", SB_BLASTDBCMD, FIELD(string, blastdbcmd.metadata_output_prefix),
     .depends_on = "metadata", .help = "Directory to print before each file name."},
    {"tax_info", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.tax_info), .excludes = ENTRY_OPTIONS,
     .help = "Print one line per taxon. -outfmt may have %T, %S, %L, %K and %B, all of which %f "
             "prints, and %n, the number of sequences."},
    {"list", SB_BLASTDBCMD, FIELD(path, blastdbcmd.list),
     .excludes = ENTRY_OPTIONS " db outfmt info metadata tax_info",
     .help = "List the databases in this directory."},
    {"recursive", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.recursive), .depends_on = "list",
     .help = "Also list the databases in subdirectories."},
    {"remove_redundant_dbs", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.remove_redundant_dbs),
     .depends_on = "list", .help = "Omit the databases that a listed alias file names."},
    {"list_outfmt", SB_BLASTDBCMD, FIELD(string, blastdbcmd.list_outfmt), .default_value = "%f %p",
     .depends_on = "list",
     .help = "One line per database with %f path, %p molecule type, %t title, %d date, %l letters, "
             "%n sequences, %U bytes, %v format version."},
    {"show_blastdb_search_path", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.show_blastdb_search_path),
     .excludes = ENTRY_OPTIONS " db outfmt info metadata tax_info list",
     .help = "Print the directories in which databases are looked up."},
    {"entry", SB_BLASTDBCMD, FIELD(string, blastdbcmd.entry),
     .excludes = "entry_batch taxids taxidlist",
     .help = "Print the sequences with these comma-separated IDs; all prints every sequence."},
    {"entry_batch", SB_BLASTDBCMD, FIELD(path, blastdbcmd.entry_batch),
     .excludes = "range strand taxids taxidlist",
     .help = "Print the sequences listed in this file: one ID per line, optionally followed by a "
             "range and a strand."},
    {"get_dups", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.get_dups), .excludes = "target_only",
     .help = "For -entry_batch, print every sequence that has an ID, not only the first."},
    {"ipg", SB_BLASTDBCMD, FIELD(string, blastdbcmd.ipg),
     .excludes = "entry entry_batch ipg_batch taxids taxidlist target_only",
     .help = "Print the sequence of the identical protein group with this number."},
    {"ipg_batch", SB_BLASTDBCMD, FIELD(path, blastdbcmd.ipg_batch),
     .excludes = "entry entry_batch taxids taxidlist range strand",
     .help = "Like -entry_batch, with numbers of identical protein groups."},
    {"no_taxid_expansion", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.no_taxid_expansion),
     .help = "Do not include the descendants of the taxa in -taxids and -taxidlist."},
    {"taxids", SB_BLASTDBCMD, FIELD(string, blastdbcmd.taxids),
     .help = "Print the sequences with these comma-separated taxonomy IDs."},
    {"taxidlist", SB_BLASTDBCMD, FIELD(path, blastdbcmd.taxidlist),
     .help = "Print the sequences with the taxonomy IDs in this file."},
    {"range", SB_BLASTDBCMD, FIELD(string, blastdbcmd.range),
     .help = "Sequence range to print, 1-based: start-stop or start-."},
    {"strand", SB_BLASTDBCMD, FIELD(keyword, blastdbcmd.strand), .default_value = "plus",
     .choices = "plus minus", .help = "Strand of a nucleotide sequence to print."},
    {"mask_sequence_with", SB_BLASTDBCMD, FIELD(string, blastdbcmd.mask_sequence_with),
     .excludes = "info entry_batch",
     .help = "Print the masks with this algorithm ID or name in lowercase; see -info."},
    {"outfmt", SB_BLASTDBCMD, FIELD(string, blastdbcmd.outfmt), .default_value = "%f",
     .help = "%f for FASTA, or one line per defline with %s sequence, %a accession, %i ID, %g "
             "GI, %o OID, %t title, %l length, %T taxonomy ID, %S scientific name, %L common "
             "name, %B BLAST name, %K kingdom, %X leaf taxonomy IDs, %N and %C their scientific "
             "and common names, %h sequence hash, %e membership bits, %P identical protein group, "
             "%mID the masks of algorithm ID."},
    {"out", SB_BLASTDBCMD, FIELD(path, blastdbcmd.out), .default_value = "-",
     .help = "Output file. - is standard output."},
    {"target_only", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.target_only),
     .help = "For a merged entry, print only the defline of the requested ID."},
    {"line_length", SB_BLASTDBCMD, FIELD(int, blastdbcmd.line_length), .default_value = "80",
     .min = 1, .help = "Number of letters per FASTA line."},
    {"ctrl_a", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.ctrl_a),
     .help = "Separate the deflines of a merged entry with Ctrl-A."},
    {"long_seqids", SB_BLASTDBCMD, FIELD(flag, blastdbcmd.long_seqids),
     .help = "Print FASTA IDs with their type prefixes and GI numbers."},
};

#define ALIASTOOL(name, type) #name, SB_ALIASTOOL, FIELD(type, aliastool.name)

static const sb_option aliastool_options[] = {
    {ALIASTOOL(out, path), .excludes = "gi_file_in seqid_file_in seqid_file_info",
     .help = "Name of the alias to create."},
    {ALIASTOOL(dbtype, keyword), .default_value = "prot", .choices = "prot nucl",
     .depends_on = "out", .help = "Molecule type: protein or nucleotide."},
    {ALIASTOOL(title, string), .depends_on = "out",
     .help =
         "Title of the alias. With -db, it defaults to the names of the database and the list."},
    {ALIASTOOL(db, path), .depends_on = "out", .excludes = "dblist dblist_file num_volumes",
     .help = "Database of which the alias selects a subset."},
    {ALIASTOOL(dblist, string), .depends_on = "out dbtype title",
     .excludes = "dblist_file num_volumes", .help = "Space-separated databases to combine."},
    {ALIASTOOL(dblist_file, path), .depends_on = "out dbtype title", .excludes = "num_volumes",
     .help = "File with the databases to combine, one per line."},
    {ALIASTOOL(num_volumes, int), .min = 1, .max = 9999, .depends_on = "out dbtype title",
     .help = "Combine this many volumes, named like -out with the suffixes .00, .01 and so on."},
    {ALIASTOOL(gilist, path), .depends_on = "out", .excludes = "seqidlist taxidlist",
     .help = "Select the sequences whose GI numbers are in this file."},
    {ALIASTOOL(seqidlist, path), .depends_on = "out", .excludes = "taxidlist",
     .help = "Select the sequences whose IDs are in this file."},
    {ALIASTOOL(taxidlist, path), .depends_on = "out",
     .help = "Select the sequences with the taxonomy IDs in this file."},
    {ALIASTOOL(oid_masks, int), .max = 1, .depends_on = "db",
     .excludes = "gilist seqidlist taxidlist",
     .help = "1 omits predicted sequences. The database must be built with -oid_masks 1."},
    {ALIASTOOL(gi_file_in, path), .excludes = "seqid_file_in seqid_file_info",
     .help = "Text list of GI numbers to convert to binary form."},
    {ALIASTOOL(gi_file_out, path), .depends_on = "gi_file_in",
     .help = "Binary GI list to write. Defaults to the input file name with .bgl appended."},
    {ALIASTOOL(seqid_file_in, path), .excludes = "seqid_file_info",
     .help = "Text list of sequence IDs to convert to binary form."},
    {ALIASTOOL(seqid_file_out, path), .depends_on = "seqid_file_in",
     .help = "Binary ID list to write. Defaults to the input file name with .bsl appended."},
    {ALIASTOOL(seqid_title, string), .depends_on = "seqid_file_in",
     .help = "Title of the binary ID list. Defaults to the input file name."},
    {ALIASTOOL(seqid_db, path), .depends_on = "seqid_file_in",
     .help = "Omit the IDs that are not in this database."},
    {ALIASTOOL(seqid_dbtype, keyword), .default_value = "guess", .choices = "guess prot nucl",
     .depends_on = "seqid_db", .help = "Molecule type of -seqid_db; guess tries protein first."},
    {ALIASTOOL(seqid_file_info, path), .help = "Describe this binary ID list."},
};

#define BLASTDBCHECK(name, type) #name, SB_BLASTDBCHECK, FIELD(type, blastdbcheck.name)

static const sb_option blastdbcheck_options[] = {
    {BLASTDBCHECK(db, path), .excludes = "dir", .help = "Database to check."},
    {BLASTDBCHECK(dbtype, keyword), .default_value = "guess", .choices = "guess prot nucl",
     .help = "Molecule type; guess tries protein first."},
    {BLASTDBCHECK(dir, path), .help = "Check all databases in this directory."},
    {BLASTDBCHECK(recursive, flag), .depends_on = "dir",
     .help = "Also check the databases in subdirectories."},
    {BLASTDBCHECK(verbosity, int), .default_value = "2", .max = 4,
     .help = "0 prints nothing, 1 errors, 2 a summary, 3 each file and 4 each sequence."},
    {BLASTDBCHECK(full, flag), .excludes = "stride random ends", .help = "Check every sequence."},
    {BLASTDBCHECK(stride, int), .min = 1, .help = "Check one in this many sequences."},
    {BLASTDBCHECK(random, int), .min = 1,
     .help = "Check a sample of this many sequences of each volume. Without another method, the "
             "default is 200."},
    {BLASTDBCHECK(ends, int), .min = 1,
     .help = "Check this many sequences at each end of each volume."},
    {BLASTDBCHECK(no_isam, flag), .help = "Do not check the ID and taxon indexes."},
    {BLASTDBCHECK(legacy, flag),
     .help = "Report a temporary file of formatdb (.ptm or .ntm) as an error."},
    {BLASTDBCHECK(must_have_taxids, flag),
     .help = "Report a checked sequence without a taxonomy ID as an error."},
};

const sb_option_group sb_tool_option_groups[] = {
    SB_OPTION_GROUP("Options", makeblastdb_options),
    SB_OPTION_GROUP("Options", blastdbcmd_options),
    SB_OPTION_GROUP("Options", aliastool_options),
    SB_OPTION_GROUP("Options", blastdbcheck_options),
    SB_OPTION_GROUP("Options", serve_options),
    {0},
};
