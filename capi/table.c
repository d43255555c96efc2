/* The one symbol that the front looks up in the core. */
#include "_cgo_export.h"

/* A Go function that differs from its declaration in plait.h must not build. */
#pragma GCC diagnostic error "-Wincompatible-pointer-types"

/* These pass what need be no address on as a number, for the reason that exports.h gives. */
static plait_status *core_session_run_async(plait_session *session,
                                            RUN_PARAMETERS(plait_value *const *),
                                            plait_callback callback, void *user_data) {
    return core_start(session, RUN_ARGUMENTS, callback, (uintptr_t)user_data);
}

static plait_status *core_context_parallel(plait_context *context, size_t count,
                                           body_function body, void *user_data) {
    return core_parallel(context, count, body, (uintptr_t)user_data);
}

static plait_status *core_run_options_set_stream(plait_run_options *run_options, void *stream) {
    return core_set_stream(run_options, (uintptr_t)stream);
}

#define CALL_ENTRY(name, parameters, arguments) .name = core_##name,
#define RELEASE_ENTRY(kind) .kind##_release = core_##kind##_release,

const struct plait_core plait_core = {
    .struct_size = sizeof plait_core,
    PLAIT_FUNCTIONS(CALL_ENTRY, RELEASE_ENTRY)
    .set_ancestry = core_set_ancestry,
    .run_direct = core_run_direct,
    PLAIT_PYTHON_FUNCTIONS(CALL_ENTRY)
};
