#include <stdio.h>

#include "digits.h"
#include "gate.h"

static plait_session *session;

/* What a callback was given. */
typedef struct {
    int calls;
    plait_status *status;
    plait_value *output;
} result;

static void keep(void *user_data, plait_status *status, plait_value *const *outputs, size_t count) {
    result *r = user_data;
    CHECK(count == 1);
    r->status = status, r->output = outputs[0];
    count_up(&r->calls);
}

static void start(const plait_run_options *options, plait_value *input, plait_callback callback,
                  void *user_data) {
    OK(plait_session_run_async(session, options, NULL, &input, 1, NULL, NULL, 1, callback,
                               user_data));
}

static plait_status *await(result *r) {
    await_count(&r->calls, 1);
    return r->status;
}

TEST(runs_overlap_and_each_calls_back_once) {
    session = open_gated();
    result results[2] = {{0}};
    start(NULL, wrap_number(0), keep, &results[0]);
    start(NULL, wrap_number(1), keep, &results[1]);
    await_count(&arrivals, 2);
    for (int i = 1; i >= 0; i--) {
        CHECK(count_of(&results[i].calls) == 0);
        let_pass(i);
        OK(await(&results[i]));
        CHECK(number_in(results[i].output) == (float)i);
    }
    linger();
    CHECK(count_of(&results[0].calls) == 1 && count_of(&results[1].calls) == 1);
}

TEST(the_arrays_are_copied_and_an_output_may_be_the_callers) {
    session = open_gated();
    char name[] = "y";
    const char *names[] = {name};
    plait_value *own = wrap_number(0), *inputs[] = {wrap_number(7)}, *outputs[] = {own};
    result r = {0};
    OK(plait_session_run_async(session, NULL, NULL, inputs, 1, names, outputs, 1, keep, &r));
    name[0] = 0, names[0] = NULL, inputs[0] = outputs[0] = NULL;
    let_all_pass();
    OK(await(&r));
    CHECK(r.output == own && number_in(own) == 7 && !outputs[0]);
}

TEST(a_wrong_argument_fails_at_once_and_borrows_nothing) {
    session = open_gated();
    plait_value *x = wrap_number(0);
    result r = {0};
    INVALID(plait_session_run_async(session, NULL, NULL, &x, 1, NULL, NULL, 1, NULL, &r),
            "callback is NULL");
    INVALID(plait_session_run_async(session, NULL, NULL, NULL, 1, NULL, NULL, 1, keep, &r),
            "inputs is NULL");
    INVALID(plait_session_run_async(session, NULL, NULL, &x, 1, NULL, NULL, 2, keep, &r),
            "output_count is 2, expected 1");
    INVALID(plait_session_run_async(session, NULL, NULL, &x, 1, NULL, NULL, SIZE_MAX, keep, &r),
            "outputs has a length of");
    INVALID(plait_session_run_async(session, NULL, NULL, &x, 1, NULL, &x, 1, keep, &r),
            "shares memory");
    plait_value_release(x);
    plait_session_release(session);
    linger();
    CHECK(count_of(&r.calls) == 0);
}

TEST(other_failures_go_to_the_callback) {
    session = open_gated();
    plait_run_options *options = new_run_options();
    result misshapen = {0}, refused = {0}, cancelled = {0};
    start(NULL, wrap_images(0, 1), keep, &misshapen);
    start(NULL, wrap_number(-1), keep, &refused);
    start(options, wrap_number(0), keep, &cancelled);
    INVALID(await(&misshapen), "\"x\"", "[1, 64]");
    FAILS(await(&refused), PLAIT_RUN_FAILED, REFUSAL);
    OK(plait_run_options_set_cancelled(options, true));
    FAILS(await(&cancelled), PLAIT_CANCELLED, "cancel");
    CHECK(!misshapen.output && !refused.output && !cancelled.output);
}

static void *release_after_the_run(void *handle) {
    plait_value_release(handle);
    plait_session_release(handle);
    CHECK(count_of(&departures) == 1);
    return NULL;
}

TEST(releasing_the_input_or_the_session_waits_for_the_run) {
    session = open_gated();
    plait_value *x = wrap_number(4);
    result r = {0};
    start(NULL, x, keep, &r);
    pthread_t threads[] = {start_thread(release_after_the_run, x),
                           start_thread(release_after_the_run, session)};
    linger();
    let_all_pass();
    join_thread(threads[0]);
    join_thread(threads[1]);
    OK(await(&r));
    CHECK(number_in(r.output) == 4);
}

static plait_value *input;
static plait_state *state;
static plait_run_options *options;
static int finished;

/* Its user data is a count, and no address. */
static void go_on(void *left, plait_status *status, plait_value *const *outputs, size_t count) {
    OK(status);
    CHECK(count == 1 && number_in(outputs[0]) == (float)((1 << (10 - (intptr_t)left)) - 1));
    plait_value_release(outputs[0]);
    if (left) {
        start(options, input, go_on, (void *)((intptr_t)left - 1));
        return;
    }
    plait_value_release(input);
    plait_run_options_release(options);
    plait_state_release(state);
    plait_session_release(session);
    count_up(&finished);
}

TEST(a_callback_may_start_further_runs_and_release_everything) {
    session = open_recurrence(), state = new_recurrent_state(session);
    options = run_options_with(state), input = wrap_number(1);
    let_all_pass();
    start(options, input, go_on, (void *)9);
    await_count(&finished, 1);
}

static void release_session(void *unused, plait_status *status, plait_value *const *outputs,
                            size_t count) {
    (void)unused, (void)outputs, (void)count;
    OK(status);
    plait_session_release(session);
    count_up(&finished);
}

TEST(callbacks_may_release_the_session_while_its_other_runs_wait) {
    session = open_gated();
    for (int i = 0; i < 1000; i++) start(NULL, wrap_number(0), release_session, NULL);
    let_all_pass();
    await_count(&finished, 1000);
}

static int thread_count(void) {
    FILE *file = fopen("/proc/self/status", "r");
    CHECK(file);
    int count = 0;
    for (char line[256]; fgets(line, sizeof line, file);) sscanf(line, "Threads: %d", &count);
    fclose(file);
    return count;
}

static int released;

static void await_release(void *unused, plait_status *status, plait_value *const *outputs,
                          size_t count) {
    (void)unused, (void)count;
    plait_status_release(status);
    plait_value_release(outputs[0]);
    while (!count_of(&released)) linger();
    count_up(&finished);
}

TEST(more_runs_and_callbacks_may_wait_than_there_can_be_threads) {
    enum { RUNS = 12000 };
    session = open_gated(), options = new_run_options(), input = wrap_number(0);
    for (int i = 0; i < RUNS; i++) start(options, input, await_release, NULL);
    await_count(&arrivals, 16);
    OK(plait_run_options_set_cancelled(options, true));
    plait_session_release(session);
    linger();
    CHECK(thread_count() < RUNS / 10);
    count_up(&released);
    await_count(&finished, RUNS);
}

static void check_digit(void *digit, plait_status *status, plait_value *const *outputs,
                        size_t count) {
    OK(status);
    CHECK(count == 1);
    check_probabilities(outputs[0], (int)(intptr_t)digit, 1);
    plait_value_release(outputs[0]);
    count_up(&finished);
}

TEST(each_of_many_runs_gets_its_own_result) {
    session = open_digits();
    for (intptr_t i = 0; i < 2000; i++) {
        start(NULL, wrap_images((int)(i % 10), 1), check_digit, (void *)(i % 10));
    }
    await_count(&finished, 2000);
}
