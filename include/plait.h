/* Plait: a neural-network inference runtime.
 *
 * To run a model: plait_session_open, plait_value_wrap for each input, plait_session_run, and
 * plait_value_tensor for each output. Then release the values and the session.
 *
 * Errors. A function that can fail returns a plait_status, which is NULL on success. The caller
 * releases any other. A failure changes nothing, and every handle stays usable. A pointer may be
 * NULL only where a comment says so, or for an array of length 0.
 *
 * Handles are opaque, and are not addresses. One that is null, released or of another kind gives
 * PLAIT_INVALID_ARGUMENT, and releasing it does nothing. Strings are UTF-8 and end in a zero.
 *
 * Threads. Every function may be called from any thread, at the same time as any other, on the
 * same handles, unless its comment says otherwise.
 *
 * Forks. A process may fork before its first call that returns a status. In a child that is forked
 * after it, such calls give PLAIT_UNSUPPORTED, and releasing a handle does nothing.
 *
 * Compatibility. Functions and constants are only ever added. A struct grows only at its end, and
 * begins with its size, which the caller sets.
 */
#ifndef PLAIT_H
#define PLAIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the library's version, such as "0.1.0". The string is static. */
const char *plait_version(void);

/* ---- Status ---- */

typedef struct plait_status plait_status;

typedef int32_t plait_code;
enum {
    PLAIT_OK = 0,
    PLAIT_INVALID_ARGUMENT = 1, /* a wrong handle, option, name, type or shape */
    PLAIT_FILE_ERROR = 2,       /* a file is missing or cannot be read */
    PLAIT_INVALID_MODEL = 3,    /* not a model, or a damaged or inconsistent one */
    PLAIT_UNSUPPORTED = 4,      /* the model needs something that Plait lacks */
    PLAIT_RUN_FAILED = 5,       /* a node cannot compute its result from these inputs */
    PLAIT_OUT_OF_MEMORY = 6,
    PLAIT_INTERNAL = 7          /* a fault in Plait or in its installation */
};

/* Returns the kind of failure, or PLAIT_OK for NULL. */
plait_code plait_status_code(const plait_status *status);

/* Returns what went wrong, or "" for NULL. The string lasts as long as the status. */
const char *plait_status_message(const plait_status *status);

/* Releases a status, or NULL. A status is an address: release it once, after its last use. */
void plait_status_release(plait_status *status);

/* ---- Values ---- */

/* The type of an element, numbered as ONNX numbers it. A bool is one byte, 0 or 1. */
typedef int32_t plait_type;
enum {
    PLAIT_FLOAT32 = 1,
    PLAIT_UINT8 = 2,
    PLAIT_INT8 = 3,
    PLAIT_UINT16 = 4,
    PLAIT_INT16 = 5,
    PLAIT_INT32 = 6,
    PLAIT_INT64 = 7,
    PLAIT_BOOL = 9,
    PLAIT_FLOAT64 = 11,
    PLAIT_UINT32 = 12,
    PLAIT_UINT64 = 13
};

/* An input or an output of a run: a dense, row-major tensor. */
typedef struct plait_value plait_value;

/* Makes a value of the caller's memory, without a copy. `bytes` must be exactly the size of the
 * elements. The shape is copied. The memory stays the caller's, and must last for as long as the
 * value is used; a run writes to it only if it is given the value as an output.
 * The caller releases *value. */
plait_status *plait_value_wrap(plait_type type, const int64_t *shape, size_t rank,
                               const void *data, size_t bytes, plait_value **value);

typedef struct plait_tensor {
    size_t struct_size; /* set by the caller, to sizeof(plait_tensor) */
    plait_type type;
    size_t rank;
    const int64_t *shape;
    void *data;
    size_t bytes;
} plait_tensor;

/* Describes a value. The pointers in *tensor last until the value is released. */
plait_status *plait_value_tensor(const plait_value *value, plait_tensor *tensor);

/* Releases a value, and its memory if a run allocated it. It waits for the runs that use it. */
void plait_value_release(plait_value *value);

/* ---- Sessions ---- */

/* Options for opening sessions. */
typedef struct plait_options plait_options;

/* Makes the default options. The caller releases *options, at any time after opening. */
plait_status *plait_options_create(plait_options **options);

/* Sets an option. An unknown key is an error. Both strings are copied.
 *
 *   "threads"      How many threads compute, the caller's included. "0", the default, is one for
 *                  each processor that the process may use.
 *   "weights_dir"  The folder of an ONNX model's external weights. The default is the model's own
 *                  folder; a model that is given as bytes has none.
 */
plait_status *plait_options_set(plait_options *options, const char *key, const char *value);

void plait_options_release(plait_options *options);

/* A model that is ready to run. One session serves any number of runs at once. */
typedef struct plait_session plait_session;

/* Opens a .onnx or .ort file, which is recognised by its content. `options` may be NULL.
 * The caller releases *session. */
plait_status *plait_session_open(const char *path, const plait_options *options,
                                 plait_session **session);

/* Opens a model in memory. The bytes are copied. Otherwise as plait_session_open. */
plait_status *plait_session_open_bytes(const void *model, size_t bytes,
                                       const plait_options *options, plait_session **session);

/* Releases a session. It waits for the runs in progress, whose outputs outlive it. */
void plait_session_release(plait_session *session);

/* An input or an output, as the model declares it or, failing that, implies it. */
typedef struct plait_port {
    size_t struct_size; /* set by the caller, to sizeof(plait_port) */
    const char *name;
    plait_type type;
    int32_t rank;                  /* -1 if the model does not say */
    const int64_t *shape;          /* -1 for a size that may change from run to run */
    const char *const *size_names; /* for each axis, the name of such a size, or "" */
} plait_port;

/* Count the inputs that a run must be given, and the outputs that it can give. */
plait_status *plait_session_input_count(const plait_session *session, size_t *count);
plait_status *plait_session_output_count(const plait_session *session, size_t *count);

/* Describe one of them. The pointers in *port last until the session is released. */
plait_status *plait_session_input(const plait_session *session, size_t index, plait_port *port);
plait_status *plait_session_output(const plait_session *session, size_t index, plait_port *port);

/* Options for one run. There are none to set in this version: pass NULL. */
typedef struct plait_run_options plait_run_options;

/* Runs the model. Shapes may change from run to run.
 *
 * `inputs` are borrowed, and not changed. They are matched by `input_names`, or by the order of
 * plait_session_input if that is NULL. An input that has a default in the model may be named too.
 *
 * `output_names` picks the outputs; if it is NULL, they are all of them, in order. For each one,
 * the caller sets outputs[i] to one of:
 *   - NULL. The run stores a new value there, which the caller releases. It outlives later runs
 *     and the session. Its pointers are never NULL, and its data is aligned for its type.
 *   - A value of the result's type and shape, which shares no memory with the run's other values.
 *     The run writes the result into its memory.
 * On failure `outputs` is as it was, though the memory of the values in it may have changed. */
plait_status *plait_session_run(plait_session *session, const plait_run_options *run_options,
                                const char *const *input_names, plait_value *const *inputs,
                                size_t input_count,
                                const char *const *output_names, plait_value **outputs,
                                size_t output_count);

#ifdef __cplusplus
}
#endif

#endif /* PLAIT_H */
