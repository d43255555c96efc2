/* What the Go files of the core need from C. */
#ifndef PLAIT_EXPORTS_H
#define PLAIT_EXPORTS_H

#include "core.h"

/* Go has no const, so only through these can an export have exactly the type in plait.h. */
typedef const char const_char;
typedef const int64_t const_int64;
typedef const void *const_data;
typedef const char *const const_name;
typedef plait_value *const const_input;
typedef const plait_value const_value;
typedef const plait_options const_options;
typedef const plait_session const_session;
typedef const plait_run_options const_run_options;

/* Under its own name, cgo's malloc ends the process when it fails. */
static inline void *try_malloc(size_t bytes) { return malloc(bytes); }

#endif /* PLAIT_EXPORTS_H */
