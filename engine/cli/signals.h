/* The signal handlers of a search: stop requests, and faults in a mapped database. */
#pragma once

#include "engine/run/resources.h"

sb_signal_state *sb_signals_get_state(void); /* shared with the handlers */

/* Makes SIGUSR1 request a stop. Call it before MPI starts: until then the signal terminates the
 * process. */
sb_signal_state *sb_signals_install_stop_handler(void);

/* Makes a fault caused by a modified mapped database exit with a message and SB_EDATABASE; any
 * other fault still crashes. Call it after MPI has installed its handlers. Many ranks may fault or
 * run out of memory at once, so the message is delayed by a time that grows with log2(rank): the
 * first rank to exit ends the job. */
void sb_signals_install_fault_handlers(int rank);
