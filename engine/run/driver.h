/* Runs a whole search, from the input files to the output, on all ranks of a transport. */
#pragma once

#include "engine/run/resources.h"
#include "engine/run/transport.h"

/* Collective; all ranks return the same status and message. Only rank 0 should have a log. */
sb_status sb_run_search(sb_transport *transport, const sb_search_options *options,
                        const sb_resources *resources, sb_error *err);
