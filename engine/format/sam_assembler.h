/* The final pass of -outfmt 17. Moves the header lines of the intermediate file to the start, keeps
 * one @SQ line per reference, and makes the names unique (sam_names.h).
 *
 * In the intermediate file, each name (SN, QNAME and RNAME) is followed by a space and by the
 * sequence's 1-based ordinal in its file or database. */
#pragma once

#include "engine/base/status.h"

/* `intermediate_fd` is a regular file, open for reading and writing; it grows temporarily. Leaves
 * both descriptors open. Returns false, and sets errno, if I/O fails. */
[[nodiscard]] bool sb_sam_assemble_output(int intermediate_fd, int out_fd);
