/* The transport between the ranks of MPI_COMM_WORLD. */
#pragma once

#include "engine/run/transport.h"

/* Both are collective. No message may be in flight when the transport is destroyed. */
sb_transport *sb_mpi_transport_create(void);
void sb_mpi_transport_destroy(sb_transport *transport);
