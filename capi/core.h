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
         (type, ARRAY(shape), rank, ARRAY(data), bytes, value))                                    \
    CALL(value_compose,                                                                            \
         (const char *type_name, plait_value *const *items, size_t item_count,                     \
          plait_value **value),                                                                    \
         (type_name, ARRAY(items), item_count, value))                                             \
    CALL(value_wrap_device,                                                                        \
         (const char *device, plait_type type, const int64_t *shape, size_t rank,                  \
          const void *data, size_t bytes, plait_value **value),                                    \
         (device, type, ARRAY(shape), rank, ARRAY(data), bytes, value))                            \
    CALL(value_copy, (const plait_value *value, const char *device, plait_value **copy),           \
         (value, device, copy))                                                                    \
    CALL(device_check, (const char *device), (device))                                             \
    CALL(session_device,                                                                           \
         (const plait_session *session, const char **device, const char **fallback),               \
         (session, device, fallback))                                                              \
    CALL(run_options_set_stream, (plait_run_options *run_options, void *stream),                   \
         (run_options, stream))                                                                    \
    CALL(value_tensor, (const plait_value *value, plait_tensor *tensor), (value, tensor))          \
    RELEASE(value)                                                                                 \
    CALL(options_create, (plait_options **options), (options))                                     \
    CALL(options_set, (plait_options *options, const char *key, const char *value),                \
         (options, key, value))                                                                    \
    CALL(options_add_operator, (plait_options *options, const plait_operator *op), (options, op))  \
    RELEASE(options)                                                                               \
    CALL(session_open, (const char *path, const plait_options *options, plait_session **session),  \
         (path, options, session))                                                                 \
    CALL(session_open_bytes,                                                                       \
         (const void *model, size_t bytes, const plait_options *options, plait_session **session), \
         (ARRAY(model), bytes, options, session))                                                  \
    CALL(session_entry_names,                                                                      \
         (const plait_session *session, const char *const **names, size_t *count),                 \
         (session, names, count))                                                                  \
    CALL(session_entry, (plait_session *session, const char *name, plait_session **entry),         \
         (session, name, entry))                                                                   \
    CALL(convert,                                                                                  \
         (const char *source, const char *destination, const plait_options *options,               \
          bool prepared),                                                                          \
         (source, destination, options, prepared))                                                 \
    CALL(split,                                                                                    \
         (const char *source, const char *folder, size_t stages, const char *balance,              \
          const char *const *size_names, const int64_t *sizes, size_t size_count,                  \
          const plait_options *options, bool prepared),                                            \
         (source, folder, stages, balance, ARRAY(size_names), ARRAY(sizes), size_count, options,   \
          prepared))                                                                               \
    CALL(session_input_count, (const plait_session *session, size_t *count), (session, count))     \
    CALL(session_output_count, (const plait_session *session, size_t *count), (session, count))    \
    CALL(session_input, (const plait_session *session, size_t index, plait_port *port),            \
         (session, index, port))                                                                   \
    CALL(session_output, (const plait_session *session, size_t index, plait_port *port),           \
         (session, index, port))                                                                   \
    CALL(session_metadata, (const plait_session *session, plait_metadata *metadata),               \
         (session, metadata))                                                                      \
    CALL(session_usage, (const plait_session *session, plait_usage *usage), (session, usage))      \
    CALL(session_trim, (plait_session *session), (session))                                        \
    CALL(session_end_trace, (plait_session *session, const char **path), (session, path))          \
    CALL(session_run, (plait_session *session, RUN_PARAMETERS(plait_value **)),                    \
         (session, RUN_ARGUMENTS))                                                                 \
    CALL(session_run_async,                                                                        \
         (plait_session *session, RUN_PARAMETERS(plait_value *const *), plait_callback callback,   \
          void *user_data),                                                                        \
         (session, RUN_ARGUMENTS, callback, user_data))                                            \
    RELEASE(session)                                                                               \
    CALL(state_create,                                                                             \
         (plait_session *session, const char *const *output_names, const char *const *input_names, \
          size_t count, plait_state **state),                                                      \
         (session, ARRAY(output_names), ARRAY(input_names), count, state))                         \
    CALL(state_reset, (plait_state *state), (state))                                               \
    RELEASE(state)                                                                                 \
    CALL(run_options_create, (plait_run_options **run_options), (run_options))                     \
    CALL(run_options_set, (plait_run_options *run_options, const char *key, const char *value),    \
         (run_options, key, value))                                                                \
    CALL(run_options_set_cancelled, (plait_run_options *run_options, bool cancelled),              \
         (run_options, cancelled))                                                                 \
    CALL(run_options_set_state, (plait_run_options *run_options, plait_state *state),              \
         (run_options, state))                                                                     \
    RELEASE(run_options)                                                                           \
    CALL(queue_create, (plait_session *session, size_t capacity, plait_queue **queue),             \
         (session, capacity, queue))                                                               \
    CALL(queue_push, (plait_queue *queue, RUN_PARAMETERS(plait_value *const *)),                   \
         (queue, RUN_ARGUMENTS))                                                                   \
    CALL(queue_end, (plait_queue *queue), (queue))                                                 \
    CALL(queue_pop,                                                                                \
         (plait_queue *queue, plait_value **outputs, size_t output_count, bool *popped),           \
         (queue, ARRAY(outputs), output_count, popped))                                            \
    RELEASE(queue)                                                                                 \
    CALL(context_input_count, (const plait_context *context, size_t *count), (context, count))     \
    CALL(context_output_count, (const plait_context *context, size_t *count), (context, count))    \
    CALL(context_input, (const plait_context *context, size_t index, plait_tensor *tensor),        \
         (context, index, tensor))                                                                 \
    CALL(context_attribute,                                                                        \
         (const plait_context *context, const char *name, plait_tensor *tensor),                   \
         (context, name, tensor))                                                                  \
    CALL(context_output,                                                                           \
         (plait_context *context, size_t index, plait_type type, const int64_t *shape,             \
          size_t rank, void **data),                                                               \
         (context, index, type, ARRAY(shape), rank, data))                                         \
    CALL(context_scratch, (plait_context *context, size_t bytes, void **data),                     \
         (context, bytes, data))                                                                   \
    CALL(context_parallel,                                                                         \
         (plait_context *context, size_t count, void (*body)(void *, size_t), void *user_data),    \
         (context, count, body, user_data))                                                        \
    CALL(context_check_stop, (const plait_context *context), (context))

/* Those that only the Python package has, for the interface of onnxruntime. value_assign overwrites
 * a tensor of numbers, as plait_value_copy would fill a new one. An overridable is an input that has
 * a default. set_seed is for the random nodes that are planned from then on, and have no seed.
 * session_stamp gives a number that tells the files which a session was read from, as they were. */
#define PLAIT_PYTHON_FUNCTIONS(CALL)                                                               \
    CALL(value_assign, (plait_value *value, const plait_value *source), (value, source))           \
    CALL(session_overridable_count, (const plait_session *session, size_t *count),                 \
         (session, count))                                                                         \
    CALL(session_overridable, (const plait_session *session, size_t index, plait_port *port),      \
         (session, index, port))                                                                   \
    CALL(session_stamp, (const plait_session *session, uint64_t *stamp), (session, stamp))         \
    CALL(set_seed, (uint64_t seed), (seed))

#define RUN_PARAMETERS(outputs_type)                                                               \
    const plait_run_options *run_options, const char *const *input_names,                          \
    plait_value *const *inputs, size_t input_count, const char *const *output_names,               \
    outputs_type outputs, size_t output_count
#define RUN_ARGUMENTS                                                                              \
    run_options, ARRAY(input_names), ARRAY(inputs), input_count, ARRAY(output_names),              \
    ARRAY(outputs), output_count

/* Go ends the process if it finds a pointer into the first page on a stack, and that is where Rust
 * puts its empty arrays. Such an address moves to the next page. */
#define ARRAY(first) ((first) && (uintptr_t)(first) < 4096 ? (void *)4096 : (first))

/* An output of run_direct that fits here, and is of numbers up to PLAIT_UINT64. */
struct small_output {
    plait_type type;
    size_t rank;
    int64_t shape[8];
    char data[8192];
};

/* Each runtime takes some of the little static thread-local storage that the loader has. */
#define PLAIT_MAX_ANCESTRY 15

/* A handle's top bits tell how many runtimes its maker had inherited: see handles.go. */
#define PLAIT_ANCESTRY_OF(handle) ((uintptr_t)(handle) >> 60)

/* The table that the core exports under the name plait_core. */
struct plait_core {
    size_t struct_size;
#define PLAIT_CALL_FIELD(name, parameters, arguments) plait_status *(*name) parameters;
#define PLAIT_RELEASE_FIELD(kind) void (*kind##_release)(plait_##kind *);
    PLAIT_FUNCTIONS(PLAIT_CALL_FIELD, PLAIT_RELEASE_FIELD)
    /* Tells a new core, before all else, how many runtimes its process has inherited. */
    void (*set_ancestry)(unsigned count);
    /* For the Python package, whose pointers and counts are trusted: plait_session_run on tensors
     * of numbers. `outputs` starts as NULLs, and each that stays so has its result in `small`. */
    plait_status *(*run_direct)(plait_session *session, const plait_run_options *run_options,
                                const char *const *input_names, const plait_tensor *inputs,
                                size_t input_count, const char *const *output_names,
                                plait_value **outputs, struct small_output *small,
                                size_t output_count);
    PLAIT_PYTHON_FUNCTIONS(PLAIT_CALL_FIELD)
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

static inline void release_status(plait_status *status) {
    if (status && status->allocated) free(status);
}

#endif /* PLAIT_CORE_H */
