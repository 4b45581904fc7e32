/* Pipelined two-tree broadcast of a fragment. A rank forwards each block while it receives the
 * next. Blocks alternate between two binary trees, and an inner node of one is a leaf of the other.
 * So no rank sends more than one copy, and the last rank finishes only log2(ranks) steps after the
 * first. */
#pragma once

#include "engine/run/comm.h"

/* The broadcast_fragment of sb_transport_operations. */
void sb_tree_broadcast_fragment(const sb_comm *comm, const sb_fragment *fragment,
                                sb_fragment_file *file, sb_run_statistics *statistics);
