/* Runs the operator of docs/custom-operators.md. */
#include <assert.h>
#include <plait.h>

#define check(call) assert(!(call))

/* SAMPLE: An example */

int main(void) {
    plait_session *session;
    /* SAMPLE: An example 2 */

    const float x[] = {3, 1, 4};
    plait_value *input, *output = NULL;
    plait_tensor y = {.struct_size = sizeof y};
    check(plait_value_wrap(PLAIT_FLOAT32, (int64_t[]){3}, 1, x, sizeof x, &input));
    check(plait_session_run(session, NULL, NULL, &input, 1, NULL, &output, 1));
    check(plait_value_tensor(output, &y));
    assert(y.shape[0] == 2 && ((const float *)y.data)[1] == 4);
}
