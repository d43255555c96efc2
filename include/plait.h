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
 * Functions that Plait calls must return: no exception or longjmp may leave them.
 *
 * Forks. A process may fork at any time but within a function that Plait calls. The child can make
 * handles of its own. Those that it inherits give PLAIT_UNSUPPORTED, and releasing them does nothing.
 *
 * Compatibility. Functions and constants are only ever added. A struct grows only at its end, and
 * begins with its size, which the caller sets.
 */
#ifndef PLAIT_H
#define PLAIT_H

#include <stdbool.h>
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
    PLAIT_INTERNAL = 7,          /* a fault in Plait or in its installation */
    PLAIT_CANCELLED = 8,         /* the run's cancel flag was set */
    PLAIT_DEADLINE_EXCEEDED = 9, /* the run took longer than its "timeout_ms" */
    PLAIT_DEVICE_ERROR = 10      /* a GPU or its driver is missing, too old, or has failed */
};

/* Makes a failure, for a custom operator to return. The message is copied, and may be NULL.
 * A code that is none of the failures above is taken as PLAIT_RUN_FAILED. It never returns NULL. */
plait_status *plait_status_create(plait_code code, const char *message);

/* Returns the kind of failure, or PLAIT_OK for NULL. */
plait_code plait_status_code(const plait_status *status);

/* Returns what went wrong, or "" for NULL. The string lasts as long as the status. */
const char *plait_status_message(const plait_status *status);

/* Releases a status, or NULL. A status is an address: release it once, after its last use. */
void plait_status_release(plait_status *status);

/* ---- Values ---- */

/* The type of an element, numbered as ONNX numbers it. A bool is one byte, 0 or 1. Elements of 4 or
 * 2 bits are packed, the first in the lowest bits of its byte, and only the last byte is padded. */
typedef int32_t plait_type;
enum {
    PLAIT_FLOAT32 = 1,
    PLAIT_UINT8 = 2,
    PLAIT_INT8 = 3,
    PLAIT_UINT16 = 4,
    PLAIT_INT16 = 5,
    PLAIT_INT32 = 6,
    PLAIT_INT64 = 7,
    PLAIT_STRING = 8, /* each element is a plait_string */
    PLAIT_BOOL = 9,
    PLAIT_FLOAT16 = 10,
    PLAIT_FLOAT64 = 11,
    PLAIT_UINT32 = 12,
    PLAIT_UINT64 = 13,
    PLAIT_BFLOAT16 = 16,
    PLAIT_FLOAT8E4M3FN = 17,
    PLAIT_FLOAT8E4M3FNUZ = 18,
    PLAIT_FLOAT8E5M2 = 19,
    PLAIT_FLOAT8E5M2FNUZ = 20,
    PLAIT_UINT4 = 21,
    PLAIT_INT4 = 22,
    PLAIT_FLOAT4E2M1 = 23,
    PLAIT_FLOAT8E8M0 = 24,
    PLAIT_UINT2 = 25,
    PLAIT_INT2 = 26,

    /* A container has one of these in place of a type of element. */
    PLAIT_SEQUENCE = 256, /* any number of items */
    PLAIT_MAP = 257,      /* two items, which are vectors: the keys, and their values */
    PLAIT_OPTIONAL = 258  /* one item, or none */
};

/* Any bytes: they may hold zeros, and need not be UTF-8. Where Plait makes one, a zero follows
 * them. This struct is an element, so it never grows. */
typedef struct plait_string {
    const char *data;
    size_t bytes;
} plait_string;

/* An input or an output of a run: a dense, row-major tensor, or a container of other values. */
typedef struct plait_value plait_value;

/* Makes a tensor of the caller's memory, without a copy. `bytes` must be exactly the size of the
 * elements. The shape is copied. The memory, and any that its strings point to, stays the caller's,
 * and must last for as long as the value is used; a run writes to it only if it is given the value
 * as an output. The caller releases *value. */
plait_status *plait_value_wrap(plait_type type, const int64_t *shape, size_t rank,
                               const void *data, size_t bytes, plait_value **value);

/* Makes a container with a copy of the items, which stay the caller's and must be of the types that
 * it calls for. `type_name` is as in plait_port. The caller releases *value. */
plait_status *plait_value_compose(const char *type_name, plait_value *const *items,
                                  size_t item_count, plait_value **value);

/* A container has no elements: its shape is [0], and its items are described in turn. */
typedef struct plait_tensor {
    size_t struct_size; /* set by the caller, to sizeof(plait_tensor) */
    plait_type type;
    size_t rank;
    const int64_t *shape;
    void *data;
    size_t bytes;
    const struct plait_tensor *const *items; /* maps with the same keys may share that item */
    size_t item_count;                       /* 0 for a tensor */
    const char *device;                      /* where `data` lies: "cpu", or such as "cuda:0" */
} plait_tensor;

/* Describes a value. All that *tensor leads to lasts until the value is released. Of that, only
 * numbers may be changed, and strings that the caller wrapped. */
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
 *   "threads"       How many threads compute, the caller's included. "0", the default, is one for
 *                   each processor that the process may use.
 *   "weights_dir"   The folder of an ONNX model's external weights. The default is the model's own
 *                   folder; a model that is given as bytes has none.
 *   "execution"     Whether independent branches run side by side: "serial", "parallel", or "auto",
 *                   the default, which measures both. The results are the same.
 *   "memory_limit"  The most bytes of working memory on each device, for all runs and states
 *                   together. Weights and outputs do not count. "0", the default, is no limit.
 *                   A run that finds no room to start beside others waits for them.
 *   "trace_prefix"  Unless it is "", the default, runs are traced until plait_session_end_trace,
 *                   which writes a file whose path begins with it.
 *   "device"        "cpu", the default; "cuda", the first GPU; or another, such as "cuda:1". Nodes
 *                   that a GPU has no kernel for run on the CPU. If the device cannot be used,
 *                   opening fails, unless this is a list such as "cuda,cpu": then the first that
 *                   works is taken, and plait_session_device tells which.
 *   "precision"     To what a GPU's tensor cores may round the factors of matrix products and
 *                   convolutions: "tf32", the default, "float16", or "float32" for not at all.
 */
plait_status *plait_options_set(plait_options *options, const char *key, const char *value);

void plait_options_release(plait_options *options);

/* A model that is ready to run. One session serves any number of runs at once. */
typedef struct plait_session plait_session;

/* Opens a .onnx, .ort, .tflite, .circle or .plait file, which is recognised by its content.
 * `options` may be NULL. The caller releases *session. */
plait_status *plait_session_open(const char *path, const plait_options *options,
                                 plait_session **session);

/* Opens a model in memory. The bytes are copied. Otherwise as plait_session_open. */
plait_status *plait_session_open_bytes(const void *model, size_t bytes,
                                       const plait_options *options, plait_session **session);

/* Writes a model file as a .plait file, which behaves as its source does. With `prepared`, the file
 * also holds what opening computes on this processor with these options, and so opens at once; any
 * other processor still runs it. `options` may be NULL, and its custom operators are not called. An
 * operator that Plait lacks is taken for a custom one, which must be there when the file is opened.
 * `destination`, which may be `source`, is replaced in one step, and only on success. */
plait_status *plait_convert(const char *source, const char *destination,
                            const plait_options *options, bool prepared);

/* Cuts a model file into `stages` .plait files, which give its results when they run in order: each
 * input of one is an input of the model, or the output of that name of an earlier one. They are
 * "stage-0-of-2.plait" and so on in `folder`, which is made if need be; all are written, or none.
 * `balance` is what they share evenly: "cost", which NULL also means, or "weights". `size_names` and
 * `sizes` give `size_count` free sizes of the inputs to balance for, and do not restrict the parts.
 * `options` and `prepared` are as for plait_convert. */
plait_status *plait_split(const char *source, const char *folder, size_t stages,
                          const char *balance, const char *const *size_names, const int64_t *sizes,
                          size_t size_count, const plait_options *options, bool prepared);

/* Releases a session. It waits for the runs in progress, whose outputs outlive it, but not for
 * their callbacks. Its states and queues may be released before or after it. */
void plait_session_release(plait_session *session);

/* Lists the model's entries: its named ways to be run, which LiteRT calls signatures. Most models
 * have none. The array and its strings last until the session is released. */
plait_status *plait_session_entry_names(const plait_session *session, const char *const **names,
                                        size_t *count);

/* Gives another session of the model, which runs the entry of this name, and has that entry's own
 * names and order of inputs and outputs. The first call for an entry plans it.
 *
 * All the sessions of a model share its weights, threads, custom operators, working memory and
 * trace, which last until the last of them is released. The caller releases *entry, before or after
 * `session`. */
plait_status *plait_session_entry(plait_session *session, const char *name, plait_session **entry);

/* An input or an output, as the model declares it or, failing that, implies it.
 * The shape of a container is that of the tensors in it. */
typedef struct plait_port {
    size_t struct_size; /* set by the caller, to sizeof(plait_port) */
    const char *name;
    plait_type type;               /* 0 for an output whose type a custom operator picks in each run */
    int32_t rank;                  /* -1 if the model does not say */
    const int64_t *shape;          /* -1 for a size that may change from run to run */
    const char *const *size_names; /* for each axis, the name of such a size, or "" */
    /* The whole type as ONNX writes it: "tensor(float)", "optional(seq(tensor(string)))" or
     * "seq(map(int64,tensor(float)))". It is "tensor(undefined)" where `type` is 0. */
    const char *type_name;
    /* Where the file says so, as LiteRT's do, an element stands for (element - zero point) * scale.
     * There is one of each for the whole tensor, or one for each place along `quantized_axis`. */
    size_t scale_count; /* 0 if the file does not say */
    const float *scales;
    const int64_t *zero_points;
    size_t quantized_axis;
} plait_port;

/* Count the inputs that a run must be given, and the outputs that it can give. */
plait_status *plait_session_input_count(const plait_session *session, size_t *count);
plait_status *plait_session_output_count(const plait_session *session, size_t *count);

/* Describe one of them. The pointers in *port last until the session is released. */
plait_status *plait_session_input(const plait_session *session, size_t index, plait_port *port);
plait_status *plait_session_output(const plait_session *session, size_t index, plait_port *port);

/* What a file says about its model. What it does not say is "", or 0. */
typedef struct plait_metadata {
    size_t struct_size; /* set by the caller, to sizeof(plait_metadata) */
    const char *producer;
    const char *graph_name;
    const char *domain;
    const char *description;
    const char *graph_description;
    int64_t version;
    size_t custom_count;
    const char *const *custom_keys;    /* sorted */
    const plait_string *custom_values; /* LiteRT's are often not text */
} plait_metadata;

/* Describes the model. The pointers in *metadata last until the session is released. */
plait_status *plait_session_metadata(const plait_session *session, plait_metadata *metadata);

/* The memory of a session, and of the model's other entries, in bytes. */
typedef struct plait_usage {
    size_t struct_size; /* set by the caller, to sizeof(plait_usage) */
    size_t weights;     /* that were prepared for the kernels */
    size_t working;     /* that is held now, for runs and states */
    size_t peak;        /* the most that `working` has been */
} plait_usage;

plait_status *plait_session_usage(const plait_session *session, plait_usage *usage);

/* Frees the working memory that no run is using. Later runs allocate what they need again. */
plait_status *plait_session_trim(plait_session *session);

/* Stops tracing, and writes the trace as Trace Event JSON. *path is the file's path, or "" if the
 * session was not tracing. The string lasts until the session is released. */
plait_status *plait_session_end_trace(plait_session *session, const char **path);

/* ---- States ---- */

/* Values that are carried from each run to the next: all the model's variables, and outputs that
 * are fed back to inputs, such as a cache of keys and values. A run without a state starts from the
 * initial values of the variables, and changes nothing, so a streaming model needs one.
 *
 * A state serves all the entries of its model, one run at a time: a second gives
 * PLAIT_INVALID_ARGUMENT, unless a queue orders them. It changes only when its run succeeds. */
typedef struct plait_state plait_state;

/* Makes a state that also feeds output_names[i] back to input_names[i]. `count` may be 0 if the
 * model has variables. The names are copied. A pair holds in each entry that has its output, and
 * that entry must have its input too.
 *
 * Before the first run, such an input is its default in the model, or else zeros of its declared
 * shape, where a size that may change is that of the same name among the run's other inputs, or
 * else 0. The caller releases *state. */
plait_status *plait_state_create(plait_session *session, const char *const *output_names,
                                 const char *const *input_names, size_t count,
                                 plait_state **state);

/* Makes a state as it was before its first run. It fails while a run is using the state. */
plait_status *plait_state_reset(plait_state *state);

/* Releases a state, and its memory. It waits for the runs that use it. */
void plait_state_release(plait_state *state);

/* ---- Runs ---- */

/* Options for runs, of any sessions and any number at once. A run reads them when it is asked for,
 * and after that heeds only their cancel flag. */
typedef struct plait_run_options plait_run_options;

/* Makes the default run options. The caller releases *run_options. */
plait_status *plait_run_options_create(plait_run_options **run_options);

/* Sets a run option. An unknown key is an error. Both strings are copied.
 *
 *   "timeout_ms"     Each run that has computed for this many milliseconds stops, with
 *                    PLAIT_DEADLINE_EXCEEDED. A whole number; "0", the default, is no limit.
 *   "output_device"  Where the new values of a run lie: "cpu", the default, or the session's GPU.
 */
plait_status *plait_run_options_set(plait_run_options *run_options, const char *key,
                                    const char *value);

/* Sets or clears the cancel flag, without waiting. Once it is set, the runs in progress with these
 * options stop, even if it is cleared at once, and later ones fail until it is cleared. Both give
 * PLAIT_CANCELLED. It is not for use in a signal handler. */
plait_status *plait_run_options_set_cancelled(plait_run_options *run_options, bool cancelled);

/* Sets the state that runs use, or none for NULL. The state stays the caller's; once it is
 * released, runs with these options fail until another is set. */
plait_status *plait_run_options_set_state(plait_run_options *run_options, plait_state *state);

/* Releases run options, without waiting. The runs in progress with them go on. */
void plait_run_options_release(plait_run_options *run_options);

/* Runs the model. Shapes may change from run to run. `run_options` may be NULL.
 *
 * `inputs` are borrowed, and not changed. They are matched by `input_names`, or by the order of
 * plait_session_input if that is NULL. An input that has a default in the model may be named too.
 * One of an optional type may be left out, and is then empty.
 *
 * `output_names` picks the outputs; if it is NULL, they are all of them, in order. It may name any
 * value of the session's graph, not only an output. A node that none of them needs does not run.
 *
 * With a state, both orders leave out what the state pairs. Such an output may still be named, and
 * such an input too, which then replaces the carried value for this run.
 *
 * For each output, the caller sets outputs[i] to one of:
 *   - NULL. The run stores a new value there, which the caller releases. It outlives later runs
 *     and the session. Its pointers are never NULL, and its data is aligned for its type.
 *   - A tensor of numbers, of the result's type and shape, which shares no memory with the run's
 *     other values. The run writes the result into its memory.
 * On failure `outputs` is as it was, though the memory of the values in it may have changed. */
plait_status *plait_session_run(plait_session *session, const plait_run_options *run_options,
                                const char *const *input_names, plait_value *const *inputs,
                                size_t input_count,
                                const char *const *output_names, plait_value **outputs,
                                size_t output_count);

/* Receives the end of an asynchronous run. It releases `status` and the new values in `outputs`,
 * which is as plait_session_run would leave it. The array itself lasts until it returns.
 *
 * It is called on one of Plait's threads, perhaps at the same time as others, and perhaps before
 * the call that started the run has returned. By then the run uses no handle, so it may release
 * any, the session too, and start further runs. */
typedef void (*plait_callback)(void *user_data, plait_status *status, plait_value *const *outputs,
                               size_t output_count);

/* Starts a run, as plait_session_run, and returns without waiting for it. The arrays and names are
 * copied; the values, and their memory, are in use until the run ends. `outputs` may be NULL, for
 * new values throughout. `user_data` is only passed on, and may be NULL.
 *
 * A wrong handle, pointer or count fails at once, and `callback` is not called. Otherwise it is
 * called exactly once, and any other failure, such as a wrong name or shape, goes to it. */
plait_status *plait_session_run_async(plait_session *session, const plait_run_options *run_options,
                                      const char *const *input_names, plait_value *const *inputs,
                                      size_t input_count,
                                      const char *const *output_names, plait_value *const *outputs,
                                      size_t output_count,
                                      plait_callback callback, void *user_data);

/* ---- Devices ---- */

/* A device is named as in the option "device". Plait works in a GPU's primary context, which the
 * CUDA runtime and PyTorch use too, and leaves the calling thread's current context as it was. */

/* Fails, with the cause, unless the device can be used. */
plait_status *plait_device_check(const char *device);

/* Tells the device that a session runs on, and why any that were listed before it are not used, or
 * "". `fallback` may be NULL. The strings last until the session is released. */
plait_status *plait_session_device(const plait_session *session, const char **device,
                                   const char **fallback);

/* As plait_value_wrap, for numbers in the memory of a device, aligned to 16 bytes. A session on that
 * device reads such an input, and writes such an output, where it lies. */
plait_status *plait_value_wrap_device(const char *device, plait_type type, const int64_t *shape,
                                      size_t rank, const void *data, size_t bytes,
                                      plait_value **value);

/* Copies a tensor of numbers to a device, or to "cpu", after the work that is queued on the default
 * stream, and waits for the copy. The caller releases *copy. */
plait_status *plait_value_copy(const plait_value *value, const char *device, plait_value **copy);

/* Sets the CUstream or cudaStream_t on which the caller computes inputs and reads outputs, or the
 * default stream for NULL, as it is at first. A run touches values on a device only after the work
 * that was queued there when it was asked for. When a run ends, its own work is done. */
plait_status *plait_run_options_set_stream(plait_run_options *run_options, void *stream);

/* ---- Queues ---- */

/* A stream of batches through a session. Its runs overlap, and their results come out in the order
 * in which they were pushed. Those that have the same state go one after another, in that order. */
typedef struct plait_queue plait_queue;

/* Makes a queue that holds up to `capacity` runs, at least 1, that are pushed and not yet popped.
 * Once the session is released, pushing fails and popping goes on. The caller releases *queue. */
plait_status *plait_queue_create(plait_session *session, size_t capacity, plait_queue **queue);

/* Waits while the queue is full, and then starts a run, as plait_session_run_async does.
 * If it succeeds, the run's status and outputs go to plait_queue_pop. */
plait_status *plait_queue_push(plait_queue *queue, const plait_run_options *run_options,
                               const char *const *input_names, plait_value *const *inputs,
                               size_t input_count,
                               const char *const *output_names, plait_value *const *outputs,
                               size_t output_count);

/* Says that nothing more will be pushed. A push that is waiting fails, as do later ones. */
plait_status *plait_queue_end(plait_queue *queue);

/* Waits until there is an oldest run and it has ended, and takes it from the queue. *popped tells
 * whether it took one:
 *   - true. It returns that run's status. On success it fills `outputs`, whatever was there, as
 *     plait_session_run would have, and the caller releases the new values.
 *   - false. It returns NULL if the queue is ended and empty, and otherwise its own failure, such
 *     as an `output_count` that is not that of the run. */
plait_status *plait_queue_pop(plait_queue *queue, plait_value **outputs, size_t output_count,
                              bool *popped);

/* Releases a queue. It cancels the runs that are left, waits for them, and frees the values that
 * they made. A push or a pop that is waiting fails, as it does for any released handle. */
void plait_queue_release(plait_queue *queue);

/* ---- Custom operators ---- */

/* One call of a custom operator, on one node. The handle is released when that call returns, and
 * all the memory that was reached through it ends then. */
typedef struct plait_context plait_context;

typedef struct plait_operator {
    size_t struct_size; /* set by the caller, to sizeof(plait_operator) */
    const char *domain; /* such as "com.example"; "" is ONNX's own */
    const char *name;
    /* The type of each output, which lets the nodes after it be optimized. Where it is 0, and
     * beyond output_type_count, each call picks the type. */
    const plait_type *output_types;
    size_t output_type_count;
    /* Computes a node, and calls plait_context_output once for each of its outputs. It returns
     * NULL, or a status that Plait releases: the run then fails with its code, and with its message
     * after the node's name.
     *
     * It is called on any thread, and on several at once. It may call any function here, but must
     * not release what its own run uses, since that waits for the run. */
    plait_status *(*compute)(void *user_data, plait_context *context);
    void *user_data; /* only passed on, and may be NULL */
} plait_operator;

/* Adds an operator, for the sessions that are opened with these options from now on. A name that
 * is taken is an error. The struct, its strings and its types are copied; `compute` and `user_data`
 * must stay usable until those sessions are released. */
plait_status *plait_options_add_operator(plait_options *options, const plait_operator *op);

/* Count the node's inputs, absent ones among them, and its outputs. */
plait_status *plait_context_input_count(const plait_context *context, size_t *count);
plait_status *plait_context_output_count(const plait_context *context, size_t *count);

/* Describes an input, whose data is aligned for its type and must not be changed. One that is
 * absent, or beyond the count, has type 0. */
plait_status *plait_context_input(const plait_context *context, size_t index, plait_tensor *tensor);

/* Describes an attribute of the node, as if it were an input. One that is absent has type 0.
 *
 *   an integer, or n of them   PLAIT_INT64, of shape [] or [n]
 *   a float, or n of them      PLAIT_FLOAT32, of shape [] or [n]
 *   a string                   PLAIT_UINT8, of shape [length], with a zero after it
 *   n strings                  PLAIT_UINT8, of shape [n, longest + 1], each padded with zeros
 *   a tensor                   itself
 *
 * Any other, such as a graph, gives PLAIT_UNSUPPORTED. */
plait_status *plait_context_attribute(const plait_context *context, const char *name,
                                      plait_tensor *tensor);

/* Gives an output its type, of numbers of at least 8 bits, and its shape, which is copied. *data is
 * its memory, which is not zeroed, for the operator to fill. */
plait_status *plait_context_output(plait_context *context, size_t index, plait_type type,
                                   const int64_t *shape, size_t rank, void **data);

/* Allocates memory for the rest of this call, which Plait frees. It is aligned to 64 bytes, is not
 * zeroed, and does not count as working memory. */
plait_status *plait_context_scratch(plait_context *context, size_t bytes, void **data);

/* Calls `body` for each index below `count`, in any order, on this thread and on those of the
 * session's that are free, and waits for them. `body` may use the context. `user_data` is only
 * passed on, and may be NULL. Once the run is stopped, it skips the rest and fails as below. */
plait_status *plait_context_parallel(plait_context *context, size_t count,
                                     void (*body)(void *user_data, size_t index), void *user_data);

/* Fails, with PLAIT_CANCELLED or PLAIT_DEADLINE_EXCEEDED, if the run was stopped. An operator that
 * takes long calls it now and then, and returns the failure. */
plait_status *plait_context_check_stop(const plait_context *context);

#ifdef __cplusplus
}
#endif

#endif /* PLAIT_H */
