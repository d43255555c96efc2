#include "gate.h"

static plait_session *session;
static plait_state *state;
static plait_run_options *options;

static void open_with_state(void) {
    session = open_recurrence();
    state = new_recurrent_state(session);
    options = run_options_with(state);
}

static plait_status *try_step(float x) {
    plait_value *input = wrap_number(x), *output = NULL;
    return plait_session_run(session, options, NULL, &input, 1, NULL, &output, 1);
}

static float step(float x) {
    plait_value *input = wrap_number(x), *output = NULL;
    OK(plait_session_run(session, options, NULL, &input, 1, NULL, &output, 1));
    return number_in(output);
}

TEST(a_state_is_carried_from_zeros_until_it_is_reset) {
    open_with_state();
    let_all_pass();
    CHECK(step(1) == 1 && step(2) == 4 && step(3) == 11);
    OK(plait_state_reset(state));
    CHECK(step(3) == 3 && step(1) == 7);
}

TEST(each_state_has_its_own_values_and_a_run_may_have_none) {
    open_with_state();
    let_all_pass();
    CHECK(step(1) == 1);
    OK(plait_run_options_set_state(options, new_recurrent_state(session)));
    CHECK(step(5) == 5);
    OK(plait_run_options_set_state(options, NULL));
    INVALID(try_step(1), "output_count is 1, expected 2");
    OK(plait_run_options_set_state(options, state));
    CHECK(step(1) == 3);
}

TEST(a_paired_input_or_output_may_still_be_named) {
    open_with_state();
    let_all_pass();
    plait_value *next = NULL;
    OK(plait_session_run(session, options, NAMES("x", "h"), VALUES(wrap_number(1), wrap_number(10)),
                         2, NAMES("next"), &next, 1));
    CHECK(number_in(next) == 21);
    *(float *)describe(next).data = -1; /* The state has its own copy. */
    CHECK(step(0) == 42);
}

TEST(a_run_that_fails_or_is_stopped_leaves_the_state_as_it_was) {
    open_with_state();
    let_pass(1);
    CHECK(step(1) == 1);
    FAILS(try_step(-1), PLAIT_RUN_FAILED, REFUSAL);
    OK(plait_run_options_set(options, "timeout_ms", "20"));
    FAILS(try_step(2), PLAIT_DEADLINE_EXCEEDED, "deadline");
    OK(plait_run_options_set(options, "timeout_ms", "0"));
    plait_value *x = wrap_number(1), *misfit = wrap_floats((float[2]){0}, 2, 1);
    INVALID(plait_session_run(session, options, NULL, &x, 1, NULL, &misfit, 1), "output \"y\"");
    CHECK(step(1) == 3);
}

TEST(a_cache_grows_from_empty) {
    session = open_graph(JOIN(graph_input("past", "length", "1"), graph_input("x", "1", "1"),
                              graph_call("Concat", "past,x", "present", attribute_int("axis", 0)),
                              graph_node("Add", "present", "present", "y"),
                              graph_output("present", "", "1"), graph_output("y", "", "1")));
    OK(plait_state_create(session, NAMES("present"), NAMES("past"), 1, &state));
    options = run_options_with(state);
    for (int length = 1; length <= 300; length++) {
        plait_value *x = wrap_number((float)length), *y = NULL;
        OK(plait_session_run(session, options, NULL, &x, 1, NULL, &y, 1));
        plait_tensor tensor = describe(y);
        CHECK(tensor.shape[0] == length);
        for (int i = 0; i < length; i++) CHECK(((float *)tensor.data)[i] == 2.0f * (float)(i + 1));
        plait_value_release(y);
    }
}

static void *step_once(void *unused) {
    CHECK(step(1) == 1);
    return unused;
}

TEST(a_state_serves_one_run_at_a_time) {
    open_with_state();
    pthread_t thread = start_thread(step_once, NULL);
    await_count(&arrivals, 1);
    INVALID(try_step(2), "state");
    INVALID(plait_state_reset(state), "state");
    let_all_pass();
    join_thread(thread);
    CHECK(step(1) == 3);
}

static void *release_state(void *unused) {
    plait_state_release(state);
    CHECK(count_of(&departures) == 1);
    return unused;
}

TEST(releasing_a_state_waits_for_its_run_and_fails_later_ones) {
    open_with_state();
    pthread_t runner = start_thread(step_once, NULL);
    await_count(&arrivals, 1);
    pthread_t releaser = start_thread(release_state, NULL);
    linger();
    let_all_pass();
    join_thread(runner);
    join_thread(releaser);
    INVALID(try_step(1), "state", "released");
}

TEST(a_state_serves_only_its_own_session_and_may_outlive_it) {
    open_with_state();
    let_all_pass();
    CHECK(step(1) == 1);
    plait_session_release(session);
    session = open_recurrence();
    INVALID(try_step(1), "another session");
    OK(plait_state_reset(state));
    plait_state_release(state);
}

TEST(bad_pairs_are_refused) {
    session = open_recurrence();
    const struct {
        const char *const *outputs, *const *inputs;
        size_t count;
        const char *text;
    } cases[] = {
        {NAMES("later"), NAMES("h"), 1, "\"later\""},
        {NAMES("next"), NAMES("g"), 1, "\"g\""},
        {NAMES("next", "y"), NAMES("h", "h"), 2, "\"h\""},
        {NULL, NULL, 0, "pairs"},
        {NULL, NAMES("h"), 1, "output_names is NULL"},
        {NAMES("next"), NULL, 1, "input_names is NULL"},
        {NAMES("next"), NAMES(NULL), 1, "input_names[0] is NULL"},
        {NAMES("next"), NAMES("h"), SIZE_MAX, "output_names has a length of"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        INVALID(plait_state_create(session, cases[i].outputs, cases[i].inputs, cases[i].count,
                                   &state),
                cases[i].text);
        CHECK(!state);
    }
    INVALID(plait_state_create(session, NAMES("next"), NAMES("h"), 1, NULL), "state is NULL");
}
