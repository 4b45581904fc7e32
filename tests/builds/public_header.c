/* Compiled as C99 and as C++, which users of the installed header may write. */
#include <scatterblast.h>

#ifdef __cplusplus
/* Conflicts with the header's declaration unless that one has C linkage. */
extern "C" void scatterblast_close(scatterblast *);
#endif
