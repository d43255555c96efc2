/* The entries of the core and of the front that plait.h lacks, for ctypes to call. */
#include "load.h"

#define FORWARD(name, parameters, arguments)                    \
    plait_status *plait_python_##name parameters {              \
        plait_status *status = load_core();                     \
        return status ? status : loaded_core()->name arguments; \
    }

PLAIT_PYTHON_FUNCTIONS(FORWARD)

bool plait_python_is_inherited(const void *handle) { return is_inherited(handle); }
