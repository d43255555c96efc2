/* Small tensors of numbers have a table of their own, which no caller should be able to tell. */
#include <string.h>

#include "onnx.h"

enum { MANY = 1000 }; /* more than it holds */

static plait_value *sum_of(plait_session *session, plait_value *x) {
    plait_value *sum = NULL;
    OK(plait_session_run(session, NULL, NULL, VALUES(x, x), 2, NAMES("sum"), &sum, 1));
    return sum;
}

static float first(const plait_value *value) { return *(const float *)describe(value).data; }

TEST(any_number_of_values_may_be_live) {
    static float rows[MANY][2];
    plait_value *inputs[MANY], *sums[MANY];
    plait_session *session = open_arithmetic();
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < MANY; i++) {
            rows[i][0] = (float)(i + round);
            sums[i] = sum_of(session, inputs[i] = wrap_floats(rows[i], 1, 2));
        }
        for (int i = 0; i < MANY; i++) {
            CHECK(describe(inputs[i]).data == rows[i] && first(sums[i]) == 2 * rows[i][0]);
            plait_value_release(inputs[i]);
            plait_value_release(sums[i]);
        }
    }
}

TEST(a_stale_handle_does_not_reach_the_value_that_took_its_place) {
    plait_value *stale = wrap_number(1);
    plait_value_release(stale);
    plait_value *live = wrap_number(2), *copy;
    plait_value_release(stale);
    plait_session_release((plait_session *)live);
    INVALID(plait_value_tensor(stale, &(plait_tensor){.struct_size = sizeof(plait_tensor)}), "released");
    INVALID(plait_value_copy(stale, "cpu", &copy), "released");
    INVALID(plait_session_trim((plait_session *)live), "is a plait_value");
    CHECK(number_in(live) == 2);
    plait_value_release(live);
}

static void *churn(void *session) {
    float rows[3][2] = {{0}};
    for (int i = 0; i < 20000; i++) {
        rows[0][0] = (float)(i + (uintptr_t)rows / 4096 % 1000);
        plait_value *x = wrap_floats(rows[0], 1 + i % 3, 2), *sum = sum_of(session, x);
        CHECK(describe(sum).shape[0] == 1 + i % 3 && first(sum) == 2 * rows[0][0]);
        plait_value_release(x);
        plait_value_release(sum);
    }
    return NULL;
}

TEST(threads_never_get_the_same_place) {
    plait_session *session = open_arithmetic();
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++) threads[i] = start_thread(churn, session);
    for (size_t i = 0; i < COUNT(threads); i++) join_thread(threads[i]);
}

TEST(a_program_from_before_devices_gets_structs_of_its_own_size) {
    const size_t size = offsetof(plait_tensor, device);
    plait_value *number = wrap_number(7), *sequence;
    OK(plait_value_compose("seq(tensor(float))", &number, 1, &sequence));
    plait_tensor whole = {.struct_size = size}, item = {.struct_size = size};
    OK(plait_value_tensor(sequence, &whole));
    memcpy(&item, whole.items[0], size);
    OK(plait_value_tensor(number, &item));
    CHECK(item.struct_size == size && !item.device && *(const float *)item.data == 7);
}

TEST(names_that_begin_alike_are_told_apart_from_run_to_run) {
    plait_session *session = open_arithmetic();
    plait_value *x = wrap_floats((const float[]){3, 0}, 1, 2), *y = NULL;
    const char *wrong[] = {"su", "summit", "Sum"};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        CHECK(first(sum_of(session, x)) == 6);
        INVALID(plait_session_run(session, NULL, NULL, VALUES(x, x), 2, &wrong[i], &y, 1), wrong[i]);
    }
}
