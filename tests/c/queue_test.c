#include "digits.h"
#include "gate.h"

static plait_session *session;
static plait_queue *queue;

static void open_queue(plait_session *on, size_t capacity) {
    session = on;
    OK(plait_queue_create(session, capacity, &queue));
}

static plait_status *push(const plait_run_options *options, float x) {
    return plait_queue_push(queue, options, NULL, VALUES(wrap_number(x)), 1, NULL, NULL, 1);
}

static float pop(void) {
    plait_value *output;
    bool popped;
    OK(plait_queue_pop(queue, &output, 1, &popped));
    CHECK(popped);
    return number_in(output);
}

static plait_status *pop_without_output(bool expected) {
    plait_value *output = NULL;
    bool popped = !expected;
    plait_status *status = plait_queue_pop(queue, &output, 1, &popped);
    CHECK(popped == expected && !output);
    return status;
}

static int pushes, pops;

static void *pop_three(void *unused) {
    for (int i = 0; i < 3; i++) {
        CHECK(pop() == (float)i);
        count_up(&pops);
    }
    return unused;
}

TEST(runs_overlap_and_results_keep_their_order) {
    open_queue(open_gated(), 3);
    pthread_t consumer = start_thread(pop_three, NULL);
    for (int i = 0; i < 3; i++) OK(push(NULL, (float)i));
    await_count(&arrivals, 3);
    let_pass(2);
    let_pass(1);
    await_count(&departures, 2);
    linger();
    CHECK(count_of(&pops) == 0);
    let_pass(0);
    join_thread(consumer);
}

static void *push_ten_and_end(void *unused) {
    for (int i = 0; i < 10; i++) {
        OK(push(NULL, (float)i));
        count_up(&pushes);
    }
    OK(plait_queue_end(queue));
    return unused;
}

TEST(a_slow_consumer_holds_the_source_back_and_sees_its_end) {
    open_queue(open_gated(), 2);
    let_all_pass();
    pthread_t source = start_thread(push_ten_and_end, NULL);
    for (int i = 0; i < 10; i++) {
        int allowed = i + 2 < 10 ? i + 2 : 10;
        await_count(&departures, allowed);
        await_count(&pushes, allowed);
        linger();
        CHECK(count_of(&pushes) == allowed && count_of(&arrivals) == allowed);
        CHECK(pop() == (float)i);
    }
    OK(pop_without_output(false));
    OK(pop_without_output(false));
    join_thread(source);
    INVALID(push(NULL, 0), "ended");
}

TEST(a_failed_run_keeps_its_place) {
    open_queue(open_gated(), 3);
    let_all_pass();
    OK(push(NULL, 1));
    OK(push(NULL, -1));
    OK(push(NULL, 2));
    CHECK(pop() == 1);
    FAILS(pop_without_output(true), PLAIT_RUN_FAILED, REFUSAL);
    CHECK(pop() == 2);
}

TEST(runs_with_one_state_go_in_turn_and_those_with_another_overlap_them) {
    open_queue(open_recurrence(), 5);
    plait_run_options *first = run_options_with(new_recurrent_state(session));
    plait_run_options *second = run_options_with(new_recurrent_state(session));
    OK(push(first, 1));
    OK(push(second, 5));
    OK(push(first, 2));
    OK(push(first, -1));
    OK(push(first, 3));
    await_count(&arrivals, 2);
    linger();
    CHECK(count_of(&arrivals) == 2);
    let_all_pass();
    CHECK(pop() == 1 && pop() == 5 && pop() == 4);
    FAILS(pop_without_output(true), PLAIT_RUN_FAILED, REFUSAL);
    CHECK(pop() == 11);
}

static void *push_and_be_refused(void *why) {
    INVALID(push(NULL, 0), why);
    return NULL;
}

static void *pop_and_be_refused(void *unused) {
    INVALID(pop_without_output(false), "released");
    return unused;
}

static void *pop_the_end(void *unused) {
    OK(pop_without_output(false));
    return unused;
}

TEST(the_end_wakes_a_waiting_consumer) {
    open_queue(open_gated(), 1);
    pthread_t consumer = start_thread(pop_the_end, NULL);
    linger();
    OK(plait_queue_end(queue));
    join_thread(consumer);
}

TEST(the_end_wakes_a_waiting_source_and_loses_no_run) {
    open_queue(open_gated(), 1);
    OK(push(NULL, 3));
    pthread_t source = start_thread(push_and_be_refused, "ended");
    linger();
    OK(plait_queue_end(queue));
    join_thread(source);
    let_all_pass();
    CHECK(pop() == 3);
}

TEST(a_release_cancels_its_runs_alone_and_wakes_all_who_wait) {
    open_queue(open_gated(), 2);
    plait_run_options *options = new_run_options();
    OK(push(NULL, 0));
    OK(push(options, 1));
    await_count(&arrivals, 2);
    pthread_t threads[] = {start_thread(push_and_be_refused, "released"),
                           start_thread(pop_and_be_refused, NULL)};
    linger();
    plait_queue_release(queue);
    CHECK(count_of(&departures) == 2);
    join_thread(threads[0]);
    join_thread(threads[1]);

    open_queue(session, 1);
    let_all_pass();
    OK(push(options, 2));
    CHECK(pop() == 2);
}

TEST(a_release_frees_the_results_that_were_not_popped) {
    static float large[1 << 20][2];
    open_queue(open_arithmetic(), 2);
    plait_value *input = wrap_floats(*large, COUNT(large), 2);
    size_t before = allocated();
    for (int i = 0; i < 2; i++) {
        OK(plait_queue_push(queue, NULL, NULL, VALUES(input, input), 2, NULL, NULL, 2));
    }
    plait_value_release(input);
    CHECK(allocated() > before + 3 * sizeof large);
    plait_queue_release(queue);
    CHECK(allocated() < before + sizeof large / 2);
}

TEST(results_outlive_the_session_whose_release_no_waiting_push_holds_up) {
    open_queue(open_gated(), 1);
    let_all_pass();
    OK(push(NULL, 6));
    pthread_t source = start_thread(push_and_be_refused, "session handle was released");
    linger();
    plait_session_release(session);
    CHECK(pop() == 6);
    join_thread(source);
}

TEST(wrong_arguments_take_no_place_and_lose_no_result) {
    open_queue(open_gated(), 1);
    let_all_pass();
    plait_value *own = wrap_number(0), *outputs[2];
    bool popped = true;
    INVALID(plait_queue_create(session, 0, &queue), "capacity is 0");
    INVALID(plait_queue_create(session, 1, NULL), "queue is NULL");
    INVALID(plait_queue_push(queue, NULL, NULL, NULL, 1, NULL, NULL, 1), "inputs is NULL");
    OK(plait_queue_push(queue, NULL, NULL, VALUES(wrap_number(8)), 1, NULL, &own, 1));
    INVALID(plait_queue_pop(queue, outputs, 1, NULL), "popped is NULL");
    INVALID(plait_queue_pop(queue, NULL, 1, &popped), "outputs is NULL");
    INVALID(plait_queue_pop(queue, outputs, 2, &popped), "output_count is 2, expected 1");
    CHECK(!popped);
    OK(plait_queue_pop(queue, outputs, 1, &popped));
    CHECK(popped && outputs[0] == own && number_in(own) == 8);
}

static void *push_digits(void *unused) {
    for (int i = 0; i < 2000; i++) {
        plait_value *batch = wrap_images(i % 4, 1 + i % 7);
        OK(plait_queue_push(queue, NULL, NULL, &batch, 1, NULL, NULL, 1));
    }
    OK(plait_queue_end(queue));
    return unused;
}

TEST(batches_of_changing_sizes_stream_through) {
    open_queue(open_digits(), 4);
    pthread_t source = start_thread(push_digits, NULL);
    int count = 0;
    for (;; count++) {
        plait_value *output;
        bool popped;
        OK(plait_queue_pop(queue, &output, 1, &popped));
        if (!popped) break;
        check_probabilities(output, count % 4, 1 + count % 7);
        plait_value_release(output);
    }
    CHECK(count == 2000);
    join_thread(source);
}
