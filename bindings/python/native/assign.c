/* An entry of the core that plait.h lacks, for ctypes to call. */
#include "load.h"

plait_status *plait_python_value_assign(plait_value *value, const plait_value *source) {
    plait_status *status = load_core();
    return status ? status : loaded_core()->value_assign(value, source);
}
