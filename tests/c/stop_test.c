/* Run options: the cancel flag and the deadline. */
#include "gate.h"

#define ENDLESS INT64_MAX

static plait_session *session;
static plait_run_options *options;

static void open_loop(void) {
    session = open_graph(loop_graph());
    options = new_run_options();
}

static plait_status *run_loop(int64_t trips) {
    plait_value *inputs[] = {NULL, wrap_number(2)}, *output = NULL;
    OK(plait_value_wrap(PLAIT_INT64, NULL, 0, &trips, sizeof trips, &inputs[0]));
    plait_status *status = plait_session_run(session, options, NULL, inputs, 2, NULL, &output, 1);
    CHECK(status ? !output : number_in(output) == 2 * ((float)trips + 1));
    return status;
}

static void *loop_until_cancelled(void *unused) {
    FAILS(run_loop(ENDLESS), PLAIT_CANCELLED, "cancel");
    return unused;
}

TEST(the_flag_stops_endless_loops_and_fails_later_runs_until_it_is_cleared) {
    open_loop();
    for (int round = 0; round < 2; round++) {
        pthread_t threads[] = {start_thread(loop_until_cancelled, NULL),
                               start_thread(loop_until_cancelled, NULL)};
        linger();
        OK(plait_run_options_set_cancelled(options, true));
        join_thread(threads[0]);
        join_thread(threads[1]);
        FAILS(run_loop(0), PLAIT_CANCELLED, "cancel");
        OK(plait_run_options_set_cancelled(options, false));
        OK(run_loop(3));
    }
}

TEST(a_deadline_stops_an_endless_loop_and_begins_anew_for_each_run) {
    open_loop();
    OK(plait_run_options_set(options, "timeout_ms", "1000"));
    FAILS(run_loop(ENDLESS), PLAIT_DEADLINE_EXCEEDED, "deadline");
    OK(run_loop(3));
}

TEST(a_timeout_of_zero_is_none) {
    open_loop();
    OK(plait_run_options_set(options, "timeout_ms", "1"));
    OK(plait_run_options_set(options, "timeout_ms", "0"));
    pthread_t thread = start_thread(loop_until_cancelled, NULL);
    linger();
    OK(plait_run_options_set_cancelled(options, true));
    join_thread(thread);
}

static void *run_gated(void *run_options) {
    plait_value *input = wrap_number(0), *output = NULL;
    return plait_session_run(session, run_options, NULL, &input, 1, NULL, &output, 1);
}

static plait_status *status_of(pthread_t thread) {
    void *status;
    CHECK(pthread_join(thread, &status) == 0);
    return status;
}

TEST(a_flag_that_is_cleared_at_once_stops_its_own_runs_and_no_others) {
    session = open_gated(), options = new_run_options();
    pthread_t own = start_thread(run_gated, options);
    pthread_t other = start_thread(run_gated, new_run_options());
    await_count(&arrivals, 2);
    OK(plait_run_options_set_cancelled(options, false));
    OK(plait_run_options_set_cancelled(options, true));
    OK(plait_run_options_set_cancelled(options, false));
    FAILS(status_of(own), PLAIT_CANCELLED, "cancel");
    let_all_pass();
    OK(status_of(other));
}

TEST(a_custom_operator_sees_the_deadline) {
    session = open_gated(), options = new_run_options();
    OK(plait_run_options_set(options, "timeout_ms", "20"));
    FAILS(run_gated(options), PLAIT_DEADLINE_EXCEEDED, "deadline");
}

TEST(a_run_outlives_its_options) {
    session = open_gated(), options = new_run_options();
    pthread_t thread = start_thread(run_gated, options);
    await_count(&arrivals, 1);
    plait_run_options_release(options);
    let_all_pass();
    OK(status_of(thread));
}

TEST(a_bad_run_option_is_refused_and_changes_nothing) {
    session = open_gated(), options = new_run_options();
    OK(plait_run_options_set(options, "timeout_ms", "1"));
    const char *values[] = {"", "-1", "1.5", "soon", "9223372036855", "99999999999999999999"};
    for (size_t i = 0; i < COUNT(values); i++) {
        INVALID(plait_run_options_set(options, "timeout_ms", values[i]), "\"timeout_ms\"",
                values[i], "whole number");
    }
    INVALID(plait_run_options_set(options, "timeout", "1"), "unknown run option \"timeout\"");
    INVALID(plait_run_options_set(options, NULL, "1"), "key is NULL");
    INVALID(plait_run_options_set(options, "timeout_ms", NULL), "value is NULL");
    INVALID(plait_run_options_create(NULL), "run_options is NULL");
    FAILS(run_gated(options), PLAIT_DEADLINE_EXCEEDED, "deadline");
}
