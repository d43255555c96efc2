/* libplait.so: the functions of plait.h, most of which pass their call on to the core. */
#include "load.h"

const char *plait_version(void) { return PLAIT_VERSION; }

plait_status *plait_status_create(plait_code code, const char *message) {
    bool known = code > PLAIT_OK && code <= PLAIT_DEVICE_ERROR;
    return new_status(known ? code : PLAIT_RUN_FAILED, message ? message : "");
}

plait_code plait_status_code(const plait_status *status) {
    return status ? status->code : PLAIT_OK;
}

const char *plait_status_message(const plait_status *status) {
    return status ? status->message : "";
}

void plait_status_release(plait_status *status) { release_status(status); }

#define FORWARD_CALL(name, parameters, arguments)               \
    plait_status *plait_##name parameters {                     \
        plait_status *status = load_core();                     \
        return status ? status : loaded_core()->name arguments; \
    }

/* Without a core, this process has no handle of its own to release. */
#define FORWARD_RELEASE(kind)                           \
    void plait_##kind##_release(plait_##kind *handle) { \
        const struct plait_core *core = loaded_core();  \
        if (core) core->kind##_release(handle);         \
    }

PLAIT_FUNCTIONS(FORWARD_CALL, FORWARD_RELEASE)
