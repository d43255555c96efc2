/* The one symbol that the front looks up in the core. */
#include "_cgo_export.h"

/* A Go function that differs from its declaration in plait.h must not build. */
#pragma GCC diagnostic error "-Wincompatible-pointer-types"

#define CALL_ENTRY(name, parameters, arguments) .name = core_##name,
#define RELEASE_ENTRY(kind) .kind##_release = core_##kind##_release,

const struct plait_core plait_core = {
    .struct_size = sizeof plait_core,
    PLAIT_FUNCTIONS(CALL_ENTRY, RELEASE_ENTRY)
};
