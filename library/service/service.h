/* The child's side of a handle: opens the database, then runs the command's search loop on the
 * queries of each request. */
#pragma once

/* Answers the requests on SB_CHILD_SOCKET. An invalid request gets an error reply; after any other
 * error the process exits as the command does. */
void sb_run_service(void);
