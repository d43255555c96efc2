/* What the front and the core share. It is implementation, not public API. */
#ifndef PLAIT_CORE_H
#define PLAIT_CORE_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* This is a link to the public header: Go notices changes only within a package's own folder. */
#include "plait.h"

/* The functions of plait.h that the core implements, as CALL(name, parameters, arguments) and
 * RELEASE(kind of handle). The front defines each from this list, so the compiler holds the list
 * to plait.h; the core fills its table from it, so the compiler holds the Go functions to it. */
#define PLAIT_FUNCTIONS(CALL, RELEASE)                                                             \
    CALL(value_wrap,                                                                               \
         (plait_type type, const int64_t *shape, size_t rank, const void *data, size_t bytes,      \
          plait_value **value),                                                                    \
         (type, shape, rank, data, bytes, value))                                                  \
    CALL(value_tensor, (const plait_value *value, plait_tensor *tensor), (value, tensor))          \
    RELEASE(value)                                                                                 \
    CALL(options_create, (plait_options **options), (options))                                     \
    CALL(options_set, (plait_options *options, const char *key, const char *value),                \
         (options, key, value))                                                                    \
    RELEASE(options)                                                                               \
    CALL(session_open, (const char *path, const plait_options *options, plait_session **session),  \
         (path, options, session))                                                                 \
    CALL(session_open_bytes,                                                                       \
         (const void *model, size_t bytes, const plait_options *options, plait_session **session), \
         (model, bytes, options, session))                                                         \
    CALL(session_input_count, (const plait_session *session, size_t *count), (session, count))     \
    CALL(session_output_count, (const plait_session *session, size_t *count), (session, count))    \
    CALL(session_input, (const plait_session *session, size_t index, plait_port *port),            \
         (session, index, port))                                                                   \
    CALL(session_output, (const plait_session *session, size_t index, plait_port *port),           \
         (session, index, port))                                                                   \
    CALL(session_run,                                                                              \
         (plait_session *session, const plait_run_options *run_options,                            \
          const char *const *input_names, plait_value *const *inputs, size_t input_count,          \
          const char *const *output_names, plait_value **outputs, size_t output_count),            \
         (session, run_options, input_names, inputs, input_count, output_names, outputs,           \
          output_count))                                                                           \
    RELEASE(session)

/* The table that the core exports under the name plait_core. */
struct plait_core {
    size_t struct_size;
#define PLAIT_CALL_FIELD(name, parameters, arguments) plait_status *(*name) parameters;
#define PLAIT_RELEASE_FIELD(kind) void (*kind##_release)(plait_##kind *);
    PLAIT_FUNCTIONS(PLAIT_CALL_FIELD, PLAIT_RELEASE_FIELD)
};

/* A status lives in C's memory, so that the front can make and read one without the core. */
struct plait_status {
    plait_code code;
    bool allocated;
    const char *message;
};

/* Returns a status with a copy of the message. It never returns NULL, which would mean success. */
static inline plait_status *new_status(plait_code code, const char *message) {
    static plait_status no_memory = {PLAIT_OUT_OF_MEMORY, false, "out of memory"};
    plait_status *status = malloc(sizeof *status + strlen(message) + 1);
    if (!status) return &no_memory;
    *status = (plait_status){code, true, strcpy((char *)(status + 1), message)};
    return status;
}

#endif /* PLAIT_CORE_H */
