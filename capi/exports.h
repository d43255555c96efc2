/* What the Go files of the core need from C. */
#ifndef PLAIT_EXPORTS_H
#define PLAIT_EXPORTS_H

#include "light.h"

/* Go has no const, so only through these can an export have exactly the type in plait.h. */
typedef const char const_char;
typedef const int64_t const_int64;
typedef const void *const_data;
typedef const char *const const_name;
typedef plait_value *const const_value_handle;
typedef const plait_value const_value;
typedef const plait_tensor const_tensor;
typedef const plait_options const_options;
typedef const plait_session const_session;
typedef const plait_run_options const_run_options;
typedef const plait_operator const_operator;
typedef const plait_context const_context;

typedef plait_status *(*compute_function)(void *, plait_context *);
typedef void (*body_function)(void *, size_t);

/* Go cannot call through a pointer. It holds user data, which need be no address, as a number. */
static inline void call_back(plait_callback callback, uintptr_t user_data, plait_status *status,
                             plait_value *const *outputs, size_t output_count) {
    callback((void *)user_data, status, outputs, output_count);
}

static inline plait_status *call_compute(compute_function compute, uintptr_t user_data,
                                         plait_context *context) {
    return compute((void *)user_data, context);
}

static inline void call_body(body_function body, uintptr_t user_data, size_t index) {
    body((void *)user_data, index);
}

/* Under its own name, cgo's malloc ends the process when it fails. */
static inline void *try_malloc(size_t bytes) { return malloc(bytes); }

#endif /* PLAIT_EXPORTS_H */
