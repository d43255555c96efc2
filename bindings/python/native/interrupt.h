/* Ctrl-C during a call that the main thread waits in. */
#ifndef PLAIT_INTERRUPT_H
#define PLAIT_INTERRUPT_H

#include "load.h"

/* Surround a run, which takes the options that watch_run returns. On the main thread, Ctrl-C sets and
 * clears their cancel flag, so no run of another thread may have them. end_watch must not hold the GIL. */
const plait_run_options *watch_run(const plait_run_options *options);
void end_watch(void);

#endif /* PLAIT_INTERRUPT_H */
