/* Finding and loading the core. */
#ifndef PLAIT_LOAD_H
#define PLAIT_LOAD_H

#include "../core.h"

/* Returns the core if it is loaded and works in this process, and otherwise NULL. */
const struct plait_core *loaded_core(void);

/* Makes loaded_core give the core, or returns why it cannot. */
plait_status *load_core(void);

/* Tells whether a handle was made before this process was forked. */
bool is_inherited(const void *handle);

#endif /* PLAIT_LOAD_H */
